"""A simulation, a grid and the claims made about them."""

import importlib.metadata
import inspect
import json
import math
import platform
import re
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.runner.fingerprint import fingerprint
from ratecheck.runner.grid import Grid, Group, make_groups, whole_number
from ratecheck.runner.ledger import Ledger
from ratecheck.runner.pool import Pool
from ratecheck.runner.questions import OPTIONS, as_claims, wordings
from ratecheck.runner.result import StudyResult
from ratecheck.runner.store import Presenter, claim_folder, publish
from ratecheck.runner.tally import Tally
from ratecheck.runner.worker import DEFAULT_METRIC, Job, Simulator, one_blas_thread

DEFAULT_OUT = "reports/NAME"
DEFAULT_DOUBLINGS = 6  # 64 times the replicates narrows sampling error eightfold
_LIBRARIES = ("ratecheck", "numpy", "scipy", "numba", "pandas", "statsmodels", "joblib")


@dataclass(frozen=True)
class Study:
    """Replicates of `simulate(rng, checkpoints, **parameters)` over a grid, judged against claims.

    `simulate` returns one error for each checkpoint, or a dict of such metrics. `grid` maps parameter names
    to their values, or lists the cells. `checkpoints` and `replicates` may be functions of the unshared
    parameters. `claims` is a formula, a Rate, a Claim, a function of the parameters that returns a formula or
    a Rate, a dict of these by metric, or a list. The `shared` parameters reach one call together, as arrays
    with one entry for each lane, and stay out of the seed; the errors are then [lane, checkpoint], and a
    lane's must not depend on the others. `statistic` to `sampling` are as for `check_rate`.
    """

    simulate: Callable[..., Any]
    grid: Grid = None
    checkpoints: ArrayLike | Callable[..., ArrayLike] = ()
    claims: Any = None
    replicates: int | Callable[..., int] = 256
    shared: Sequence[str] = ()
    _: KW_ONLY
    statistic: str | Sequence[str] = "mean"
    limit: str | None = None
    window: tuple[float, float] | None = None
    floor: float | str | None = None
    tolerance: float | None = None
    sampling: str | None = None
    slope_decades: float | None = None  # report the slope over this many last decades
    name: str = ""  # by default the function's
    threads: bool = False  # for code that releases the GIL: threads start faster than processes
    settings: Mapping[str, Any] = field(default_factory=dict)  # recorded with the results
    command: str | None = None  # that reproduces the run; recorded too
    present: Presenter | None = None  # a page in place of the standard one

    def __post_init__(self) -> None:
        if not callable(self.simulate):
            raise ValueError(f"simulate: must be a function, not {self.simulate!r}")
        if self.grid is not None and not isinstance(self.grid, Mapping):
            object.__setattr__(self, "grid", list(self.grid))  # a generator would serve one run only
        if isinstance(self.shared, str):
            object.__setattr__(self, "shared", (self.shared,))
        if not self.name:
            object.__setattr__(self, "name", getattr(self.simulate, "__name__", "study").strip("<>"))

    def run(
        self,
        *,
        jobs: int = -1,
        seed: int = 0,
        out: str | Path | None = DEFAULT_OUT,
        scheduler: str | None = None,
        replicates: int | None = None,
        budget: float | None = None,
        max_replicates: int | None = None,
        progress: bool | None = None,
    ) -> StudyResult:
        """Compute what `out` does not hold yet, judge it and write the report. `out=None` writes nothing.

        With a `budget` in seconds or with `max_replicates`, the replicates of inconclusive cells are doubled
        until the verdicts are settled or that limit is reached. `progress=None` shows a bar in a terminal or notebook.
        """
        started, seed = time.time(), whole_number("seed", seed, 0)
        if jobs != -1:
            whole_number("jobs (or -1 for every core)", jobs, 1)
        if budget is not None and not budget > 0:
            raise ValueError(f"budget: must be a positive number of seconds, not {budget!r}")
        groups = self._groups(replicates)
        claims, settings = as_claims(self.claims), _as_json(self.settings)
        statistics = [self.statistic] if isinstance(self.statistic, str) else list(self.statistic)
        options = {name: getattr(self, name) for name in OPTIONS}
        ledger = Ledger(claims, groups, statistics, options, looks=_looks(groups, budget, max_replicates))
        folder = self._folder(out)

        code = fingerprint(self.simulate)
        cache = folder / "cache" if folder else None
        tallies = [Tally(index, group, code.digest, seed, cache) for index, group in enumerate(groups)]
        if progress is None:
            progress = sys.stderr.isatty() or "ipykernel" in sys.modules
        if (
            progress
            and cache
            and cache.exists()
            and not any((cache / tally.key).exists() for tally in tallies)
        ):
            print(
                f"The work saved in {folder} is for other code or settings; starting afresh.", file=sys.stderr
            )
        job = Job(self.simulate, code.digest, seed, started)
        try:
            with closing(Pool(job, code, jobs=jobs, threads=self.threads, scheduler=scheduler)) as pool:
                deadline = started + (budget or math.inf)
                found = ledger.settle(tallies, pool, progress, deadline, max_replicates)
            result = StudyResult(
                self.name, seed, settings, self.command, _versions(), wordings(claims), *found, folder
            )
            if folder is not None:
                publish(result, folder, self.present)
        except (KeyboardInterrupt, OSError) as error:
            if folder is not None:
                error.add_note(f"Finished work is saved in {folder}; run the same command to continue.")
            raise
        return result

    def replay(self, replicate: int, /, seed: int = 0, **cell: Any) -> np.ndarray | dict[str, np.ndarray]:
        """One replicate of one cell, run here, so that an exception reaches your debugger."""
        found = [
            (group, lane)
            for group in self._groups(None)
            for lane in range(len(group.lanes))
            if cell.items() <= group.cell(lane).items()
        ]
        if len(found) != 1:
            raise ValueError(f"replay: {cell} matches {len(found)} cells of the grid; it must name one")
        group, lane = found[0]
        simulator = Simulator(self.simulate, group, whole_number("seed", seed, 0))
        replicate = whole_number("replicate", replicate, 0)
        with one_blas_thread():
            try:  # as a run does: every lane together, and a lane alone only after an exception
                metrics, row = simulator(replicate, list(range(len(group.lanes)))), lane
            except Exception:
                if len(group.lanes) == 1:
                    raise
                metrics, row = simulator(replicate, [lane]), 0
        metrics = {name: np.atleast_2d(errors)[row] for name, errors in metrics.items()}
        return metrics[DEFAULT_METRIC] if list(metrics) == [DEFAULT_METRIC] else metrics

    def _groups(self, replicates: int | None) -> list[Group]:
        count = self.replicates if replicates is None else replicates
        groups = make_groups(self.grid, self.shared, self.checkpoints, count)
        for names in {tuple(group.cell(0)) for group in groups}:
            try:
                inspect.signature(self.simulate, follow_wrapped=False).bind(
                    None, None, **dict.fromkeys(names)
                )
            except TypeError as error:
                call = ", ".join(["rng", "checkpoints", *(f"{name}=…" for name in names)])
                raise ValueError(f"simulate: cannot be called as simulate({call}): {error}") from None
        return groups

    def _folder(self, out: str | Path | None) -> Path | None:
        if out is None:
            return None
        folder = Path("reports", re.sub(r"[^\w-]+", "_", self.name)) if out is DEFAULT_OUT else Path(out)
        claim_folder(folder.expanduser())
        return folder.expanduser()


def _looks(groups: Sequence[Group], budget: float | None, max_replicates: int | None) -> int:
    """How often a verdict may be taken. It is fixed before any data is seen, which keeps the error rates."""
    if max_replicates is None:
        return 1 if budget is None else 1 + DEFAULT_DOUBLINGS
    most = whole_number("max_replicates", max_replicates, max(group.replicates for group in groups))
    return 1 + math.ceil(math.log2(most / min(group.replicates for group in groups)))


def _as_json(settings: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return json.loads(json.dumps(dict(settings), allow_nan=False, default=lambda value: value.tolist()))
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"settings: must be plain text, finite numbers, lists and dicts ({error})") from None


def _versions() -> dict[str, str]:
    libraries = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return {**libraries, "python": platform.python_version(), "machine": platform.machine()}

"""What a worker does: a run of consecutive replicates of one group."""

import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  (loads its BLAS now, while the limit below can still reach it)
from threadpoolctl import threadpool_limits

from ratecheck.runner import inputs
from ratecheck.runner.grid import Group, generator
from ratecheck.runner.shipping import Parcel

DEFAULT_METRIC = "error"


@dataclass(frozen=True)
class Job:
    """What all the tasks of a run have in common."""

    simulate: Callable[..., Any] | Parcel
    fingerprint: str
    seed: int
    started: float
    stop: threading.Event | None = None  # threads cannot be killed, so they are asked


@dataclass(frozen=True)
class Task:
    job: Job
    index: int  # of the group
    group: Group
    lanes: list[int]
    replicates: range


@dataclass
class Piece:
    """A task's results. Where `done` is false the simulation raised, and the values are NaN."""

    index: int
    lanes: list[int]
    first: int
    done: np.ndarray  # [lane, replicate]
    values: dict[str, np.ndarray] = field(default_factory=dict)  # [lane, replicate, checkpoint]
    raised: list[tuple[int, int, str, str]] = field(
        default_factory=list
    )  # lane, replicate, message, traceback
    inputs: dict[str, str] = field(default_factory=dict)
    seconds: float = 0.0


class Simulator:
    """Calls `simulate` for one group, and checks what comes back."""

    def __init__(self, simulate: Callable[..., Any], group: Group, seed: int) -> None:
        self._simulate, self._group, self._seed = simulate, group, seed
        self._words, self._shared = group.seed_words(), group.shared_arrays()

    def __call__(self, replicate: int, lanes: list[int]) -> dict[str, np.ndarray]:
        group = self._group
        shared = {name: values[lanes] for name, values in self._shared.items()}
        rng = generator(self._seed, self._words, replicate)
        returned = self._simulate(rng, group.checkpoints.copy(), **group.parameters, **shared)
        shape = (len(lanes), len(group.checkpoints)) if shared else group.checkpoints.shape
        metrics = returned if isinstance(returned, Mapping) and returned else {DEFAULT_METRIC: returned}
        return {str(name): _as_errors(name, values, shape) for name, values in metrics.items()}


def _as_errors(name: str, values: Any, shape: tuple[int, ...]) -> np.ndarray:
    errors = np.asarray(values)
    if errors.shape != shape or errors.dtype.kind not in "fiub":
        layout = "[shared value, checkpoint]" if len(shape) == 2 else "one for each checkpoint"
        raise ValueError(
            f"simulate: {name!r} must be real numbers of shape {shape} ({layout}), "
            f"not {errors.dtype} of shape {errors.shape}"
        )
    return errors


def run_task(task: Task) -> Piece:
    job = task.job
    simulate = job.simulate.open() if isinstance(job.simulate, Parcel) else job.simulate
    simulator = Simulator(simulate, task.group, job.seed)
    done = np.zeros((len(task.lanes), len(task.replicates)), bool)
    piece = Piece(task.index, task.lanes, task.replicates.start, done)

    def attempt(replicate: int, rows: slice) -> bool:
        lanes = task.lanes[rows]
        try:
            metrics = simulator(replicate, lanes)
        except (Exception, SystemExit) as error:
            if len(lanes) == 1:
                message = f"{type(error).__name__}: {error}".splitlines()[0]
                piece.raised.append((lanes[0], replicate, message, traceback.format_exc()))
            return False
        for name, errors in metrics.items():
            if name not in piece.values:
                piece.values[name] = np.full((*done.shape, len(task.group.checkpoints)), np.nan)
            piece.values[name][rows, replicate - piece.first] = errors
        done[rows, replicate - piece.first] = True
        return True

    with one_blas_thread(), inputs.watching(job.fingerprint, job.started) as piece.inputs:
        start = time.perf_counter()
        for replicate in task.replicates:
            if job.stop is not None and job.stop.is_set():
                break
            if not attempt(replicate, slice(None)) and len(task.lanes) > 1:
                for row in range(len(task.lanes)):  # one bad shared value must not take the others with it
                    attempt(replicate, slice(row, row + 1))
        piece.seconds = time.perf_counter() - start
    return piece


_limit_lock = threading.Lock()
_limit = ExitStack()
_limit_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's thread count changes the last bits. It is set per process, so the last thread out restores it."""
    global _limit_holders
    with _limit_lock:
        if _limit_holders == 0:
            _limit.enter_context(threadpool_limits(1))
        _limit_holders += 1
    try:
        yield
    finally:
        with _limit_lock:
            _limit_holders -= 1
            if _limit_holders == 0:
                _limit.close()

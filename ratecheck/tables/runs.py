"""Arrange the rows of one curve as runs: replicates, copies, restarts or independent samples."""

from dataclasses import dataclass

import numpy as np

from ratecheck.tables.selection import combine, constant_within, dense, split_by
from ratecheck.tables.sweeps import Others, refuse_sweep
from ratecheck.tables.table import Rows
from ratecheck.tables.wording import count, quoted, some

# Where no x repeats, x falling back marks a restart only between stretches this long on average;
# shorter ones are a table in no particular order.
SHORTEST_LOG = 20
# Where x does repeat, stretches this long are enough: shuffled rows give 2.
SHORTEST_STRETCH = 3
FEWEST_CHECKPOINTS = 3


@dataclass(frozen=True)
class Runs:
    """One curve, a [replicate, checkpoint] array, or runs of unequal length along the start of x."""

    x: np.ndarray
    errors: np.ndarray | list[np.ndarray]
    sampling: str | None = None
    replicate: str | None = None
    rows: Rows | None = None  # of a single curve: the position of each point among the rows given
    restarted: bool = False

    @property
    def replicates(self) -> int:
        return len(self.errors) if isinstance(self.errors, list) or self.errors.ndim == 2 else 1


def arrange(
    others: Others, x_name: str, x: np.ndarray, errors: np.ndarray, replicate: str | None, notes: list[str]
) -> Runs:
    """Work out what the rows of a long table are to each other."""
    grid, checkpoint = np.unique(x, return_inverse=True)
    if len(grid) < len(x) and constant_within(errors, checkpoint):
        first = np.unique(checkpoint, return_index=True)[1]
        notes.append(
            f"rows with the same {quoted(x_name)} are copies, so {count(len(x), 'row')} count as one curve"
        )
        refuse_sweep(
            Others(others.table, others.rows[first], others.columns),
            x_name,
            checkpoint[first],
            None,
            errors[first],
        )
        return Runs(grid, errors[first], rows=first)

    labels = [replicate] if replicate else others.replicate_columns(checkpoint)
    run = combine(*map(others.codes, labels)) if labels else None
    if replicate and run is not None and run.max() and not _unique(run, checkpoint):
        labels += [name for name in others.replicate_columns(combine(run, checkpoint)) if name != replicate]
        run = combine(*map(others.codes, labels))
    unlabelled = [name for name in others.columns if name not in labels]
    refuse_sweep(Others(others.table, others.rows, unlabelled), x_name, checkpoint, run, errors)
    if run is None or run.max() == 0:
        return _unlabelled(others, x_name, grid, checkpoint, errors, notes)

    if not _unique(run, checkpoint):
        slot = combine(run, checkpoint)
        if not constant_within(errors, slot):
            raise ValueError(_conflict(others, slot, errors, f"{quoted(x_name)} and {quoted(labels[0])}"))
        first = np.unique(slot, return_index=True)[1]
        notes.append(f"left out {count(len(x) - len(first), 'row')} that repeat an earlier one")
        run, checkpoint, errors = run[first], checkpoint[first], errors[first]
    if constant_within(checkpoint, run):  # each run was made for one x alone
        return _independent(grid, checkpoint, errors, ", ".join(labels))
    return paths(grid, checkpoint, run, errors, ", ".join(labels), notes)


def _unique(run: Rows, checkpoint: Rows) -> bool:
    return bool(combine(run, checkpoint).max() + 1 == len(run))


def _conflict(others: Others, slot: Rows, errors: np.ndarray, same: str) -> str:
    first = np.unique(slot, return_index=True)[1][slot]
    later = np.flatnonzero((errors != errors[first]) & (np.arange(len(slot)) != first))[0]
    return (
        f"{others.table.place(others.rows[[first[later], later]])} have the same {same} but different "
        "errors, and no "
        "other column tells them apart. If a run was restarted or repeated, keep one of the two or label them"
    )


def _unlabelled(
    others: Others, x_name: str, grid: np.ndarray, checkpoint: Rows, errors: np.ndarray, notes: list[str]
) -> Runs:
    steps = np.diff(checkpoint)
    direction = 1 if 2 * np.count_nonzero(steps > 0) >= np.count_nonzero(steps) else -1
    starts = np.flatnonzero(steps * direction <= 0) + 1
    stretches, repeats = len(starts) + 1, np.bincount(checkpoint)
    if len(grid) > 1 and stretches > 1 and len(checkpoint) == stretches * len(grid):
        notes.append(
            f"{quoted(x_name)} runs through the same values {stretches} times and no column says why: "
            "each pass is "
            "taken as a replicate. If the passes differ in a setting, add a column for it"
        )
        return paths(
            grid, checkpoint, np.arange(len(checkpoint)) // len(grid), errors, "order of the rows", notes
        )
    shortest = SHORTEST_STRETCH if repeats.max() > 1 else SHORTEST_LOG
    if stretches > 1 and len(checkpoint) >= shortest * stretches and (steps[starts - 1] != 0).any():
        notes.append(
            f"{quoted(x_name)} falls back {count(len(starts), 'time')}, at "
            f"{others.table.place(others.rows[starts])}: "
            f"the run was restarted. Only the last stretch ({count(len(checkpoint) - starts[-1], 'row')}) "
            "is shown"
        )
        last = np.arange(starts[-1], len(checkpoint))
        return Runs(grid[checkpoint[last]], errors[last], rows=last, restarted=True)
    if repeats.max() == 1:
        order = np.argsort(checkpoint)
        return Runs(grid, errors[order], rows=order)
    if repeats.min() == 1:
        raise ValueError(_conflict(others, checkpoint, errors, quoted(x_name)))
    if len(others.table.sources) == 1:
        notes.append(
            f"{quoted(x_name)} repeats and no column says why: the rows are taken as independent samples"
        )
    return _independent(grid, checkpoint, errors, None)


def _independent(grid: np.ndarray, checkpoint: Rows, errors: np.ndarray, replicate: str | None) -> Runs:
    samples = split_by(errors, checkpoint)
    sizes = np.bincount(checkpoint)
    if sizes.max() == 1:
        return Runs(grid, np.concatenate(samples), rows=np.argsort(checkpoint))
    if sizes.min() == sizes.max():
        return Runs(grid, np.column_stack(samples), "independent", replicate)
    order = np.argsort(-sizes, kind="stable")
    position = np.concatenate([np.arange(size) for size in sizes[order]])
    return Runs(
        grid[order], split_by(np.concatenate([samples[i] for i in order]), position), "independent", replicate
    )


def paths(
    grid: np.ndarray, checkpoint: Rows, run: Rows, errors: np.ndarray, replicate: str, notes: list[str]
) -> Runs:
    """Runs that were each followed along x; one may stop early, and no slot is filled twice."""
    run = dense(run)
    if len(errors) == (run.max() + 1) * len(grid):
        matrix = np.empty((run.max() + 1, len(grid)))
        matrix[run, checkpoint] = errors
        return _without_copies(grid, matrix, replicate, notes)

    whole, descending = max(
        (
            (_unbroken(position, run, len(grid)), flip)
            for flip, position in enumerate([checkpoint, len(grid) - 1 - checkpoint])
        ),
        key=lambda choice: choice[0].sum(),
    )
    if descending:
        grid, checkpoint = grid[::-1], len(grid) - 1 - checkpoint
    kept = whole[checkpoint]
    if 2 * kept.sum() < len(kept) or whole.sum() < min(FEWEST_CHECKPOINTS, len(grid)):
        raise ValueError(
            f"the replicates ({replicate}) were recorded at different values of x, so they cannot be "
            "averaged: "
            "use a column that they share as --x, or check each on its own with --by or --y"
        )
    if not kept.all():
        notes.append(
            f"left out x = {some([f'{value:g}' for value in grid[~whole]])} "
            f"({count(int((~kept).sum()), 'row')}), "
            "where some replicates have no value"
        )
    order = np.flatnonzero(kept)[np.argsort(checkpoint[kept], kind="stable")]
    values = errors.copy()
    # A run that failed at a checkpoint which is left out has still failed.
    values[np.isin(run, run[~kept & ~np.isfinite(errors)])] = np.nan
    curves = split_by(values[order], dense(run[order]))
    lengths = sorted({len(curve) for curve in curves})
    if len(lengths) == 1:
        return _without_copies(grid[whole], np.array(curves), replicate, notes)
    notes.append(f"the runs have unequal lengths, from {lengths[0]:,} to {count(lengths[-1], 'checkpoint')}")
    return Runs(grid[whole], curves, "paths", replicate)


def _unbroken(position: Rows, run: Rows, size: int) -> np.ndarray:
    """The checkpoints recorded by every run that went at least that far."""
    last = np.zeros(run.max() + 1, np.intp)
    np.maximum.at(last, run, position)
    reaching = np.cumsum(np.bincount(last, minlength=size)[::-1])[::-1]
    return np.bincount(position, minlength=size) == reaching


def _without_copies(grid: np.ndarray, matrix: np.ndarray, replicate: str, notes: list[str]) -> Runs:
    """Copies would pass for evidence. Errors on a lattice (counts) may coincide by chance, and are kept."""
    first = np.array(list({row.tobytes(): index for index, row in enumerate(matrix)}.values()))
    if len(first) < len(matrix) and np.isfinite(matrix).all():
        distinct = np.sort(matrix[first], axis=0)
        if (np.diff(distinct, axis=0) != 0).all(axis=0).any():
            notes.append(
                f"of {count(len(matrix), 'replicate')}, {len(matrix) - len(first):,} are exact copies and "
                "count once"
            )
            matrix = matrix[first]
    return Runs(grid, matrix[0]) if len(matrix) == 1 else Runs(grid, matrix, "paths", replicate)

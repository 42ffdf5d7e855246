"""Sample quantiles at each checkpoint, and the same quantiles of random halves of the replicates.

A half's quantile varies about as much as the sample's does around the truth (the delete-d jackknife).
Leaving out one replicate at a time, which serves for means, is inconsistent for quantiles.
"""

import numpy as np

HALVES = 256  # the standard error is then itself known to 4%
REACH = 4.5  # standard deviations of rank; a half's quantile hardly ever lies farther from the sample's
CHUNK = 2**22  # numbers held at once


def quantile_and_deviations(
    values: np.ndarray, present: np.ndarray, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """The quantile as numpy defines it, and deviations [half, checkpoint] whose products are its covariance."""
    keyed = np.where(present, values, np.inf).T
    order = np.argsort(keyed)
    ordered, count = np.take_along_axis(keyed, order, axis=1), present.sum(axis=0)
    last = np.maximum(count - 1, 0)
    columns, position = np.arange(len(count)), last * level
    below, above = (ordered[columns, np.minimum(position.astype(int) + step, last)] for step in (0, 1))
    value = below + position % 1 * (above - below)

    again = ordered[columns, _ranks_in_halves(order, count, level)]
    again = np.where((again > 0).all(axis=0), value * np.log(again / value), again - value)
    # The halves' quantiles are not interpolated, so in a small sample they vary a little too much.
    return value, (again - again.mean(axis=0)) * np.sqrt(count / (count + 2) / (HALVES - 1))


def _ranks_in_halves(order: np.ndarray, count: np.ndarray, level: float) -> np.ndarray:
    """[half, checkpoint]: the rank in the whole sample of each half's quantile. `order` is [checkpoint, rank].

    Only ranks near the quantile are walked through. The chosen rows below them are counted by a product.
    """
    checkpoints, rows = order.shape
    reach = int(REACH * np.sqrt(rows * level * (1 - level))) + 4
    width = min(2 * reach, rows)
    first = np.clip((count * level).astype(int) - reach, 0, rows - width)
    near = np.take_along_axis(order, first[:, None] + np.arange(width), axis=1).T
    tallied = np.empty((2, checkpoints, rows), np.float32)
    for tally, limit in zip(tallied, (first, count), strict=True):
        np.put_along_axis(tally, order, np.arange(rows) < limit[:, None], axis=1)

    rng = np.random.default_rng(0)  # fixed, so that every call gives the same answer
    step, ranks = max(min(CHUNK // rows, HALVES), 1), []
    for done in range(0, HALVES, step):
        chosen = rng.integers(2, size=(rows, min(step, HALVES - done)), dtype=bool)
        running, total = tallied @ chosen.astype(np.float32)
        wanted, passed = level * total, np.zeros(total.shape, np.int32)
        for row in near:
            running += chosen[row]
            passed += running < wanted
        ranks.append(np.minimum(first[:, None] + passed, np.maximum(count - 1, 0)[:, None]).T)
    return np.vstack(ranks)

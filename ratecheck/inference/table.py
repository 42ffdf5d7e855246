"""The exponent of a short deterministic table: the last observed order, and how far it may still drift."""

import numpy as np

from ratecheck.inference.estimate import Range, resolution_at

# What is left of the drift fades like x^−rate, so it is (last change in order) / (ratio^rate − 1). While
# the changes shrink steadily the rate is half the one they show, within these limits.
STEADY_RATES = (0.2, 1.0)
# Three points show no rate. At ratio 2 this allows 4.3 changes; grid-convergence studies allow 3.
UNSEEN_RATE = 0.3
UNSTEADY_RATE = 0.5  # changes that alternate or grow are mostly scatter, which does not add up
# The last change may be scatter too, so the order may also move back by this many changes. It may move
# further when they are large, as the table is then noisy or far from its limit.
BACKWARDS = 1.5
WILD_CHANGE = 0.15
LUCK = 8  # two small changes running are at most this lucky, whatever came before them
ORDER_RESOLUTION = 0.005  # meshes are never exactly similar, and high orders magnify that


def table_range(u: np.ndarray, y: np.ndarray) -> Range:
    """`u` is the oriented log of x and `y` the log error, three points or more."""
    orders, middles = np.diff(y) / np.diff(u), (u[1:] + u[:-1]) / 2
    changes, gaps = np.diff(orders)[-3:], np.diff(middles)[-3:]
    sizes, drifts = np.abs(changes), np.abs(changes) / gaps
    steady = len(changes) > 1 and np.all(changes * changes[-1] > 0) and drifts[-1] < drifts[-2]

    # One small change may be luck, so the earlier ones count too, discounted.
    if steady:
        seen = np.log(drifts[-2] / drifts[-1]) / gaps[-2:].mean()
        rate, size = (
            np.clip(seen / 2, *STEADY_RATES),
            max(sizes[-1], drifts[-2] * gaps[-1] * np.exp(-2 * gaps[-1])),
        )
    else:
        rate = UNSEEN_RATE if len(changes) == 1 else UNSTEADY_RATE
        discounted = sizes[::-1] / 2 ** np.arange(len(sizes))
        size = min(discounted.max(), LUCK * discounted[:2].max())
    ahead, behind = size / np.expm1(rate * gaps[-1]), size * (BACKWARDS + size / WILD_CHANGE)
    if not steady:
        ahead = max(ahead, BACKWARDS * size)
        behind = max(ahead, behind) if len(changes) > 1 else behind

    order = float(orders[-1])
    down, up = (behind, ahead) if changes[-1] > 0 else (ahead, behind)
    resolution = max(resolution_at(order), ORDER_RESOLUTION * abs(order))
    return Range(order, float(order - down - resolution), float(order + up + resolution), resolution)

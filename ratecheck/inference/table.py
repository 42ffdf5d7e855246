"""The exponent of a short deterministic table: the last observed order, and how far it may still drift."""

import numpy as np

from ratecheck.inference.estimate import Range, resolution_at

# What is left of the drift is taken to fade no slower than x^(-1/3). At ratio 2 that allows 3.8 times the
# last change in order, near the safety factor of 3 that grid-convergence studies use.
SLOWEST_DRIFT = 1 / 3
ORDER_RESOLUTION = 0.005  # meshes are never exactly similar, and high orders magnify that


def table_range(u: np.ndarray, y: np.ndarray) -> Range:
    """`u` is the oriented log of x and `y` the log error, three points or more."""
    orders, middles = np.diff(y) / np.diff(u), (u[1:] + u[:-1]) / 2
    changes, gaps = np.diff(orders), np.diff(middles)
    # The drift that is left, as each change in order predicts it.
    left = np.abs(changes) / np.expm1(SLOWEST_DRIFT * gaps)
    # One small change may be luck, so the one before counts too, faded as fast as drifts commonly fade.
    room = max(left[-1], left[-2] * np.exp(-2 * gaps[-1])) if len(changes) > 1 else 2 * left[-1]
    down = up = room
    if len(changes) > 1 and changes[-1] * changes[-2] > 0:  # a steady drift is unlikely to turn back
        down, up = (room / 2, room) if changes[-1] > 0 else (room, room / 2)
    order = float(orders[-1])
    resolution = max(resolution_at(order), ORDER_RESOLUTION * abs(order))
    return Range(order, float(order - down - resolution), float(order + up + resolution), resolution)

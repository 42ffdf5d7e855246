import numpy as np

from ratecheck.learning import lanes
from ratecheck.learning.compiled import lane_loop


@lane_loop
def functions(x, out):
    for k in range(0, len(x), lanes.WIDTH):
        value = lanes.load(x, k)
        lanes.store(out, k, lanes.exp2(value))
        lanes.store(out, len(x) + k, lanes.log2(value))
        lanes.store(out, 2 * len(x) + k, lanes.sine_of_turns(value))


def apply(x):
    out = np.empty((3, len(x)))
    functions(np.array(x), out)
    return out


def test_functions_are_accurate_over_their_whole_range():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-1022, 1023, 4000), rng.normal(size=4000)])
    np.testing.assert_allclose(apply(x)[0], np.exp2(x), rtol=1e-15)
    np.testing.assert_allclose(apply(np.exp2(x))[1], np.log2(np.exp2(x)), rtol=1e-15)
    np.testing.assert_allclose(apply(x)[2], np.sin(2 * np.pi * (x % 1)), rtol=0, atol=4e-15)


def test_exp2_saturates_and_passes_on_nan():
    x = [-np.inf, -5000.0, 0.0, 1.0, 5000.0, np.inf, np.nan, -1.0]
    np.testing.assert_array_equal(apply(x)[0], [0, 0, 1, 2, np.inf, np.inf, np.nan, 0.5])


def test_zeros_start_on_a_cache_line():
    assert all(lanes.zeros(rows, 3).ctypes.data % 64 == 0 for rows in range(1, 20))

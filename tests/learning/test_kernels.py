import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import kernels as reference

from ratecheck.learning import kernels
from ratecheck.learning.expansion import expand

ALL = [
    (kernels.Brownian(), 1),
    (kernels.Fourier(1.5, 20), 1),
    (kernels.Gaussian(0.7), 3),
    (kernels.Matern(0.7, 2.5), 2),
    (kernels.Matern(0.7, 0.8), 1),
    (kernels.Linear(), 4),
    (kernels.as_kernel(lambda x, a: (1 + x @ a.T) ** 2), 2),
]


@pytest.mark.parametrize(("kernel", "dimension"), ALL)
@given(seed=st.integers(0, 2**32), count=st.integers(1, 70))
def test_gram_is_positive_semidefinite_with_the_stated_diagonal(kernel, dimension, seed, count):
    x = np.random.default_rng(seed).random((count, dimension))
    gram = kernel(x, x)
    np.testing.assert_allclose(gram, gram.T, atol=1e-14)
    np.testing.assert_allclose(kernel.diagonal(x), gram.diagonal(), rtol=1e-13)
    assert np.linalg.eigvalsh(gram).min() > -1e-12


@pytest.mark.parametrize("smoothness", [0.5, 1.2, 1.5, 2.5, 3.5])
@pytest.mark.parametrize("dimension", [1, 3])
def test_radial_kernels_match_scikit_learn(smoothness, dimension):
    x = np.random.default_rng(0).random((30, dimension))
    expected = reference.Matern(0.7, nu=smoothness)(x)
    np.testing.assert_allclose(kernels.Matern(0.7, smoothness)(x, x), expected, rtol=1e-12)
    np.testing.assert_allclose(kernels.Gaussian(0.7)(x, x), reference.RBF(0.7 / 2**0.5)(x), rtol=1e-12)


def test_fourier_kernel_is_its_cosine_series():
    x, a, j = np.array([0.1, 0.75, -3.2]), np.array([0.4, 2.0]), np.arange(1, 6)
    expected = np.cos(2 * np.pi * j * (x[:, None] - a)[..., None]) @ j**-3.0 / (j**-3.0).sum()
    np.testing.assert_allclose(kernels.Fourier(3, 5)(x, a), expected, atol=1e-14)


def test_gaussian_kernel_resolves_near_points_far_from_the_origin():
    x = 1e9 + np.array([[0.0, 0.0], [1.0, 0.0]])
    assert kernels.Gaussian()(x, x)[0, 1] == pytest.approx(np.exp(-1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kernels.Gaussian(0), "width must be above 0"),
        (lambda: kernels.Matern(smoothness=np.nan), "smoothness"),
        (lambda: kernels.Fourier(frequencies=2.5), "frequencies"),
        (lambda: kernels.Brownian()([-1.0], [1.0]), "x must be at least 0"),
        (lambda: kernels.Brownian()([1.0], [[1.0, 2.0]]), "a must have one dimension"),
        (lambda: kernels.Linear()([[1.0, 2.0]], [1.0]), "x has 2 dimensions but a has 1"),
        (lambda: kernels.Linear()([np.inf], [1.0]), "x holds NaN"),
        (lambda: kernels.Linear()(["one"], [1.0]), "x must be an array of real numbers"),
        (lambda: kernels.as_kernel(kernels.Gaussian), "kernel must be"),
        (lambda: kernels.as_kernel(np.minimum)([1.0, 2.0], [1.0, 2.0]), "Gram matrix of shape"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(("kernel", "dimension"), ALL)
@pytest.mark.parametrize("max_rank", [3, 200])
def test_an_expansions_residual_bounds_its_error(kernel, dimension, max_rank):
    candidates, x = np.random.default_rng(1).random((2, 200, dimension))
    expansion = expand(kernel, candidates, max_rank)
    features = expansion.features(x)
    root = np.sqrt(np.abs(expansion.residual(x, features)))
    assert (np.abs(kernel(x, x) - features @ features.T) <= np.outer(root, root) + 1e-12).all()
    assert expansion.complete == (max_rank == 200)


def test_expansion_refuses_a_function_that_is_no_kernel():
    distance = kernels.as_kernel(lambda x, a: 0.1 + np.abs(x - a.T))
    with pytest.raises(ValueError, match="positive semi-definite"):
        expand(distance, np.linspace(0, 1, 20)[:, None], 10)


@pytest.mark.parametrize("clusters", [1, 2, 100])
@pytest.mark.parametrize("spread", [1.0, 1e6])
def test_distances_in_many_dimensions_match_plain_differences(clusters, spread):
    rng = np.random.default_rng(0)
    x = 1e6 + spread * rng.normal(size=(clusters, 40))[np.arange(200) % clusters] + rng.normal(size=(200, 40))
    plain = np.exp(-np.sqrt(np.square(x[:, None] - x).sum(axis=2)) / 9)
    np.testing.assert_allclose(kernels.Matern(9.0, 0.5)(x, x), plain, rtol=0, atol=1e-13)


def test_a_matern_kernel_vanishes_at_any_distance():
    assert kernels.Matern(1, 9.5)([0.0], [1e3, 1e40, 1e150]).tolist() == [[0, 0, 0]]

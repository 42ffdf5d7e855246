"""Kernels, losses, step sizes and the learning algorithms. Knows no statistics or files."""

from ratecheck.learning import densities, kernels, losses, steps
from ratecheck.learning.krr import KernelRidge
from ratecheck.learning.ogd import OnlineGradientDescent

__all__ = ["KernelRidge", "OnlineGradientDescent", "densities", "kernels", "losses", "steps"]

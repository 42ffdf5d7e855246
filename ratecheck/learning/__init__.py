"""Kernels, losses, step sizes and the learning algorithms. Knows no statistics or files."""

from ratecheck.learning import kernels, losses, steps
from ratecheck.learning.ogd import OnlineGradientDescent

__all__ = ["OnlineGradientDescent", "kernels", "losses", "steps"]

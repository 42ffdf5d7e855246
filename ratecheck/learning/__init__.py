"""Kernels, losses, step sizes and the learning algorithms. Knows no statistics or files."""

from ratecheck.learning import kernels, losses, steps

__all__ = ["kernels", "losses", "steps"]

"""Kernels, losses, step sizes and the learning algorithms. Knows no statistics or files."""

from ratecheck.learning import kernels

__all__ = ["kernels"]

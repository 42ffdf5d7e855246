"""Measures how often intervals cover and verdicts are right, on curves whose exponents are known."""

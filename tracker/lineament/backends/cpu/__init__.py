"""Vectorised numba kernels."""

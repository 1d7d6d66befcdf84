"""Small formulas that several kernels use."""

import cupy
from cupy import float32 as f32
from cupyx import jit

from lineament.arrays import Buffer
from lineament.backends.layout import LARGEST_LOGIT


@jit.rawkernel(device=True)
def clamp(value: float, low: float, high: float) -> float:
    """NaN becomes `low`, so an index made from the result is always in bounds."""
    return cupy.fmin(cupy.fmax(value, low), high)


@jit.rawkernel(device=True)
def odds_of(logit: float) -> float:
    return cupy.exp(clamp(logit, f32(-LARGEST_LOGIT), f32(LARGEST_LOGIT)))


@jit.rawkernel(device=True)
def bilinear(grid: Buffer, corner: int, pitch: int, right: float, lower: float) -> float:
    """The value `right` of and `lower` than the cell `corner`, in rows that are `pitch` apart."""
    above = f32(grid[corner])
    below = f32(grid[corner + pitch])
    above += (f32(grid[corner + 1]) - above) * right
    below += (f32(grid[corner + pitch + 1]) - below) * right
    return above + (below - above) * lower


@jit.rawkernel(device=True)
def to_face_units(x: float, y: float, a: float, b: float) -> tuple[float, float]:
    """An offset from a face's centre, with the turn `a + ib` of its placement undone."""
    shrink = f32(1) / (a * a + b * b)
    return (a * x + b * y) * shrink, (a * y - b * x) * shrink

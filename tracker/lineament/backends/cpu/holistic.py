"""The sparse sums of GFRM. Its dense products go through the back end's `regress`."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, kernel
from lineament.backends.cpu.maps import between

f32 = np.float32


@kernel
def sample_maps(maps: Buffer, centres: Buffer, spacing: float, places: Buffer, out: Buffer) -> None:
    """Eq. 13: each landmark's map at its own share of `places`. A map's edge repeats."""
    each, middle, last = len(places) // len(maps), maps.shape[1] // 2, maps.shape[1] - 1.001
    for point in range(len(maps)):
        grid = maps[point]
        for index in range(point * each, (point + 1) * each):
            x = clamp((places[index, 0] - centres[point, 0]) / spacing + middle, 0.0, last)
            y = clamp((places[index, 1] - centres[point, 1]) / spacing + middle, 0.0, last)
            out[index] = between(grid, f32(x), f32(y))


@kernel
def map_gradients(maps: Buffer, spacing: float) -> Buffer:
    """`(68 * side * side, 2)` differences of `(68, side, side)` maps, one-sided at edges."""
    side = maps.shape[1]
    out = np.empty((len(maps), side, side, 2), f32)
    for point in range(len(maps)):
        for y in range(side):
            up, down = max(y - 1, 0), min(y + 1, side - 1)
            for x in range(side):
                left, right = max(x - 1, 0), min(x + 1, side - 1)
                across = maps[point, y, right] - maps[point, y, left]
                out[point, y, x, 0] = across / f32((right - left) * spacing)
                along = maps[point, down, x] - maps[point, up, x]
                out[point, y, x, 1] = along / f32((down - up) * spacing)
    return out.reshape(-1, 2)


@kernel
def normal_equations(
    gradients: Buffer, residuals: Buffer, corners: Buffer, shares: Buffer, points: int
) -> tuple[Buffer, Buffer]:
    """J'J and J'r by the landmarks' x and y. A place touches three landmarks, so J is sparse."""
    hessian, pull = np.zeros((2 * points, 2 * points), f32), np.zeros(2 * points, f32)
    for place in range(len(gradients)):
        x, y = gradients[place, 0], gradients[place, 1]
        for a in range(3):
            row, share = np.uint32(2 * corners[place, a]), shares[place, a]
            below = np.uint32(row + 1)
            pull[row] += share * x * residuals[place]
            pull[below] += share * y * residuals[place]
            for b in range(3):
                column, both = np.uint32(2 * corners[place, b]), share * shares[place, b]
                beside = np.uint32(column + 1)
                hessian[row, column] += both * x * x
                hessian[row, beside] += both * x * y
                hessian[below, column] += both * x * y
                hessian[below, beside] += both * y * y
    return hessian, pull

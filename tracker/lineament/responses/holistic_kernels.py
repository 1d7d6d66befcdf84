"""The sparse sums of GFRM. Its dense products go through the back end's `regress`."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import kernel
from lineament.backends.cpu.lanes import load8, store, zeros8
from lineament.backends.cpu.maps import sample
from lineament.shapes.scheme import POINTS

f32 = np.float32


@kernel
def sample_maps(maps: Buffer, centres: Buffer, spacing: float, places: Buffer, out: Buffer) -> None:
    """Eq. 13: each landmark's map at its own share of `(2, places)`, which are overwritten."""
    each, middle, scale = places.shape[1] // len(maps), f32(maps.shape[1] // 2), f32(1 / spacing)
    for axis in range(2):
        for point in range(len(maps)):
            own, centre = places[axis, point * each : (point + 1) * each], centres[point, axis]
            for index in range(each):
                own[index] = (own[index] - centre) * scale + middle
    sample(maps, places, out, np.empty_like(places))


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
    gradients: Buffer, residuals: Buffer, corners: Buffer, shares: Buffer, order: Buffer
) -> tuple[Buffer, Buffer]:
    """J'J and J'r by the landmarks' x and y. A place touches three landmarks, so J is sparse.

    `order` keeps the places of each triangle together, so that its sums stay in registers.
    """
    hessian, pull = np.zeros((2 * POINTS, 2 * POINTS), f32), np.zeros(2 * POINTS, f32)
    rows, block = np.zeros((len(order), 8), f32), np.empty((6, 8), f32)
    for place in range(len(rows)):  # a row of J, and then r
        for corner in range(3):
            rows[place, 2 * corner] = shares[place, corner] * gradients[place, 0]
            rows[place, 2 * corner + 1] = shares[place, corner] * gradients[place, 1]
        rows[place, 6] = residuals[place]
    a = b = c = d = e = f = zeros8()
    for index in range(len(order)):
        at, after = order[index], order[min(index + 1, len(order) - 1)]
        row = load8(rows, 8 * np.int64(at))
        a, b, c = a + rows[at, 0] * row, b + rows[at, 1] * row, c + rows[at, 2] * row
        d, e, f = d + rows[at, 3] * row, e + rows[at, 4] * row, f + rows[at, 5] * row
        same = at != after
        for corner in range(3):
            same &= corners[at, corner] == corners[after, corner]
        if same:
            continue
        for one, sums in enumerate((a, b, c, d, e, f)):
            store(block, 8 * one, sums)
            line = 2 * corners[at, one // 2] + one % 2
            pull[line] += block[one, 6]
            for other in range(6):
                hessian[line, 2 * corners[at, other // 2] + other % 2] += block[one, other]
        a = b = c = d = e = f = zeros8()
    return hessian, pull

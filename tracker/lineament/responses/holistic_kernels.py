"""The sums of GFRM's optimisers. They run on the host, whatever the device."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import kernel
from lineament.backends.cpu.lanes import load8, store, zeros8
from lineament.backends.cpu.maps import sample
from lineament.shapes.scheme import POINTS

f32 = np.float32

_ROW = 8
"""One vector holds a place's six entries of J, then its residual, then a zero."""
_RESIDUAL = 6


@kernel
def multiply(matrix: Buffer, vector: Buffer) -> Buffer:
    """`matrix @ vector`, on the calling thread. BLAS would wake its other threads for it."""
    product = np.empty(len(matrix), f32)
    for row in range(len(matrix)):
        total = f32(0)
        for column in range(matrix.shape[1]):
            total += matrix[row, column] * vector[column]
        product[row] = total
    return product


@kernel
def sample_maps(maps: Buffer, centres: Buffer, spacing: float, places: Buffer, out: Buffer) -> None:
    """Eq. 13: each landmark's map at its own share of `(2, places)`, which are overwritten."""
    places_per_map = places.shape[1] // len(maps)
    middle = f32(maps.shape[1] // 2)
    cells_per_width = f32(1 / spacing)
    for axis in range(2):
        for point in range(len(maps)):
            own = places[axis, point * places_per_map : (point + 1) * places_per_map]
            centre = centres[point, axis]
            for index in range(places_per_map):
                own[index] = (own[index] - centre) * cells_per_width + middle
    unused_slopes = np.empty_like(places)
    sample(maps, places, out, unused_slopes)


@kernel
def map_gradients(maps: Buffer, spacing: float) -> Buffer:
    """`(68 * side * side, 2)` differences of `(68, side, side)` maps, one-sided at edges."""
    side = maps.shape[1]
    gradients = np.empty((len(maps), side, side, 2), f32)
    for point in range(len(maps)):
        for y in range(side):
            up = max(y - 1, 0)
            down = min(y + 1, side - 1)
            for x in range(side):
                left = max(x - 1, 0)
                right = min(x + 1, side - 1)
                rise_x = maps[point, y, right] - maps[point, y, left]
                gradients[point, y, x, 0] = rise_x / f32((right - left) * spacing)
                rise_y = maps[point, down, x] - maps[point, up, x]
                gradients[point, y, x, 1] = rise_y / f32((down - up) * spacing)
    return gradients.reshape(-1, 2)


@kernel
def normal_equations(
    gradients: Buffer, residuals: Buffer, corners: Buffer, shares: Buffer, order: Buffer
) -> tuple[Buffer, Buffer]:
    """J'J and J'r by the landmarks' x and y. A place touches three landmarks, so J is sparse.

    `order` keeps the places of each triangle together, so that its sums stay in registers.
    """
    rows = np.zeros((len(order), _ROW), f32)
    for place in range(len(rows)):
        for corner in range(3):
            rows[place, 2 * corner] = shares[place, corner] * gradients[place, 0]
            rows[place, 2 * corner + 1] = shares[place, corner] * gradients[place, 1]
        rows[place, _RESIDUAL] = residuals[place]

    hessian = np.zeros((2 * POINTS, 2 * POINTS), f32)
    pull = np.zeros(2 * POINTS, f32)
    block = np.empty((6, _ROW), f32)
    # The triangle's rows of J'[J r]: one for the x and one for the y of each of its corners.
    x0 = y0 = x1 = y1 = x2 = y2 = zeros8()
    for index in range(len(order)):
        place = order[index]
        row = load8(rows, _ROW * np.int64(place))
        x0 = x0 + rows[place, 0] * row
        y0 = y0 + rows[place, 1] * row
        x1 = x1 + rows[place, 2] * row
        y1 = y1 + rows[place, 3] * row
        x2 = x2 + rows[place, 4] * row
        y2 = y2 + rows[place, 5] * row

        next_place = order[min(index + 1, len(order) - 1)]
        triangle_goes_on = place != next_place
        for corner in range(3):
            triangle_goes_on &= corners[place, corner] == corners[next_place, corner]
        if triangle_goes_on:
            continue

        # Add the triangle's sums to those of its landmarks.
        for entry, sums in enumerate((x0, y0, x1, y1, x2, y2)):
            store(block, _ROW * entry, sums)
            coordinate = 2 * corners[place, entry // 2] + entry % 2
            pull[coordinate] += block[entry, _RESIDUAL]
            for other in range(6):
                other_coordinate = 2 * corners[place, other // 2] + other % 2
                hessian[coordinate, other_coordinate] += block[entry, other]
        x0 = y0 = x1 = y1 = x2 = y2 = zeros8()
    return hessian, pull

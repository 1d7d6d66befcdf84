"""Reading response maps: their peaks, their low-rank weights, their value at a point."""

from typing import Any

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, exponential, kernel
from lineament.backends.cpu.lanes import bilinear8, smaller, store
from lineament.backends.layout import LARGEST_LOGIT, TILE

_INSIDE_EDGE = 0.001  # cells; a place stays this far short of the last one, to have a neighbour

f32 = np.float32
i32 = np.int32
u32 = np.uint32
u64 = np.uint64
Scalar = np.floating[Any]


@kernel
def _bilinear(grid: Buffer, x: Scalar, y: Scalar) -> Scalar:
    """A square grid's bilinear value, or 0 outside it."""
    last = len(grid) - 1
    if not (0 <= x < last and 0 <= y < last):
        return f32(0)
    left = u32(x)
    top = u32(y)
    part_x = f32(x) - f32(left)
    part_y = f32(y) - f32(top)
    above = grid[top, left]
    below = grid[top + u32(1), left]
    above += (grid[top, left + u32(1)] - above) * part_x
    below += (grid[top + u32(1), left + u32(1)] - below) * part_x
    return f32(above + (below - above) * part_y)


@kernel
def sample(grids: Buffer, places: Buffer, values: Buffer, slopes: Buffer) -> None:
    """Bilinear values and `(2, places)` slopes of square grids. A grid's edge repeats.

    `places` is `(2, places)`, in cells, and is overwritten. Each grid in turn takes an equal share.
    """
    side = grids.shape[1]
    count = places.shape[1]
    xs = places[0]
    ys = places[1]
    last = f32(side - (1 + _INSIDE_EDGE))
    corners = np.empty(count, u32)
    neighbours = np.empty((4, count), f32)
    # Three loops, so that the arithmetic on both sides of the gather vectorises.
    for n in range(count):
        x = clamp(xs[n], f32(0), last)
        y = clamp(ys[n], f32(0), last)
        xs[n] = x - f32(i32(x))
        ys[n] = y - f32(i32(y))
        corners[n] = i32(y) * i32(side) + i32(x)
    per_grid = count // len(grids)
    down = u64(side)
    for grid in range(len(grids)):
        flat = grids[grid].reshape(-1)
        for n in range(u64(grid * per_grid), u64((grid + 1) * per_grid)):
            at = u64(corners[n])
            neighbours[0, n] = flat[at]
            neighbours[1, n] = flat[at + u64(1)]
            neighbours[2, n] = flat[at + down]
            neighbours[3, n] = flat[at + down + u64(1)]
    for n in range(count):
        upper_slope = neighbours[1, n] - neighbours[0, n]
        lower_slope = neighbours[3, n] - neighbours[2, n]
        above = neighbours[0, n] + upper_slope * xs[n]
        below = neighbours[2, n] + lower_slope * xs[n]
        values[n] = above + (below - above) * ys[n]
        slopes[0, n] = upper_slope + (lower_slope - upper_slope) * ys[n]
        slopes[1, n] = below - above


@kernel
def locate(logits: Buffer, spacing: float, gain: float, centres: Buffer, maps: Buffer) -> None:
    """Centre a window on the mean of each of a network's maps. `logits` become odds."""
    cells = logits.shape[2]
    window = maps.shape[2]
    limit = f32(LARGEST_LOGIT)
    padded = np.empty(window * window + TILE, f32)  # a row's last vector runs over its end
    xs = np.empty(cells * cells, f32)
    ys = np.empty(cells * cells, f32)
    for row in range(cells):
        for column in range(cells):
            xs[row * cells + column] = column
            ys[row * cells + column] = row
    for face in range(len(maps)):
        for point in range(maps.shape[1]):
            grid = logits[face, point]
            flat = grid.reshape(-1)
            total = f32(0)
            x = f32(0)
            y = f32(0)
            for index in range(len(flat)):
                odds = exponential(clamp(flat[index], -limit, limit))
                flat[index] = odds
                total += odds
                x += odds * xs[index]
                y += odds * ys[index]
            x = x / total
            y = y / total
            centres[face, point, 0] = (x - (cells - 1) / 2) * spacing
            centres[face, point, 1] = (y - (cells - 1) / 2) * spacing

            scale = f32(gain / (1 + total))  # the 1 is the odds of "not visible"
            left = x - f32(window // 2)
            top = y - f32(window // 2)
            if window < TILE and 0 <= left < cells - TILE and 0 <= top < cells - window:
                part_x = left - f32(int(left))
                part_y = top - f32(int(top))
                corner = int(top) * cells + int(left)
                for down in range(window):
                    values = bilinear8(flat, corner + down * cells, cells, part_x, part_y)
                    store(padded, down * window, smaller(values * scale, f32(1)))
            else:  # by the edge, or wider than a vector
                for index in range(window * window):
                    value = _bilinear(grid, left + f32(index % window), top + f32(index // window))
                    padded[index] = min(f32(1), value * scale)
            out = maps[face, point].reshape(-1)
            for index in range(len(out)):
                out[index] = padded[index]


@kernel
def project(
    maps: Buffer, means: Buffer, bases: Buffer, views: Buffer, centres: Buffer, vectors: Buffer
) -> None:
    """Eq. 7: each map's weights in its own basis, followed by the maps' centres."""
    _, points, components, size = bases.shape
    centred = np.empty(size, f32)
    for face in range(len(maps)):
        flat = maps[face].reshape(points, size)
        view = views[face]
        for point in range(points):
            mean = means[view, point]
            basis = bases[view, point]
            for index in range(size):
                centred[index] = flat[point, index] - mean[index]
            for component in range(components):
                total = f32(0)
                for index in range(size):
                    total += basis[component, index] * centred[index]
                vectors[face, point * components + component] = total
            for axis in range(2):
                vectors[face, points * components + 2 * point + axis] = centres[face, point, axis]


@kernel
def read_responses(
    maps: Buffer,
    centres: Buffer,
    spacing: float,
    placements: Buffer,
    shapes: Buffer,
    responses: Buffer,
) -> None:
    """Each map's value where `shapes` put its landmark: the terms of Algorithm 2's score."""
    middle = maps.shape[2] // 2
    for face in range(len(maps)):
        a = placements[face, 0]
        b = placements[face, 1]
        shrink = 1 / (a * a + b * b)
        for point in range(maps.shape[1]):
            x = shapes[face, point, 0] - placements[face, 2]
            y = shapes[face, point, 1] - placements[face, 3]
            across = ((a * x + b * y) * shrink - centres[face, point, 0]) / spacing + middle
            down = ((a * y - b * x) * shrink - centres[face, point, 1]) / spacing + middle
            responses[face, point] = _bilinear(maps[face, point], f32(across), f32(down))

"""Reading response maps: their peaks, their low-rank weights, their value at a point."""

from typing import Any

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, exponential, kernel
from lineament.backends.cpu.lanes import blended, smaller, store
from lineament.backends.layout import LARGEST_LOGIT, TILE

f32, i32, u64 = np.float32, np.int32, np.uint64
Single = np.floating[Any]


@kernel
def between(grid: Buffer, x: Single, y: Single) -> Single:
    """A square grid's bilinear value, or 0 outside it."""
    last = len(grid) - 1
    if not (0 <= x < last and 0 <= y < last):
        return f32(0)
    left, top = np.uint32(x), np.uint32(y)
    right, lower = f32(x) - f32(left), f32(y) - f32(top)
    above, below = grid[top, left], grid[top + np.uint32(1), left]
    above += (grid[top, left + np.uint32(1)] - above) * right
    below += (grid[top + np.uint32(1), left + np.uint32(1)] - below) * right
    return f32(above + (below - above) * lower)


@kernel
def sample(grids: Buffer, places: Buffer, values: Buffer, slopes: Buffer) -> None:
    """Bilinear values and `(2, places)` slopes, at an equal share of `places` in each square grid.

    Places are in cells, and are overwritten. A grid's edge repeats.
    """
    side, count = grids.shape[1], places.shape[1]
    xs, ys, last = places[0], places[1], f32(side - 1.001)
    cells, around = np.empty(count, np.uint32), np.empty((4, count), f32)
    # Three loops, so that the arithmetic on both sides of the gather vectorises.
    for n in range(count):
        x, y = clamp(xs[n], f32(0), last), clamp(ys[n], f32(0), last)
        xs[n], ys[n] = x - f32(i32(x)), y - f32(i32(y))
        cells[n] = i32(y) * i32(side) + i32(x)
    each, down = count // len(grids), u64(side)
    for grid in range(len(grids)):
        flat = grids[grid].reshape(-1)
        for n in range(u64(grid * each), u64((grid + 1) * each)):
            at = u64(cells[n])
            around[0, n], around[1, n] = flat[at], flat[at + u64(1)]
            around[2, n], around[3, n] = flat[at + down], flat[at + down + u64(1)]
    for n in range(count):
        upper, lower = around[1, n] - around[0, n], around[3, n] - around[2, n]
        above, below = around[0, n] + upper * xs[n], around[2, n] + lower * xs[n]
        values[n] = above + (below - above) * ys[n]
        slopes[0, n], slopes[1, n] = upper + (lower - upper) * ys[n], below - above


@kernel
def locate(logits: Buffer, spacing: float, gain: float, centres: Buffer, maps: Buffer) -> None:
    """Centre a window on the mean of each of a network's maps. `logits` become odds."""
    cells, window, limit = logits.shape[2], maps.shape[2], f32(LARGEST_LOGIT)
    spare = np.empty(window * window + TILE, f32)  # a row's last vector runs over its end
    xs, ys = np.empty(cells * cells, f32), np.empty(cells * cells, f32)
    for row in range(cells):
        for column in range(cells):
            xs[row * cells + column], ys[row * cells + column] = column, row
    for face in range(len(maps)):
        for point in range(maps.shape[1]):
            grid = logits[face, point]
            flat = grid.reshape(-1)
            total = x = y = f32(0)
            for index in range(len(flat)):
                flat[index] = odds = exponential(clamp(flat[index], -limit, limit))
                total += odds
                x += odds * xs[index]
                y += odds * ys[index]
            x, y, scale = x / total, y / total, f32(gain / (1 + total))
            centres[face, point, 0] = (x - (cells - 1) / 2) * spacing
            centres[face, point, 1] = (y - (cells - 1) / 2) * spacing
            x, y = x - f32(window // 2), y - f32(window // 2)
            if window < TILE and 0 <= x < cells - TILE and 0 <= y < cells - window:
                right, lower, corner = x - f32(int(x)), y - f32(int(y)), int(y) * cells + int(x)
                for down in range(window):
                    values = blended(flat, corner + down * cells, cells, right, lower)
                    store(spare, down * window, smaller(values * scale, f32(1)))
            else:  # by the edge
                for index in range(window * window):
                    value = between(grid, x + f32(index % window), y + f32(index // window))
                    spare[index] = min(f32(1), value * scale)
            out = maps[face, point].reshape(-1)
            for index in range(len(out)):
                out[index] = spare[index]


@kernel
def project(
    maps: Buffer, means: Buffer, bases: Buffer, views: Buffer, centres: Buffer, vectors: Buffer
) -> None:
    """Eq. 7: each map's weights in its own basis, followed by the maps' centres."""
    points, components, size = bases.shape[1], bases.shape[2], bases.shape[3]
    centred = np.empty(size, f32)
    for face in range(len(maps)):
        flat, view = maps[face].reshape(points, size), views[face]
        for point in range(points):
            mean, basis = means[view, point], bases[view, point]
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
        a, b = placements[face, 0], placements[face, 1]
        shrink = 1 / (a * a + b * b)
        for point in range(maps.shape[1]):
            x = shapes[face, point, 0] - placements[face, 2]
            y = shapes[face, point, 1] - placements[face, 3]
            across = ((a * x + b * y) * shrink - centres[face, point, 0]) / spacing + middle
            down = ((a * y - b * x) * shrink - centres[face, point, 1]) / spacing + middle
            responses[face, point] = between(maps[face, point], f32(across), f32(down))

"""HOG features, and the patch experts' responses to them."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import (
    add_scaled,
    clamp,
    exponential,
    kernel,
    store_lanes,
    zero_lanes,
)
from lineament.backends.layout import (
    CELL,
    CELL_BORDER,
    GAINS,
    LARGEST_LOGIT,
    ORIENTATIONS,
    PATCH_NOISE,
    SQUARES,
    SUMS,
    TILE,
)

f32, u64 = np.float32, np.uint64


@kernel
def corner_cell(centre: float, face_width: float, cells: int, reach: int) -> float:
    """The first of the `reach` cells under a landmark's window and patches, kept in the crop."""
    corner = centre * face_width / CELL + (cells - 1) / 2 - (reach - 2) / 2
    return float(clamp(corner, 0.0, float(cells - reach)))


@kernel
def find_spans(centres: Buffer, face_width: float, cells: int, reach: int, spans: Buffer) -> None:
    """The pixels that the landmarks' windows cover. Nothing else needs computing."""
    for face in range(len(centres)):
        for axis in range(2):
            first, last = cells, 0
            for point in range(centres.shape[1]):
                corner = int(corner_cell(centres[face, point, axis], face_width, cells, reach))
                first, last = min(first, corner), max(last, corner + reach)
            if axis == 0:  # whole vectors along a row
                length = min(cells, -((first - last) // TILE) * TILE)
                first = min(first, cells - length)
                last = first + length
            spans[face, axis] = CELL * first
            spans[face, axis + 2] = CELL * last + CELL_BORDER


@kernel
def hog(crops: Buffer, spans: Buffer, patch: int, features: Buffer) -> None:
    """Split each gradient between its two nearest of 8 directions, pool, and take the root."""
    side = crops.shape[1]
    votes, pooled = np.empty((4, ORIENTATIONS, side), f32), np.empty(side, f32)
    zero, diagonal = f32(0), f32(np.sqrt(2))
    for face in range(len(crops)):
        crop, planes = crops[face], features[face]
        left, top = spans[face, 0], spans[face, 1]
        pixels = spans[face, 2] - left - 2
        first, cells = left // CELL, (pixels - 2) // CELL
        for row in range(spans[face, 3] - top - 2):
            above, below = crop[top + row, left + 1 :], crop[top + row + 2, left + 1 :]
            before, after = crop[top + row + 1, left:], crop[top + row + 1, left + 2 :]
            vote = votes[row & 3]
            for x in range(pixels):
                dx, dy = after[x] - before[x], below[x] - above[x]
                vote[0, x] = max(zero, dx - abs(dy))
                vote[2, x] = max(zero, dy - abs(dx))
                vote[4, x] = max(zero, -dx - abs(dy))
                vote[6, x] = max(zero, -dy - abs(dx))
            for x in range(pixels):
                dx, dy = diagonal * (after[x] - before[x]), diagonal * (below[x] - above[x])
                vote[1, x] = max(zero, min(dx, dy))
                vote[3, x] = max(zero, min(-dx, dy))
                vote[5, x] = max(zero, min(-dx, -dy))
                vote[7, x] = max(zero, min(dx, -dy))
            if row < 3 or row % 2 == 0:
                continue
            y = (top + row - 3) // CELL
            sums, squares = planes[SUMS, y, first:], planes[SQUARES, y, first:]
            for x in range(cells):
                sums[x] = squares[x] = 0
            for way in range(ORIENTATIONS):
                a, b = votes[(row - 3) & 3, way], votes[(row - 2) & 3, way]
                c, d = votes[(row - 1) & 3, way], votes[row & 3, way]
                for x in range(pixels):
                    pooled[x] = a[x] + d[x] + f32(3) * (b[x] + c[x])
                out = planes[way, y, first:]
                for x in range(cells):
                    inner = pooled[2 * x + 1] + pooled[2 * x + 2]
                    energy = (pooled[2 * x] + pooled[2 * x + 3] + f32(3) * inner) * f32(1 / 64)
                    root = np.sqrt(energy)
                    out[x] = root
                    sums[x] += root
                    squares[x] += energy
        rows = (spans[face, 3] - top - CELL_BORDER) // CELL
        _patch_gains(planes, top // CELL, first, rows, cells, patch)


@kernel
def _patch_gains(planes: Buffer, top: int, left: int, rows: int, cells: int, patch: int) -> None:
    """The normalisation P of Eq. 3. Its zero mean is already in the experts' weights."""
    columns, boxes = np.zeros((2, cells + patch), f32), np.empty((2, cells), f32)
    share, flat, side = f32(1 / (ORIENTATIONS * patch * patch)), planes.reshape(-1), planes.shape[1]
    for y in range(top, top + rows - patch + 1):
        for moment in range(2):
            origin = ((SUMS + moment) * side + y) * side + left
            for x in range(0, cells, TILE):
                total = zero_lanes()
                for down in range(patch):
                    total = add_scaled(flat, origin + down * side + x, share, total)
                store_lanes(columns[moment], x, total)
        for moment in range(2):
            for x in range(0, cells, TILE):
                total = zero_lanes()
                for across in range(patch):
                    total = add_scaled(columns[moment], x + across, f32(1), total)
                store_lanes(boxes[moment], x, total)
        gains = planes[GAINS, y, left:]
        for x in range(cells):
            variance = max(f32(0), boxes[1, x] - boxes[0, x] * boxes[0, x])
            gains[x] = f32(1) / np.sqrt(variance + f32(PATCH_NOISE))


@kernel
def _score_tile(planes: Buffer, y: int, x: int, weights: Buffer, scores: Buffer, at: int) -> None:
    """One expert on 8 x 8 patches: a row of them per vector, a vector per accumulator."""
    side, stride = planes.shape[1], scores.shape[1]
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zero_lanes()
    for way in range(ORIENTATIONS):
        for down in range(weights.shape[1]):
            origin = (way * side + y + down) * side + x
            for across in range(weights.shape[2]):
                weight, index = weights[way, down, across], origin + across
                s0 = add_scaled(planes, index, weight, s0)
                s1 = add_scaled(planes, index + side, weight, s1)
                s2 = add_scaled(planes, index + 2 * side, weight, s2)
                s3 = add_scaled(planes, index + 3 * side, weight, s3)
                s4 = add_scaled(planes, index + 4 * side, weight, s4)
                s5 = add_scaled(planes, index + 5 * side, weight, s5)
                s6 = add_scaled(planes, index + 6 * side, weight, s6)
                s7 = add_scaled(planes, index + 7 * side, weight, s7)
    store_lanes(scores, at, s0)
    store_lanes(scores, at + stride, s1)
    store_lanes(scores, at + 2 * stride, s2)
    store_lanes(scores, at + 3 * stride, s3)
    store_lanes(scores, at + 4 * stride, s4)
    store_lanes(scores, at + 5 * stride, s5)
    store_lanes(scores, at + 6 * stride, s6)
    store_lanes(scores, at + 7 * stride, s7)


@kernel
def respond(
    features: Buffer,
    centres: Buffer,
    face_width: float,
    weights: Buffer,
    biases: Buffer,
    views: Buffer,
    maps: Buffer,
) -> None:
    """Eqs. 2 and 3 in a window centred on each landmark, between cells where it lies so."""
    cells, window = features.shape[2], maps.shape[2]
    reach, scores = window + weights.shape[3], np.empty((window + 1, window + 1), f32)
    for face in range(len(maps)):
        planes, view = features[face], views[face]
        for point in range(maps.shape[1]):
            x = corner_cell(centres[face, point, 0], face_width, cells, reach)
            y = corner_cell(centres[face, point, 1], face_width, cells, reach)
            left, top = int(x), int(y)
            for down in range(0, window, TILE):
                for across in range(0, window, TILE):
                    at = down * (window + 1) + across
                    _score_tile(planes, top + down, left + across, weights[view, point], scores, at)
            for down in range(window + 1):
                for across in range(window + 1):
                    scores[down, across] *= planes[GAINS, u64(top + down), u64(left + across)]
            right, lower, bias = f32(x - left), f32(y - top), biases[view, point]
            for down in range(window):
                for across in range(window):
                    above, below = scores[down, across], scores[down + 1, across]
                    above += (scores[down, across + 1] - above) * right
                    below += (scores[down + 1, across + 1] - below) * right
                    maps[face, point, down, across] = above + (below - above) * lower + bias
    flat, limit = maps.reshape(-1), f32(LARGEST_LOGIT)
    for index in range(len(flat)):
        flat[index] = f32(1) / (f32(1) + exponential(clamp(-flat[index], -limit, limit)))


@kernel
def gather_patches(
    features: Buffer, centres: Buffer, face_width: float, patch: int, patches: Buffer
) -> None:
    """The normalised patch on each landmark, as `(faces, 68, 8, patch * patch)`."""
    cells = features.shape[2]
    patches[:] = 0
    for face in range(len(patches)):
        planes = features[face]
        for point in range(patches.shape[1]):
            x = corner_cell(centres[face, point, 0], face_width, cells, patch + 1)
            y = corner_cell(centres[face, point, 1], face_width, cells, patch + 1)
            for corner in range(4):
                left, top = int(x) + corner % 2, int(y) + corner // 2
                share = f32((1 - abs(x - left)) * (1 - abs(y - top))) * planes[GAINS, top, left]
                for way in range(ORIENTATIONS):
                    for down in range(patch):
                        for across in range(patch):
                            value = planes[way, u64(top + down), u64(left + across)]
                            patches[face, point, way, u64(down * patch + across)] += share * value

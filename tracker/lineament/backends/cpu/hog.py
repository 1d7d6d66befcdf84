"""HOG features, and the patch experts' responses to them.

`at` is always an index into an array's flat memory, which is how `lanes` loads and stores.
"""

from typing import Any

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, exponential, inlined, kernel
from lineament.backends.cpu.lanes import (
    bilinear8,
    eight_of,
    joined,
    larger,
    load8,
    load16,
    quotient,
    root,
    smaller,
    store,
    with_last_of,
    zeros8,
    zeros16,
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

_ROOT_OF_TWO = 1.41421356
_STRIP_PIXELS = 16  # one vector
_STRIP_CELLS = 7  # those that lie wholly in a strip
_POOLING_TOTAL = 64  # of the weights 1, 3, 3, 1 along both axes
_USUAL_PATCH = 5

f32 = np.float32
u64 = np.uint64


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
            first = cells
            last = 0
            for point in range(centres.shape[1]):
                corner = int(corner_cell(centres[face, point, axis], face_width, cells, reach))
                first = min(first, corner)
                last = max(last, corner + reach)
            if axis == 0:  # a row is rounded up to whole vectors
                length = (last - first + TILE - 1) // TILE * TILE
                first = min(first, cells - length)
                last = first + length
            spans[face, axis] = CELL * first
            spans[face, axis + 2] = CELL * last + CELL_BORDER


@inlined
def _votes(crop: Buffer, at: int, side: int) -> Any:
    """Sixteen gradients, each split between its two nearest of eight orientations."""
    zero = f32(0)
    diagonal = f32(_ROOT_OF_TWO)
    right = load16(crop, at + 1) - load16(crop, at - 1)
    down = load16(crop, at + side) - load16(crop, at - side)
    left = zero - right
    up = zero - down
    # What both axes have goes to a diagonal, and the rest to the stronger axis.
    both = smaller(larger(right, left), larger(down, up))
    right = larger(right, zero)
    left = larger(left, zero)
    down = larger(down, zero)
    up = larger(up, zero)
    return (
        larger(right - both, zero),
        diagonal * smaller(right, down),
        larger(down - both, zero),
        diagonal * smaller(left, down),
        larger(left - both, zero),
        diagonal * smaller(left, up),
        larger(up - both, zero),
        diagonal * smaller(right, up),
    )


@inlined
def _store_seven(planes: Buffer, at: int, lanes: Any) -> None:
    store(planes, at, with_last_of(lanes, load8(planes, at)))


@kernel
def hog(crops: Buffer, spans: Buffer, patch: int, features: Buffer) -> None:
    """Pool each orientation's votes 1, 3, 3, 1 along both axes, and take the root.

    It goes down strips, two rows of pixels at a time. Those rows are the lower half of one row of
    cells and the upper half of the next.
    """
    side = crops.shape[1]
    cells = features.shape[2]
    three = f32(3)
    upper_halves = np.zeros(ORIENTATIONS * _STRIP_PIXELS, f32)
    for face in range(len(crops)):
        crop = crops[face]
        planes = features[face]
        left = spans[face, 0] // CELL
        top = spans[face, 1] // CELL
        right = (spans[face, 2] - CELL_BORDER) // CELL
        bottom = (spans[face, 3] - CELL_BORDER) // CELL
        for strip in range(left, right, _STRIP_CELLS):
            x = min(strip, right - _STRIP_CELLS)
            for y in range(top - 1, bottom):
                pixel = (CELL * y + 3) * side + CELL * x + 1
                first_row = _votes(crop, pixel, side)
                second_row = _votes(crop, pixel + side, side)
                sums = zeros8()
                squares = zeros8()
                cell = max(y, top) * cells + x  # the first round only fills `upper_halves`
                for orientation in range(ORIENTATIONS):
                    first = first_row[orientation]
                    second = second_row[orientation]
                    at = _STRIP_PIXELS * orientation
                    columns = load16(upper_halves, at) + three * first + second
                    store(upper_halves, at, first + three * second)
                    inner = eight_of(columns, 1, 2) + eight_of(columns, 2, 2)
                    outer = eight_of(columns, 0, 2) + eight_of(columns, 3, 2)
                    energy = (outer + three * inner) * f32(1 / _POOLING_TOTAL)
                    feature = root(energy)
                    _store_seven(planes, orientation * cells * cells + cell, feature)
                    sums = sums + feature
                    squares = squares + energy
                _store_seven(planes, SUMS * cells * cells + cell, sums)
                _store_seven(planes, SQUARES * cells * cells + cell, squares)
        _patch_gains(planes, left, top, right, bottom, patch)


@kernel
def _patch_gains(planes: Buffer, left: int, top: int, right: int, bottom: int, patch: int) -> None:
    """The normalisation P of Eq. 3. Its zero mean is already in the experts' weights."""
    cells = planes.shape[1]
    share = f32(1 / (ORIENTATIONS * patch * patch))
    # A vector of moments is eight cells' sums, then their sums of squares.
    rows = np.empty((cells, 16), f32)
    for x in range(left, right, TILE):
        for y in range(top, bottom):
            moments = zeros16()
            first = (SUMS * cells + y) * cells + x
            for at in range(first, first + patch):
                moments = moments + joined(load8(planes, at), load8(planes, at + cells * cells))
            store(rows, 16 * y, moments * share)
        for y in range(top, bottom - patch + 1):
            moments = zeros16()
            for row in range(y, y + patch):
                moments = moments + load16(rows, 16 * row)
            mean = eight_of(moments, 0, 1)
            variance = larger(eight_of(moments, 8, 1) - mean * mean, f32(0))
            gains = quotient(f32(1), root(variance + f32(PATCH_NOISE)))
            store(planes, (GAINS * cells + y) * cells + x, gains)


@inlined
def _two_rows(planes: Buffer, at: int, cells: int) -> Any:
    """Eight cells of a row, and the eight that lie four rows lower."""
    return joined(load8(planes, at), load8(planes, at + 4 * cells))


@inlined
def _score_tile(
    planes: Buffer, corner: int, weights: Buffer, patch: int, scores: Buffer, at: int
) -> None:
    """One expert on 8 x 8 patches. A vector holds rows n and n + 4; rows slide in registers."""
    cells = planes.shape[1]
    stride = scores.shape[1]
    # Two sets of sums take turns, so that neither waits for its last term.
    sum0 = sum1 = sum2 = sum3 = zeros16()
    other0 = other1 = other2 = other3 = zeros16()
    for orientation in range(ORIENTATIONS):
        for across in range(patch):
            first = orientation * cells * cells + corner + across
            row0 = _two_rows(planes, first, cells)
            row1 = _two_rows(planes, first + cells, cells)
            row2 = _two_rows(planes, first + 2 * cells, cells)
            for down in range(patch):
                row3 = _two_rows(planes, first + (down + 3) * cells, cells)
                weight = weights[orientation, down, across]
                sum0 = sum0 + weight * row0
                sum1 = sum1 + weight * row1
                sum2 = sum2 + weight * row2
                sum3 = sum3 + weight * row3
                row0 = row1
                row1 = row2
                row2 = row3
            sum0, other0 = other0, sum0
            sum1, other1 = other1, sum1
            sum2, other2 = other2, sum2
            sum3, other3 = other3, sum3
    totals = (sum0 + other0, sum1 + other1, sum2 + other2, sum3 + other3)
    for row, total in enumerate(totals):
        scaled = total * _two_rows(planes, (GAINS * cells + row) * cells + corner, cells)
        store(scores, at + row * stride, eight_of(scaled, 0, 1))
        store(scores, at + (row + 4) * stride, eight_of(scaled, 8, 1))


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
    """Eqs. 2 and 3 in a window centred on each landmark.

    Patches are scored at whole cells, and the scores are interpolated to the landmark's place.
    """
    cells = features.shape[2]
    window = maps.shape[2]
    patch = weights.shape[3]
    stride = window + 1
    reach = window + patch
    limit = f32(LARGEST_LOGIT)
    # Both are a little longer than their contents, as a row's last vector runs over its end.
    scores = np.zeros((stride + 1, stride), f32)
    logits = np.empty(maps[0].size + 1, f32)
    for face in range(len(maps)):
        planes = features[face]
        view = views[face]
        for point in range(maps.shape[1]):
            x = corner_cell(centres[face, point, 0], face_width, cells, reach)
            y = corner_cell(centres[face, point, 1], face_width, cells, reach)
            for down in range(0, window, TILE):
                for across in range(0, window, TILE):
                    corner = (int(y) + down) * cells + int(x) + across
                    expert = weights[view, point]
                    at = down * stride + across
                    if patch == _USUAL_PATCH:  # as a constant, it unrolls
                        _score_tile(planes, corner, expert, _USUAL_PATCH, scores, at)
                    else:
                        _score_tile(planes, corner, expert, patch, scores, at)
            part_x = f32(x - int(x))
            part_y = f32(y - int(y))
            bias = biases[view, point]
            for down in range(window):
                for across in range(0, window, TILE):
                    values = bilinear8(scores, down * stride + across, stride, part_x, part_y)
                    store(logits, (point * window + down) * window + across, values + bias)
        flat = maps[face].reshape(-1)
        for index in range(len(flat)):
            flat[index] = f32(1) / (f32(1) + exponential(clamp(-logits[index], -limit, limit)))


@kernel
def gather_patches(
    features: Buffer, centres: Buffer, face_width: float, patch: int, patches: Buffer
) -> None:
    """The normalised patch on each landmark, as `(faces, 68, 8, patch * patch)`.

    It is the bilinear mix of the patches at the four cells around the landmark.
    """
    cells = features.shape[2]
    patches[:] = 0
    for face in range(len(patches)):
        planes = features[face]
        for point in range(patches.shape[1]):
            x = corner_cell(centres[face, point, 0], face_width, cells, patch + 1)
            y = corner_cell(centres[face, point, 1], face_width, cells, patch + 1)
            for corner in range(4):
                left = int(x) + corner % 2
                top = int(y) + corner // 2
                share = f32((1 - abs(x - left)) * (1 - abs(y - top))) * planes[GAINS, top, left]
                for orientation in range(ORIENTATIONS):
                    for down in range(patch):
                        for across in range(patch):
                            value = planes[orientation, u64(top + down), u64(left + across)]
                            cell = u64(down * patch + across)
                            patches[face, point, orientation, cell] += share * value

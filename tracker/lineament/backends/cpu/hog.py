"""HOG features, and the patch experts' responses to them."""

from typing import Any

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, exponential, inlined, kernel
from lineament.backends.cpu.lanes import (
    blended,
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
                length = -((first - last) // TILE) * TILE
                first = min(first, cells - length)
                last = first + length
            spans[face, axis] = CELL * first
            spans[face, axis + 2] = CELL * last + CELL_BORDER


@inlined
def _votes(crop: Buffer, at: int, side: int) -> Any:
    """Sixteen gradients, each split between its two nearest of eight directions."""
    zero, diagonal = f32(0), f32(1.41421356)
    right = load16(crop, at + 1) - load16(crop, at - 1)
    down = load16(crop, at + side) - load16(crop, at - side)
    left, up = zero - right, zero - down
    across, along = larger(right, left), larger(down, up)
    right, left = larger(right, zero), larger(left, zero)
    down, up = larger(down, zero), larger(up, zero)
    both = smaller(across, along)
    return (
        larger(right - both, zero), diagonal * smaller(right, down),
        larger(down - both, zero), diagonal * smaller(left, down),
        larger(left - both, zero), diagonal * smaller(left, up),
        larger(up - both, zero), diagonal * smaller(right, up),
    )  # fmt: skip


@inlined
def _store_seven(planes: Buffer, at: int, lanes: Any) -> None:
    store(planes, at, with_last_of(lanes, load8(planes, at)))


@kernel
def hog(crops: Buffer, spans: Buffer, patch: int, features: Buffer) -> None:
    """Pool each direction's votes 1, 3, 3, 1 along both axes, and take the root.

    It goes down strips of 16 pixels, which make 7 cells.
    """
    side, cells, three = crops.shape[1], features.shape[2], f32(3)
    upper_halves = np.zeros(ORIENTATIONS * 16, f32)
    for face in range(len(crops)):
        crop, planes = crops[face], features[face]
        left, top = spans[face, 0] // CELL, spans[face, 1] // CELL
        right = (spans[face, 2] - CELL_BORDER) // CELL
        bottom = (spans[face, 3] - CELL_BORDER) // CELL
        for strip in range(left, right, 7):
            x = min(strip, right - 7)
            for y in range(top - 1, bottom):
                at = (CELL * y + 3) * side + CELL * x + 1
                first, second = _votes(crop, at, side), _votes(crop, at + side, side)
                sums = squares = zeros8()
                at = max(y, top) * cells + x  # the first round only fills `upper_halves`
                for way in range(ORIENTATIONS):
                    column = load16(upper_halves, 16 * way) + three * first[way] + second[way]
                    store(upper_halves, 16 * way, first[way] + three * second[way])
                    inner = eight_of(column, 1, 2) + eight_of(column, 2, 2)
                    outer = eight_of(column, 0, 2) + eight_of(column, 3, 2)
                    energy = (outer + three * inner) * f32(1 / 64)
                    feature = root(energy)
                    _store_seven(planes, way * cells * cells + at, feature)
                    sums, squares = sums + feature, squares + energy
                _store_seven(planes, SUMS * cells * cells + at, sums)
                _store_seven(planes, SQUARES * cells * cells + at, squares)
        _patch_gains(planes, left, top, right, bottom, patch)


@kernel
def _patch_gains(planes: Buffer, left: int, top: int, right: int, bottom: int, patch: int) -> None:
    """The normalisation P of Eq. 3. Its zero mean is already in the experts' weights."""
    cells, share = planes.shape[1], f32(1 / (ORIENTATIONS * patch * patch))
    rows = np.empty((cells, 16), f32)
    for x in range(left, right, TILE):
        for y in range(top, bottom):
            moments, at = zeros16(), (SUMS * cells + y) * cells + x
            for across in range(at, at + patch):
                moments = moments + joined(
                    load8(planes, across), load8(planes, across + cells * cells)
                )
            store(rows, 16 * y, moments * share)
        for y in range(top, bottom - patch + 1):
            moments = zeros16()
            for down in range(y, y + patch):
                moments = moments + load16(rows, 16 * down)
            mean = eight_of(moments, 0, 1)
            variance = larger(eight_of(moments, 8, 1) - mean * mean, f32(0))
            store(
                planes,
                (GAINS * cells + y) * cells + x,
                quotient(f32(1), root(variance + f32(PATCH_NOISE))),
            )


@inlined
def _two_rows(planes: Buffer, at: int, cells: int) -> Any:
    return joined(load8(planes, at), load8(planes, at + 4 * cells))


@inlined
def _score_tile(
    planes: Buffer, corner: int, weights: Buffer, patch: int, scores: Buffer, at: int
) -> None:
    """One expert on 8 x 8 patches. A vector holds rows n and n + 4; rows slide in registers."""
    cells, stride = planes.shape[1], scores.shape[1]
    s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = zeros16()
    for way in range(ORIENTATIONS):
        for across in range(patch):
            first = way * cells * cells + corner + across
            r0, r1 = _two_rows(planes, first, cells), _two_rows(planes, first + cells, cells)
            r2 = _two_rows(planes, first + 2 * cells, cells)
            for down in range(patch):
                r3 = _two_rows(planes, first + (down + 3) * cells, cells)
                weight = weights[way, down, across]
                s0, s1 = s0 + weight * r0, s1 + weight * r1
                s2, s3 = s2 + weight * r2, s3 + weight * r3
                r0, r1, r2 = r1, r2, r3
            # Two sets of sums take turns, so that neither waits for its last term.
            s0, s1, s2, s3, t0, t1, t2, t3 = t0, t1, t2, t3, s0, s1, s2, s3
    for row, total in enumerate((s0 + t0, s1 + t1, s2 + t2, s3 + t3)):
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
    """Eqs. 2 and 3 in a window centred on each landmark, between cells where it lies so."""
    cells, window, limit = features.shape[2], maps.shape[2], f32(LARGEST_LOGIT)
    patch, stride = weights.shape[3], window + 1
    reach = window + patch
    # Both are a little longer than their contents, as a row's last vector runs over its end.
    scores, logits = np.zeros((stride + 1, stride), f32), np.empty(maps[0].size + 1, f32)
    for face in range(len(maps)):
        planes, view = features[face], views[face]
        for point in range(maps.shape[1]):
            x = corner_cell(centres[face, point, 0], face_width, cells, reach)
            y = corner_cell(centres[face, point, 1], face_width, cells, reach)
            for down in range(0, window, TILE):
                for across in range(0, window, TILE):
                    corner = (int(y) + down) * cells + int(x) + across
                    expert, at = weights[view, point], down * stride + across
                    if patch == 5:  # as a constant, the usual size unrolls
                        _score_tile(planes, corner, expert, 5, scores, at)
                    else:
                        _score_tile(planes, corner, expert, patch, scores, at)
            right, lower, bias = f32(x - int(x)), f32(y - int(y)), biases[view, point]
            for down in range(window):
                for across in range(0, window, TILE):
                    values = blended(scores, down * stride + across, stride, right, lower)
                    store(logits, (point * window + down) * window + across, values + bias)
        flat = maps[face].reshape(-1)
        for index in range(len(flat)):
            flat[index] = f32(1) / (f32(1) + exponential(clamp(-logits[index], -limit, limit)))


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

"""HOG features, and the patch experts' responses to them."""

from functools import cache
from typing import Any

import cupy
from cupy import float32 as f32
from cupy import int32 as i32
from cupyx import jit

from lineament.arrays import Buffer
from lineament.backends.cuda.kernels.arithmetic import bilinear, clamp, odds_of
from lineament.backends.cuda.kernels.threads import (
    THREADS,
    UNROLL,
    Launch,
    block_index,
    divide_up,
    face_index,
    load_or_zero,
    thread_index,
)
from lineament.backends.layout import CELL, CELL_BORDER, ORIENTATIONS, PATCH_NOISE, PLANES, TILE

_POOL = 4
"""A cell pools a square of pixels of this side."""
_TILE_SIDE = CELL * (TILE - 1) + _POOL
"""The side of the square of pixels that a tile of cells pools."""
_TILE_PIXELS = _TILE_SIDE**2
_DIAGONAL = 2**0.5


def hog(crops: Buffer, spans: Buffer, patch: int, features: Buffer) -> Launch:
    """One block to a tile of cells. It fills only the orientations: `respond` sums them itself."""
    faces, _, cells, _ = features.shape
    tiles = cells // TILE
    return Launch(
        kernel=_hog_kernel(),
        blocks=tiles * tiles,
        faces=faces,
        arguments=(crops, i32(tiles), features),
    )


@jit.rawkernel(device=True)
def _vote(crops: Buffer, at: int, side: int, votes: Buffer, pixel: int) -> None:
    """Split one pixel's gradient between the two nearest of eight directions."""
    gradient_x = crops[at + 1] - crops[at - 1]
    gradient_y = crops[at + side] - crops[at - side]
    right = cupy.fmax(gradient_x, f32(0))
    left = cupy.fmax(-gradient_x, f32(0))
    down = cupy.fmax(gradient_y, f32(0))
    up = cupy.fmax(-gradient_y, f32(0))
    diagonal_part = cupy.fmin(right + left, down + up)
    votes[0 * _TILE_PIXELS + pixel] = cupy.fmax(right - diagonal_part, f32(0))
    votes[1 * _TILE_PIXELS + pixel] = _DIAGONAL * cupy.fmin(right, down)
    votes[2 * _TILE_PIXELS + pixel] = cupy.fmax(down - diagonal_part, f32(0))
    votes[3 * _TILE_PIXELS + pixel] = _DIAGONAL * cupy.fmin(left, down)
    votes[4 * _TILE_PIXELS + pixel] = cupy.fmax(left - diagonal_part, f32(0))
    votes[5 * _TILE_PIXELS + pixel] = _DIAGONAL * cupy.fmin(left, up)
    votes[6 * _TILE_PIXELS + pixel] = cupy.fmax(up - diagonal_part, f32(0))
    votes[7 * _TILE_PIXELS + pixel] = _DIAGONAL * cupy.fmin(right, up)


@jit.rawkernel(device=True)
def _pool_row(votes: Buffer, at: int) -> float:
    return votes[at] + votes[at + 3] + f32(3) * (votes[at + 1] + votes[at + 2])


@jit.rawkernel(device=True)
def _pool(votes: Buffer, at: int) -> float:
    """The mean of a square of votes, weighted 1, 3, 3, 1 along both axes."""
    outer = _pool_row(votes, at) + _pool_row(votes, at + 3 * _TILE_SIDE)
    inner = _pool_row(votes, at + _TILE_SIDE) + _pool_row(votes, at + 2 * _TILE_SIDE)
    return (outer + f32(3) * inner) * f32(1 / 64)


@cache
def _hog_kernel() -> Any:
    @jit.rawkernel()
    def hog(crops: Buffer, tiles: int, features: Buffer) -> None:
        votes = jit.shared_memory(f32, ORIENTATIONS * _TILE_PIXELS, alignment=16)
        face = face_index()
        thread = thread_index()
        cells = tiles * TILE
        side = CELL * cells + CELL_BORDER
        top = block_index() // tiles * TILE
        left = block_index() % tiles * TILE

        for first in jit.range(0, _TILE_PIXELS, THREADS, unroll=True):
            pixel = first + thread
            if pixel < _TILE_PIXELS:
                row = CELL * top + 1 + pixel // _TILE_SIDE
                column = CELL * left + 1 + pixel % _TILE_SIDE
                _vote(crops, (face * side + row) * side + column, side, votes, pixel)
        jit.syncthreads()

        y = thread // TILE % TILE
        x = thread % TILE
        for first in jit.range(0, ORIENTATIONS, THREADS // TILE**2, unroll=True):
            orientation = first + thread // TILE**2
            energy = _pool(votes, orientation * _TILE_PIXELS + CELL * (y * _TILE_SIDE + x))
            plane = face * PLANES + orientation
            features[(plane * cells + top + y) * cells + left + x] = cupy.sqrt(energy)

    return hog


def respond(
    features: Buffer,
    centres: Buffer,
    face_width: float,
    weights: Buffer,
    biases: Buffer,
    views: Buffer,
    maps: Buffer,
) -> Launch:
    """One block to a landmark. It holds the expert, and the cells under it, in shared memory."""
    faces, points, window, _ = maps.shape
    cells = i32(features.shape[2])
    return Launch(
        kernel=_respond_kernel(points=points, window=window, patch=weights.shape[3]),
        blocks=points,
        faces=faces,
        arguments=(features, cells, centres, f32(face_width), weights, biases, views, maps),
    )


@jit.rawkernel(device=True)
def _corner_cell(centre: float, face_width: float, cells: int, reach: int) -> float:
    corner = centre * face_width * f32(1 / CELL) + f32(cells - reach + 1) * f32(0.5)
    return clamp(corner, f32(0), f32(cells - reach))


@cache
def _respond_kernel(points: int, window: int, patch: int) -> Any:
    """The largest window and patch that a model may have take 41 KiB of the 48 that are shared."""
    reach = window + patch
    cell_count = ORIENTATIONS * reach**2
    weight_count = ORIENTATIONS * patch**2
    # A map lies between cells, so it is blended from a square of scores that is one wider.
    score_side = window + 1
    score_count = score_side**2
    # Where there are more threads than scores, teams share out the orientations.
    teams = THREADS // score_count
    orientations_per_team = ORIENTATIONS // teams

    @jit.rawkernel()
    def respond(
        features: Buffer,
        cells: int,
        centres: Buffer,
        face_width: float,
        weights: Buffer,
        biases: Buffer,
        views: Buffer,
        maps: Buffer,
    ) -> None:
        nearby = jit.shared_memory(f32, divide_up(cell_count, THREADS) * THREADS)
        expert = jit.shared_memory(f32, divide_up(weight_count, THREADS) * THREADS)
        team_products = jit.shared_memory(f32, THREADS)
        team_sums = jit.shared_memory(f32, THREADS)
        team_squares = jit.shared_memory(f32, THREADS)
        scores = jit.shared_memory(f32, score_count)
        face = face_index()
        thread = thread_index()
        landmark = face * points + block_index()
        expert_number = views[face] * points + block_index()
        x = _corner_cell(centres[2 * landmark], face_width, cells, reach)
        y = _corner_cell(centres[2 * landmark + 1], face_width, cells, reach)
        bias = biases[expert_number]

        # Fetch the cells and the expert.
        for first in jit.range(0, cell_count, THREADS, unroll=UNROLL):
            index = first + thread
            plane = face * PLANES + index // reach**2
            row = i32(y) + index // reach % reach
            at = (plane * cells + row) * cells + i32(x) + index % reach
            nearby[index] = load_or_zero(features, at, index < cell_count)
        for first in jit.range(0, weight_count, THREADS, unroll=UNROLL):
            index = first + thread
            at = expert_number * weight_count + index
            expert[index] = load_or_zero(weights, at, index < weight_count)
        jit.syncthreads()

        # Each thread takes its team's orientations of one patch.
        corner = thread % score_count // score_side * reach + thread % score_side
        product = f32(0)
        total = f32(0)
        squares = f32(0)
        for turn in range(orientations_per_team):
            orientation = thread // score_count * orientations_per_team + turn
            for down in range(patch):
                for across in jit.range(patch, unroll=True):
                    value = nearby[(orientation * reach + down) * reach + across + corner]
                    product += value * expert[(orientation * patch + down) * patch + across]
                    total += value
                    squares += value * value
        team_products[thread] = product
        team_sums[thread] = total
        team_squares[thread] = squares
        jit.syncthreads()

        # Eq. 3. The first team gathers the others' sums, and normalises.
        if thread < score_count:
            for other in jit.range(score_count, THREADS, score_count, unroll=True):
                product += team_products[other + thread]
                total += team_sums[other + thread]
                squares += team_squares[other + thread]
            mean = total * f32(1 / weight_count)
            variance = cupy.fmax(squares * f32(1 / weight_count) - mean * mean, f32(0))
            scores[thread] = product / cupy.sqrt(variance + f32(PATCH_NOISE))
        jit.syncthreads()

        # Eq. 2.
        if thread < window**2:
            at = thread // window * score_side + thread % window
            score = bilinear(scores, at, score_side, x - cupy.floor(x), y - cupy.floor(y))
            maps[landmark * window**2 + thread] = f32(1) / (f32(1) + odds_of(-(score + bias)))

    return respond

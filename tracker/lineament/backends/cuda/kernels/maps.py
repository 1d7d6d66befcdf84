"""Reading response maps: their peaks, their low-rank weights, their value at a point."""

from functools import cache
from typing import Any

import cupy
from cupy import float32 as f32
from cupy import int32 as i32
from cupyx import jit

from lineament.arrays import Buffer
from lineament.backends.cuda.kernels.arithmetic import bilinear, odds_of, to_face_units
from lineament.backends.cuda.kernels.threads import (
    THREADS,
    UNROLL,
    WARP,
    WARPS,
    Launch,
    block_index,
    block_sum,
    divide_up,
    face_index,
    load_or_zero,
    thread_index,
    warp_sum,
)


@jit.rawkernel(device=True)
def _between(grids: Buffer, grid: int, side: int, x: float, y: float) -> float:
    """The bilinear value of one of many square grids, or 0 outside it."""
    last = f32(side - 1)
    value = f32(0)
    if x >= 0 and x < last and y >= 0 and y < last:
        corner = (grid * side + i32(y)) * side + i32(x)
        value = bilinear(grids, corner, side, x - cupy.floor(x), y - cupy.floor(y))
    return value


def locate(logits: Buffer, spacing: float, gain: float, centres: Buffer, maps: Buffer) -> Launch:
    """One block to a landmark."""
    faces, points, window, _ = maps.shape
    return Launch(
        kernel=_locate_kernel(points=points, cells=logits.shape[2], window=window),
        blocks=points,
        faces=faces,
        arguments=(logits, f32(spacing), f32(gain), centres, maps),
    )


@cache
def _locate_kernel(points: int, cells: int, window: int) -> Any:
    @jit.rawkernel()
    def locate(logits: Buffer, spacing: float, gain: float, centres: Buffer, maps: Buffer) -> None:
        landmark = face_index() * points + block_index()
        thread = thread_index()

        total = f32(0)
        moment_x = f32(0)
        moment_y = f32(0)
        for first in jit.range(0, cells**2, THREADS, unroll=UNROLL):
            cell = first + thread
            if cell < cells**2:
                odds = odds_of(logits[landmark * cells**2 + cell])
                logits[landmark * cells**2 + cell] = odds
                total += odds
                moment_x += odds * f32(cell % cells)
                moment_y += odds * f32(cell // cells)
        total = block_sum(total)
        x = block_sum(moment_x) / total
        y = block_sum(moment_y) / total

        if thread == 0:
            centres[2 * landmark] = (x - f32((cells - 1) / 2)) * spacing
            centres[2 * landmark + 1] = (y - f32((cells - 1) / 2)) * spacing
        scale = gain / (f32(1) + total)
        for cell in range(thread, window**2, THREADS):
            across = f32(cell % window - window // 2)
            down = f32(cell // window - window // 2)
            odds = _between(logits, landmark, cells, x + across, y + down)
            maps[landmark * window**2 + cell] = cupy.fmin(odds * scale, f32(1))

    return locate


def project(
    maps: Buffer, means: Buffer, bases: Buffer, views: Buffer, centres: Buffer, vectors: Buffer
) -> Launch:
    """One warp to a weight, so that neighbouring threads read neighbouring cells."""
    _, points, components, size = bases.shape
    return Launch(
        kernel=_project_kernel(points=points, size=size),
        blocks=divide_up(points * components, WARPS),
        faces=len(maps),
        arguments=(maps, means, bases, i32(components), views, centres, vectors),
    )


@cache
def _project_kernel(points: int, size: int) -> Any:
    @jit.rawkernel()
    def project(
        maps: Buffer,
        means: Buffer,
        bases: Buffer,
        components: int,
        views: Buffer,
        centres: Buffer,
        vectors: Buffer,
    ) -> None:
        face = face_index()
        thread = thread_index()
        view = views[face]
        weight_count = points * components
        weight = block_index() * WARPS + thread // WARP
        # Spare warps repeat the last weight, since every thread must reach `warp_sum`.
        row = min(weight, weight_count - 1)
        point = row // components

        total = f32(0)
        for first in jit.range(0, size, WARP, unroll=UNROLL):
            cell = first + thread % WARP
            value = load_or_zero(maps, (face * points + point) * size + cell, cell < size)
            mean = load_or_zero(means, (view * points + point) * size + cell, cell < size)
            basis = load_or_zero(bases, (view * weight_count + row) * size + cell, cell < size)
            total += basis * (value - mean)
        total = warp_sum(total)

        vector = face * (weight_count + 2 * points)
        if thread % WARP == 0 and weight < weight_count:
            vectors[vector + weight] = total
        if block_index() == 0 and thread < 2 * points:
            vectors[vector + weight_count + thread] = centres[face * 2 * points + thread]

    return project


def read_responses(
    maps: Buffer,
    centres: Buffer,
    spacing: float,
    placements: Buffer,
    shapes: Buffer,
    responses: Buffer,
) -> Launch:
    """One thread to a landmark."""
    faces, points, window, _ = maps.shape
    return Launch(
        kernel=_read_responses_kernel(points=points),
        blocks=1,
        faces=faces,
        arguments=(maps, i32(window), centres, f32(1 / spacing), placements, shapes, responses),
    )


@cache
def _read_responses_kernel(points: int) -> Any:
    @jit.rawkernel()
    def read_responses(
        maps: Buffer,
        window: int,
        centres: Buffer,
        cells_per_width: float,
        placements: Buffer,
        shapes: Buffer,
        responses: Buffer,
    ) -> None:
        if thread_index() >= points:
            return
        face = face_index()
        landmark = face * points + thread_index()
        x = shapes[2 * landmark] - placements[4 * face + 2]
        y = shapes[2 * landmark + 1] - placements[4 * face + 3]
        x, y = to_face_units(x, y, placements[4 * face], placements[4 * face + 1])
        middle = f32(window // 2)
        x = (x - centres[2 * landmark]) * cells_per_width + middle
        y = (y - centres[2 * landmark + 1]) * cells_per_width + middle
        responses[landmark] = _between(maps, landmark, window, x, y)

    return read_responses

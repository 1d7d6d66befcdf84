"""From a region to an upright crop."""

from functools import cache
from typing import Any

import cupy
from cupy import float32 as f32
from cupy import int32 as i32
from cupyx import jit

from lineament.arrays import Buffer
from lineament.backends.cuda.kernels.arithmetic import bilinear, clamp, to_face_units
from lineament.backends.cuda.kernels.threads import (
    THREADS,
    UNROLL,
    WARP,
    Launch,
    block_index,
    block_sum,
    divide_up,
    face_index,
    load_or_zero,
    thread_index,
    warp_sum,
)
from lineament.backends.layout import (
    CROP_NOISE,
    LARGEST_STRIDE,
    LEVEL_LEFT,
    LEVEL_TOP,
    LEVELS,
    PYRAMID_ROWS,
    REGION,
)


def place(shapes: Buffer, placer: Buffer, placements: Buffer, centres: Buffer) -> Launch:
    """One block to a face. Each of its first four warps sums one number of the placement."""
    return Launch(
        kernel=_place_kernel(points=shapes.shape[1]),
        blocks=1,
        faces=len(shapes),
        arguments=(shapes, placer, placements, centres),
    )


@cache
def _place_kernel(points: int) -> Any:
    size = 2 * points

    @jit.rawkernel()
    def place(shapes: Buffer, placer: Buffer, placements: Buffer, centres: Buffer) -> None:
        placement = jit.shared_memory(f32, 4)
        face = face_index()
        thread = thread_index()
        row = thread // WARP
        lane = thread % WARP

        total = f32(0)
        for first in jit.range(0, size, WARP, unroll=True):
            index = first + lane
            weight = load_or_zero(placer, row * size + index, row < 4 and index < size)
            total += weight * load_or_zero(shapes, face * size + index, index < size)
        total = warp_sum(total)
        if row < 4 and lane == 0:
            placement[row] = total
            placements[4 * face + row] = total
        jit.syncthreads()

        if thread < points:
            at = face * size + 2 * thread
            x = shapes[at] - placement[2]
            y = shapes[at + 1] - placement[3]
            centres[at], centres[at + 1] = to_face_units(x, y, placement[0], placement[1])

    return place


def warp(
    pyramids: Buffer,
    regions: Buffer,
    placements: Buffer,
    face_width: float,
    spans: Buffer,
    crops: Buffer,
) -> Launch:
    """One thread to a pixel. It fills the whole crop, whatever the spans."""
    faces, side, _ = crops.shape
    return Launch(
        kernel=_warp_kernel(),
        blocks=divide_up(side * side, THREADS),
        faces=faces,
        arguments=(pyramids, regions, placements, f32(1 / face_width), i32(side), crops),
    )


@cache
def _warp_kernel() -> Any:
    halves_start = LEVEL_TOP[1] * REGION + LEVEL_LEFT[1]
    quarters_start = LEVEL_TOP[2] * REGION + LEVEL_LEFT[2]

    @jit.rawkernel()
    def warp(
        pyramids: Buffer,
        regions: Buffer,
        placements: Buffer,
        widths_per_pixel: float,
        side: int,
        crops: Buffer,
    ) -> None:
        face = face_index()
        pixel = block_index() * THREADS + thread_index()
        if pixel >= side * side:
            return
        a = placements[4 * face] * widths_per_pixel
        b = placements[4 * face + 1] * widths_per_pixel
        centre_x = placements[4 * face + 2] - f32(regions[5 * face]) + f32(0.5)
        centre_y = placements[4 * face + 3] - f32(regions[5 * face + 1]) + f32(0.5)

        step = f32(regions[5 * face + 2])
        level = i32(0)
        for _ in jit.range(LEVELS - 1, unroll=True):
            if a * a + b * b >= (LARGEST_STRIDE * step) * (LARGEST_STRIDE * step):
                step *= f32(2)
                level += 1
        last_x = f32((regions[5 * face + 3] >> level) - 1)
        last_y = f32((regions[5 * face + 4] >> level) - 1)
        level_start = quarters_start if level == 2 else i32(halves_start) * level

        middle = f32(side - 1) * f32(0.5)
        across = f32(pixel % side) - middle
        down = f32(pixel // side) - middle
        shrink = f32(1) / step
        x = (centre_x + a * across - b * down) * shrink - f32(0.5)
        y = (centre_y + b * across + a * down) * shrink - f32(0.5)
        x = clamp(x, f32(0), cupy.fmax(last_x - f32(0.001), f32(0)))
        y = clamp(y, f32(0), cupy.fmax(last_y - f32(0.001), f32(0)))

        corner = face * (PYRAMID_ROWS * REGION) + level_start + i32(y) * REGION + i32(x)
        value = bilinear(pyramids, corner, REGION, x - cupy.floor(x), y - cupy.floor(y))
        crops[face * side * side + pixel] = value if last_x >= 1 and last_y >= 1 else f32(0)

    return warp


def standardise(crops: Buffer) -> Launch:
    """One block to a crop."""
    faces, side, _ = crops.shape
    return Launch(
        kernel=_standardise_kernel(size=side * side), blocks=1, faces=faces, arguments=(crops,)
    )


@cache
def _standardise_kernel(size: int) -> Any:
    @jit.rawkernel()
    def standardise(crops: Buffer) -> None:
        thread = thread_index()
        start = face_index() * size + thread

        total = f32(0)
        for offset in jit.range(0, size, THREADS, unroll=UNROLL):
            if offset + thread < size:
                total += crops[start + offset]
        mean = block_sum(total) * f32(1 / size)

        squares = f32(0)
        for offset in jit.range(0, size, THREADS, unroll=UNROLL):
            if offset + thread < size:
                deviation = crops[start + offset] - mean
                squares += deviation * deviation
        variance = block_sum(squares) * f32(1 / size)

        gain = f32(1) / cupy.sqrt(variance + f32(CROP_NOISE))
        for offset in jit.range(0, size, THREADS, unroll=UNROLL):
            if offset + thread < size:
                crops[start + offset] = (crops[start + offset] - mean) * gain

    return standardise

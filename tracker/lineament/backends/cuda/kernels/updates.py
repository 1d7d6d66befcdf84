"""From the maps' weights to a new shape."""

from functools import cache
from typing import Any

import cupy
from cupy import float32 as f32
from cupy import int32 as i32
from cupyx import jit

from lineament.arrays import Buffer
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
)
from lineament.backends.layout import PITCH, RIGID, ROLL, SCALE, YAW, X, Y


def regress(vectors: Buffer, weights: Buffer, biases: Buffer, views: Buffer, out: Buffer) -> Launch:
    """One block to a row of weights."""
    faces, vector_size = vectors.shape
    _, rows, inputs = weights.shape
    return Launch(
        kernel=_regress_kernel(inputs=inputs),
        blocks=rows,
        faces=faces,
        arguments=(vectors, i32(vector_size), weights, i32(rows), biases, views, out),
    )


@cache
def _regress_kernel(inputs: int) -> Any:
    @jit.rawkernel()
    def regress(
        vectors: Buffer,
        vector_size: int,
        weights: Buffer,
        rows: int,
        biases: Buffer,
        views: Buffer,
        out: Buffer,
    ) -> None:
        face = face_index()
        thread = thread_index()
        row = views[face] * rows + block_index()
        bias = biases[row]
        total = f32(0)
        for first in jit.range(0, inputs, THREADS, unroll=UNROLL):
            index = first + thread
            weight = load_or_zero(weights, row * inputs + index, index < inputs)
            total += weight * load_or_zero(vectors, face * vector_size + index, index < inputs)
        total = block_sum(total)
        if thread == 0:
            out[face * rows + block_index()] = bias + total

    return regress


def draw_shapes(
    amounts: Buffer, mean: Buffer, modes: Buffer, placements: Buffer, shapes: Buffer
) -> Launch:
    """One block to 32 coordinates. Its warps share out the modes."""
    mode_count, points, _ = modes.shape
    return Launch(
        kernel=_draw_shapes_kernel(points=points, mode_count=mode_count),
        blocks=divide_up(2 * points, WARP),
        faces=len(shapes),
        arguments=(amounts, mean, modes, placements, shapes),
    )


@cache
def _draw_shapes_kernel(points: int, mode_count: int) -> Any:
    size = 2 * points

    @jit.rawkernel()
    def draw_shapes(
        amounts: Buffer, mean: Buffer, modes: Buffer, placements: Buffer, shapes: Buffer
    ) -> None:
        partial_sums = jit.shared_memory(f32, THREADS)
        face = face_index()
        thread = thread_index()
        # Spare threads repeat the last coordinate, since every thread must reach the barrier.
        coordinate = min(block_index() * WARP + thread % WARP, size - 1)

        total = f32(0)
        for first in jit.range(0, mode_count, WARPS, unroll=UNROLL):
            mode = first + thread // WARP
            amount = load_or_zero(amounts, face * mode_count + mode, mode < mode_count)
            total += amount * load_or_zero(modes, mode * size + coordinate, mode < mode_count)
        partial_sums[thread] = total
        jit.syncthreads()

        point = block_index() * (WARP // 2) + thread
        if thread < WARP // 2 and point < points:
            x = mean[2 * point]
            y = mean[2 * point + 1]
            for first in jit.range(0, THREADS, WARP, unroll=True):
                x += partial_sums[first + 2 * thread]
                y += partial_sums[first + 2 * thread + 1]
            a = placements[4 * face]
            b = placements[4 * face + 1]
            centre_x = placements[4 * face + 2]
            centre_y = placements[4 * face + 3]
            shapes[face * size + 2 * point] = a * x - b * y + centre_x
            shapes[face * size + 2 * point + 1] = b * x + a * y + centre_y

    return draw_shapes


def advance(
    changes: Buffer, placements: Buffer, view_edges: Buffer, params: Buffer, views: Buffer
) -> Launch:
    """One thread to a parameter."""
    faces, size = params.shape
    return Launch(
        kernel=_advance_kernel(size=size, view_count=len(view_edges)),
        blocks=divide_up(size, THREADS),
        faces=faces,
        arguments=(changes, placements, view_edges, params, views),
    )


@cache
def _advance_kernel(size: int, view_count: int) -> Any:
    @jit.rawkernel()
    def advance(
        changes: Buffer, placements: Buffer, view_edges: Buffer, params: Buffer, views: Buffer
    ) -> None:
        face = face_index()
        index = block_index() * THREADS + thread_index()
        if index >= size:
            return
        value = params[face * size + index]
        change = changes[face * size + index]
        a = placements[4 * face]
        b = placements[4 * face + 1]
        shift_x = changes[face * size + X]
        shift_y = changes[face * size + Y]
        if index == SCALE:
            change *= value
        elif index == X:
            change = a * shift_x - b * shift_y
        elif index == Y:
            change = b * shift_x + a * shift_y
        value += change
        params[face * size + index] = value

        if index == YAW:
            view = i32(0)
            for edge in range(view_count - 1):
                view += i32(value > view_edges[edge])
            views[face] = view

    return advance


def pose_shapes(params: Buffer, mean: Buffer, modes: Buffer, shapes: Buffer) -> Launch:
    """One thread to a landmark."""
    mode_count, points, _ = modes.shape
    return Launch(
        kernel=_pose_shapes_kernel(points=points, mode_count=mode_count),
        blocks=1,
        faces=len(shapes),
        arguments=(params, mean, modes, shapes),
    )


@jit.rawkernel(device=True)
def _turned(x: float, y: float, angle: float) -> tuple[float, float]:
    sine = cupy.sin(angle)
    cosine = cupy.cos(angle)
    return cosine * x - sine * y, sine * x + cosine * y


@cache
def _pose_shapes_kernel(points: int, mode_count: int) -> Any:
    @jit.rawkernel()
    def pose_shapes(params: Buffer, mean: Buffer, modes: Buffer, shapes: Buffer) -> None:
        face = face_index()
        point = thread_index()
        if point >= points:
            return
        start = face * (RIGID + mode_count)
        x = mean[3 * point]
        y = mean[3 * point + 1]
        z = mean[3 * point + 2]
        for mode in jit.range(mode_count, unroll=UNROLL):
            amount = params[start + RIGID + mode]
            at = 3 * (mode * points + point)
            x += amount * modes[at]
            y += amount * modes[at + 1]
            z += amount * modes[at + 2]
        z, x = _turned(z, x, params[start + YAW])
        y, z = _turned(y, z, params[start + PITCH])
        x, y = _turned(x, y, params[start + ROLL])
        x = params[start + SCALE] * x + params[start + X]
        y = params[start + SCALE] * y + params[start + Y]
        shapes[2 * (face * points + point)] = x
        shapes[2 * (face * points + point) + 1] = y

    return pose_shapes

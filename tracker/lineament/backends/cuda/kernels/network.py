"""A network's layers.

Between layers, an image is `(faces, pixels, channels)`, so that threads with neighbouring channels
read and write neighbouring memory. The last layer writes `(faces, channels, pixels)`, as the CPU's
network does. A network in int8 holds its whole numbers in floats, where their sums are exact.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import cupy
import numpy as np
from cupy import float32 as f32
from cupyx import jit

from lineament.arrays import Buffer, Floats
from lineament.backends.cuda.kernels.arithmetic import clamp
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
from lineament.backends.layers import Wiring
from lineament.backends.quantisation import LEVELS, WholeLayer

_LANES = 16
"""How many output channels a block computes."""
_PIXELS = 4
"""How many output pixels a thread computes, so that each weight that it loads serves as many."""
_TERMS_PER_THREAD = 24
"""A longer sum is split between threads. Fewer terms cut the wait, and more cut the total work."""

# An int8 layer's `biases` go on with each channel's steps of the sum's grid per unit, then these.
_SOURCE_STEP = 0
_SOURCE_ZERO = 1
_SUM_ZERO = 2
_SUM_TO_OUTPUT = 3
_ADDED_TO_OUTPUT = 4
_OUTPUT_ZERO = 5
_OUTPUT_STEP = 6
_GRID_NUMBERS = 7


@dataclass(frozen=True, kw_only=True)
class Convolution:
    """All that a layer's kernel is compiled for. Layers that are alike in it share a kernel."""

    inputs: int
    """How many channels each output reads: all of the source's, or 1 if `depthwise`."""
    channels: int
    side: int
    kernel: int
    stride: int
    padding: int
    depthwise: bool
    enlarge: int
    relu: bool
    is_last: bool
    is_whole: bool
    """It works in int8."""
    reads_crop: bool

    @staticmethod
    def of(wire: Wiring, is_last: bool, is_whole: bool) -> "Convolution":
        return Convolution(
            inputs=wire.weight_shape[1],
            channels=wire.layer.channels,
            side=wire.side,
            kernel=wire.layer.kernel,
            stride=wire.layer.stride,
            padding=wire.padding,
            depthwise=wire.layer.depthwise,
            enlarge=wire.enlarge,
            relu=wire.layer.relu,
            is_last=is_last,
            is_whole=is_whole,
            reads_crop=wire.source == 0,
        )

    @property
    def pixels(self) -> int:
        return self.side**2

    @property
    def terms(self) -> int:
        """The length of each output's sum."""
        return self.kernel**2 * self.inputs

    def arrange(self, weights: Floats) -> Floats:
        """`(channels, inputs, kernel, kernel)` weights, in the order that the kernel reads them."""
        by_term = weights.transpose(2, 3, 1, 0).reshape(self.terms, self.channels)
        if self.depthwise:
            return by_term
        tiling = _Tiling.of(self)
        padded = np.zeros((tiling.padded_terms, tiling.channel_groups * _LANES), np.float32)
        padded[: self.terms, : self.channels] = by_term
        return padded.reshape(len(padded), -1, _LANES).transpose(1, 0, 2)


@dataclass(frozen=True, kw_only=True)
class _Tiling:
    """How a block's threads share out a layer that is not depthwise.

    A team of `slices` x 16 threads computes 4 pixels of 16 channels. Each slice takes every
    `slices`th term of the sums. The terms pass through shared memory in `rounds`, and in each
    round a thread takes `steps` of them.
    """

    slices: int
    rounds: int
    steps: int
    channel_groups: int

    @staticmethod
    def of(layer: Convolution) -> "_Tiling":
        slices = 1
        while slices * _TERMS_PER_THREAD < layer.terms and slices * _LANES < THREADS:
            slices *= 2
        rounds = divide_up(layer.terms, slices * UNROLL)
        return _Tiling(
            slices=slices,
            rounds=rounds,
            steps=divide_up(layer.terms, slices * rounds),
            channel_groups=divide_up(layer.channels, _LANES),
        )

    @property
    def team_size(self) -> int:
        return self.slices * _LANES

    @property
    def teams(self) -> int:
        return THREADS // self.team_size

    @property
    def terms_per_round(self) -> int:
        return self.slices * self.steps

    @property
    def padded_terms(self) -> int:
        return self.rounds * self.terms_per_round


def whole_biases(layer: WholeLayer) -> Floats:
    """What the kernel of an int8 layer takes as its `biases`."""
    grids = np.empty(_GRID_NUMBERS, np.float32)
    grids[_SOURCE_STEP] = layer.source.step
    grids[_SOURCE_ZERO] = layer.source.zero
    grids[_SUM_ZERO] = layer.sum.zero
    grids[_SUM_TO_OUTPUT] = layer.sum.step / layer.output.step
    grids[_ADDED_TO_OUTPUT] = layer.added.step / layer.output.step
    grids[_OUTPUT_ZERO] = layer.output.zero
    grids[_OUTPUT_STEP] = layer.output.step
    multipliers = layer.source.step * layer.weight_steps / layer.sum.step
    return np.concatenate([layer.biases, multipliers, grids], dtype=np.float32)


def convolve(
    layer: Convolution, source: Buffer, weights: Buffer, biases: Buffer, added: Buffer, out: Buffer
) -> Launch:
    """`weights` come from `layer.arrange`. `added` is read only if the layer adds one."""
    if layer.depthwise:
        kernel = _depthwise_kernel(layer)
        blocks = divide_up(layer.pixels * layer.channels, THREADS)
    else:
        kernel = _dense_kernel(layer)
        tiling = _Tiling.of(layer)
        blocks = divide_up(layer.pixels, tiling.teams * _PIXELS) * tiling.channel_groups
    return Launch(
        kernel=kernel,
        blocks=blocks,
        faces=len(out),
        arguments=(source, weights, biases, added, out),
    )


@jit.rawkernel(device=True)
def _onto_grid(steps: float, zero: float) -> float:
    """The nearest whole number that a byte with this zero holds."""
    return clamp(cupy.rint(steps), -zero, f32(LEVELS) - zero)


def _reader(layer: Convolution) -> Any:
    """The device function that reads the source under one tap of an output pixel."""
    source_side = layer.side * layer.stride
    source_channels = layer.channels if layer.depthwise else layer.inputs
    grids = 2 * layer.channels

    @jit.rawkernel(device=True)
    def read(source: Buffer, biases: Buffer, pixel: int, tap: int, channel: int) -> float:
        y = pixel // layer.side * layer.stride + tap // layer.kernel - layer.padding
        x = pixel % layer.side * layer.stride + tap % layer.kernel - layer.padding
        inside = (y >= 0) & (y < source_side) & (x >= 0) & (x < source_side)
        at = ((face_index() * source_side + y) * source_side + x) * source_channels + channel
        value = load_or_zero(source, at, inside)
        if layer.is_whole and layer.reads_crop:
            value = _onto_grid(value / biases[grids + _SOURCE_STEP], biases[grids + _SOURCE_ZERO])
        return value

    return read


def _finisher(layer: Convolution) -> Any:
    """The device function that takes an output's sum through the addition and the ReLU to `out`."""
    added_side = layer.side // max(layer.enlarge, 1)
    grids = 2 * layer.channels

    @jit.rawkernel(device=True)
    def finish(
        total: float, biases: Buffer, added: Buffer, pixel: int, channel: int, out: Buffer
    ) -> None:
        face = face_index()
        if layer.is_whole:
            total = _onto_grid(total * biases[layer.channels + channel], biases[grids + _SUM_ZERO])
        if layer.enlarge > 0:
            y = pixel // layer.side // layer.enlarge
            x = pixel % layer.side // layer.enlarge
            other = added[((face * added_side + y) * added_side + x) * layer.channels + channel]
            if layer.is_whole:
                total *= biases[grids + _SUM_TO_OUTPUT]
                total += other * biases[grids + _ADDED_TO_OUTPUT]
                total = _onto_grid(total, biases[grids + _OUTPUT_ZERO])
            else:
                total += other
        if layer.relu:
            total = cupy.fmax(total, f32(0))
        if layer.is_whole and layer.is_last:
            total *= biases[grids + _OUTPUT_STEP]
        if layer.is_last:
            out[(face * layer.channels + channel) * layer.pixels + pixel] = total
        else:
            out[(face * layer.pixels + pixel) * layer.channels + channel] = total

    return finish


@cache
def _depthwise_kernel(layer: Convolution) -> Any:
    read = _reader(layer)
    finish = _finisher(layer)

    @jit.rawkernel()
    def convolve_depthwise(
        source: Buffer, weights: Buffer, biases: Buffer, added: Buffer, out: Buffer
    ) -> None:
        output = block_index() * THREADS + thread_index()
        pixel = output // layer.channels
        channel = output % layer.channels
        if pixel >= layer.pixels:
            return
        total = biases[channel]
        for tap in jit.range(layer.terms, unroll=UNROLL):
            value = read(source, biases, pixel, tap, channel)
            total += weights[tap * layer.channels + channel] * value
        finish(total, biases, added, pixel, channel, out)

    return convolve_depthwise


@cache
def _dense_kernel(layer: Convolution) -> Any:
    """Whatever the layer, it takes at most 16 KiB of shared memory."""
    read = _reader(layer)
    finish = _finisher(layer)
    tiling = _Tiling.of(layer)
    team_size = tiling.team_size
    slots = divide_up(tiling.terms_per_round, team_size) * team_size

    @jit.rawkernel()
    def convolve(
        source: Buffer, weights: Buffer, biases: Buffer, added: Buffer, out: Buffer
    ) -> None:
        # For each team and term, the source's values under the team's four pixels.
        staged = jit.shared_memory(f32, tiling.teams * slots * _PIXELS, alignment=16)
        partial_sums = jit.shared_memory(f32, _PIXELS * THREADS)
        thread = thread_index()
        team = thread // team_size
        member = thread % team_size
        own_slice = member // _LANES
        lane = member % _LANES
        channel_group = block_index() % tiling.channel_groups
        channel = channel_group * _LANES + lane
        first_pixel = (block_index() // tiling.channel_groups * tiling.teams + team) * _PIXELS
        bias = load_or_zero(biases, channel, channel < layer.channels)

        # cupyx.jit has no local arrays, so each pixel's sum has a name.
        sum0 = f32(0)
        sum1 = f32(0)
        sum2 = f32(0)
        sum3 = f32(0)
        for first_term in jit.range(0, tiling.padded_terms, tiling.terms_per_round, unroll=False):
            for first_slot in jit.range(0, slots, team_size, unroll=True):
                slot = first_slot + member
                term = min(first_term + slot, layer.terms - 1)  # spare terms have zero weights
                tap = term // layer.inputs
                for offset in jit.range(_PIXELS, unroll=True):
                    value = read(source, biases, first_pixel + offset, tap, term % layer.inputs)
                    staged[(team * slots + slot) * _PIXELS + offset] = value
            jit.syncthreads()

            first_weight = (channel_group * tiling.padded_terms + first_term) * _LANES + member
            for step in jit.range(tiling.steps, unroll=True):
                weight = weights[first_weight + step * team_size]
                at = (team * slots + step * tiling.slices + own_slice) * _PIXELS
                sum0 += weight * staged[at]
                sum1 += weight * staged[at + 1]
                sum2 += weight * staged[at + 2]
                sum3 += weight * staged[at + 3]
            if tiling.rounds > 1:
                jit.syncthreads()  # the next round overwrites `staged`

        partial_sums[0 * THREADS + thread] = sum0
        partial_sums[1 * THREADS + thread] = sum1
        partial_sums[2 * THREADS + thread] = sum2
        partial_sums[3 * THREADS + thread] = sum3
        jit.syncthreads()

        # The slices share out the pixels, and each adds up all the partial sums of its own.
        for first_offset in jit.range(0, _PIXELS, tiling.slices, unroll=True):
            offset = first_offset + own_slice
            pixel = first_pixel + offset
            if offset < _PIXELS and pixel < layer.pixels and channel < layer.channels:
                total = bias
                for other in jit.range(0, team_size, _LANES, unroll=True):
                    total += partial_sums[offset * THREADS + team * team_size + other + lane]
                finish(total, biases, added, pixel, channel, out)

    return convolve

"""From a frame to small grey pictures of it, or of each face. Both devices do this on the host."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, inlined, kernel, prefetch
from lineament.backends.layout import LEVEL_LEFT, LEVEL_TOP, LEVELS, REGION

u16, u32 = np.uint16, np.uint32
_GRAIN = 1 << (LEVELS - 1)
_CACHE_LINE, _LINES_AHEAD = 64, 2


@kernel
def _grey_row(pixels: Buffer, channels: int, grey: Buffer) -> None:
    if channels == 1:
        for x in range(len(grey)):
            grey[x] = pixels[x]
    else:
        for x in range(len(grey)):
            blue, green, red = pixels[3 * x], pixels[3 * x + 1], pixels[3 * x + 2]
            grey[x] = u16(u16(29) * blue + u16(150) * green + u16(77) * red + u16(128)) >> u16(8)


@kernel
def _halve_row(upper: Buffer, lower: Buffer, out: Buffer) -> None:
    for x in range(len(out)):
        out[x] = (
            u16(u16(upper[2 * x]) + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2
        )


@inlined
def _pick_fours(words: Buffer, stride: int, out: Buffer) -> None:
    """The mean of the four bytes of every `stride`th word."""
    for x in range(len(out)):
        word = words[np.uint64(x * stride)]
        out[x] = u32((word & 255) + (word >> 8 & 255) + (word >> 16 & 255) + (word >> 24) + 2) >> 2


@kernel
def _read_region(pixels: Buffer, channels: int, region: Buffer, pyramid: Buffer) -> None:
    """Level 0. Each pixel is the mean of at most four from the middle of its block.

    A large face costs what its rows take to fetch, so from a step of 4 those four lie in one row.
    The two middle rows take turns.
    """
    left, top, step, columns, lines = region[0], region[1], region[2], region[3], region[4]
    skipped = max(0, step // 2 - 2)
    first, length = (left + skipped) * channels, columns * step - 2 * skipped
    words, lower = np.empty(length // 4 + 1, u32), np.empty(length, np.uint8)
    upper = words.view(np.uint8)[:length]
    for y in range(lines):
        row, out = top + y * step + (step // 2 - y % 2 if step > 2 else 0), pyramid[y, :columns]
        for line in range(2 if step == 2 else 1):  # the processor cannot guess where a row starts
            ahead = (row + _LINES_AHEAD * step + line) * pixels.shape[1] + first
            for byte in range(0, length * channels, _CACHE_LINE):
                prefetch(pixels, ahead + byte)
        _grey_row(pixels[row, first:], channels, out if step == 1 else upper)
        if step == 2:
            _grey_row(pixels[row + 1, first:], channels, lower)
            _halve_row(upper, lower, out)
        elif step == 4:  # as constants, the usual strides vectorise
            _pick_fours(words, 1, out)
        elif step == 8:
            _pick_fours(words, 2, out)
        elif step > 8:
            _pick_fours(words, step // 4, out)


@kernel
def shrink(pixels: Buffer, channels: int, step: int, out: Buffer) -> None:
    """The mean grey of each `step` x `step` block, from three of its rows. The edge repeats."""
    height, width = pixels.shape[0], pixels.shape[1] // channels
    grey, sums = np.empty(width, np.uint8), np.empty(out.shape[1] * step, u16)
    for y in range(len(out)):
        sums[:] = 0
        for third in range(3):
            row = min(y * step + (2 * third + 1) * step // 6, height - 1)
            _grey_row(pixels[row], channels, grey)
            for x in range(width):
                sums[x] += grey[x]
        sums[width:] = sums[width - 1]
        line = out[y]
        line[:] = 0
        for offset in range(step):
            for x in range(len(line)):
                line[x] += np.float32(sums[u32(x * step + offset)]) / np.float32(3 * step)


@kernel
def _extent(centre: float, reach: float, step: int, limit: int) -> tuple[int, int]:
    """The first frame pixel and the number of region pixels along one axis."""
    # On a fixed grid, a resting face meets the same pyramid in every frame.
    grain = _GRAIN * step
    first = int(clamp(centre - reach, 0.0, float(limit - step))) // grain * grain
    last = int(clamp(centre + reach, 0.0, float(limit)))
    return first, max(1, min((last - first) // step, REGION))


@kernel
def cut_regions(
    pixels: Buffer,
    channels: int,
    shapes: Buffer,
    placer: Buffer,
    widths: float,
    pyramids: Buffer,
    regions: Buffer,
) -> None:
    """`pixels` is a frame as `(height, width * channels)`. It reads `widths` around a face."""
    height, width = pixels.shape[0], pixels.shape[1] // channels
    for face in range(len(shapes)):
        flat, placement = shapes[face].reshape(-1), np.zeros(4, np.float32)
        for row in range(4):
            for index in range(len(flat)):
                placement[row] += placer[row, index] * flat[index]
        reach = clamp(np.hypot(placement[0], placement[1]), 8.0, 1e6)
        step = 1
        while 2 * reach > REGION * step and 2 * step <= min(width, height):
            step *= 2
        left, columns = _extent(placement[2], widths * reach, step, width)
        top, lines = _extent(placement[3], widths * reach, step, height)
        region, pyramid = regions[face], pyramids[face]
        region[0], region[1], region[2], region[3], region[4] = left, top, step, columns, lines
        _read_region(pixels, channels, region, pyramid)
        for level in range(1, LEVELS):
            source = pyramid[LEVEL_TOP[level - 1] :]
            for y in range(lines >> level):
                start = LEVEL_LEFT[level]
                out = pyramid[LEVEL_TOP[level] + y, start : start + (columns >> level)]
                start = LEVEL_LEFT[level - 1]
                _halve_row(source[2 * y, start:], source[2 * y + 1, start:], out)

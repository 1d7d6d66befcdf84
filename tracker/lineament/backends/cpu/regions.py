"""From a frame to a grey pyramid around each face. Both devices do this on the host."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, kernel
from lineament.backends.layout import LEVEL_LEFT, LEVEL_TOP, LEVELS, REGION

u16, u32 = np.uint16, np.uint32
_GRAIN = 1 << (LEVELS - 1)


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
    rows = np.empty((2, width), np.uint8)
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
        pyramid = pyramids[face]
        upper, lower = rows[0, : columns * step], rows[1, : columns * step]
        for y in range(lines):
            out = pyramid[y, :columns]
            if step == 1:
                _grey_row(pixels[top + y, left * channels :], channels, out)
                continue
            # Four samples from the middle of each block keep the cost of a large face down.
            near = step // 2 - 1
            _grey_row(pixels[top + y * step + near, left * channels :], channels, upper)
            _grey_row(pixels[top + y * step + near + 1, left * channels :], channels, lower)
            if step == 2:
                _halve_row(upper, lower, out)
                continue
            for x in range(columns):
                at, after = u32(x * step + near), u32(x * step + near + 1)
                out[x] = (upper[at] + upper[after] + lower[at] + lower[after] + 2) >> 2
        regions[face, 0], regions[face, 1], regions[face, 2] = left, top, step
        regions[face, 3], regions[face, 4] = columns, lines
        for level in range(1, LEVELS):
            source = pyramid[LEVEL_TOP[level - 1] :]
            for y in range(lines >> level):
                start = LEVEL_LEFT[level]
                out = pyramid[LEVEL_TOP[level] + y, start : start + (columns >> level)]
                start = LEVEL_LEFT[level - 1]
                _halve_row(source[2 * y, start:], source[2 * y + 1, start:], out)

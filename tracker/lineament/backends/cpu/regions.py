"""From a frame to small grey pictures of it, or of each face. Both devices do this on the host."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, inlined, kernel, prefetch
from lineament.backends.layout import LEVEL_LEFT, LEVEL_TOP, LEVELS, REGION

# Each colour's share of grey, in 256ths (BT.601).
_BLUE_SHARE = 29
_GREEN_SHARE = 150
_RED_SHARE = 77

_COARSEST_PIXEL = 1 << (LEVELS - 1)  # its side, in pixels of level 0
_NARROWEST_FACE = 8.0  # pixels
_WIDEST_FACE = 1e6
_CACHE_LINE = 64  # bytes
_ROWS_AHEAD = 2

f32 = np.float32
u16 = np.uint16
u32 = np.uint32


@kernel
def _grey_row(pixels: Buffer, channels: int, grey: Buffer) -> None:
    if channels == 1:
        for x in range(len(grey)):
            grey[x] = pixels[x]
    else:
        for x in range(len(grey)):
            blue = u16(_BLUE_SHARE) * pixels[3 * x]
            green = u16(_GREEN_SHARE) * pixels[3 * x + 1]
            red = u16(_RED_SHARE) * pixels[3 * x + 2]
            grey[x] = u16(blue + green + red + u16(128)) >> u16(8)


@kernel
def _halve_row(upper: Buffer, lower: Buffer, out: Buffer) -> None:
    """The rounded mean of each 2 x 2 block of two rows."""
    for x in range(len(out)):
        total = u16(upper[2 * x]) + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
        out[x] = u16(total + 2) >> 2


@inlined
def _mean_of_fours(words: Buffer, stride: int, out: Buffer) -> None:
    """The rounded mean of the four bytes of every `stride`th word."""
    for x in range(len(out)):
        word = words[np.uint64(x * stride)]
        total = (word & 255) + (word >> 8 & 255) + (word >> 16 & 255) + (word >> 24)
        out[x] = u32(total + 2) >> 2


@kernel
def _read_region(pixels: Buffer, channels: int, region: Buffer, pyramid: Buffer) -> None:
    """Fill level 0. Each pixel is the mean of at most four from the middle of its block.

    Fetching the frame's rows is most of a large face's cost, so from a step of 4 up those four lie
    in one row. A block's two middle rows take turns.
    """
    left, top, step, columns, rows = region
    skipped = max(0, step // 2 - 2)  # a block's pixels before its middle four
    first_byte = (left + skipped) * channels
    length = columns * step - 2 * skipped
    words = np.empty(length // 4 + 1, u32)
    upper = words.view(np.uint8)[:length]
    lower = np.empty(length, np.uint8)
    for y in range(rows):
        row_in_block = step // 2 - y % 2 if step > 2 else 0
        row = top + y * step + row_in_block
        out = pyramid[y, :columns]
        for line in range(2 if step == 2 else 1):  # the processor cannot guess where a row starts
            ahead = (row + _ROWS_AHEAD * step + line) * pixels.shape[1] + first_byte
            for byte in range(0, length * channels, _CACHE_LINE):
                prefetch(pixels, ahead + byte)
        _grey_row(pixels[row, first_byte:], channels, out if step == 1 else upper)
        if step == 2:
            _grey_row(pixels[row + 1, first_byte:], channels, lower)
            _halve_row(upper, lower, out)
        elif step == 4:  # as constants, the usual strides vectorise
            _mean_of_fours(words, 1, out)
        elif step == 8:
            _mean_of_fours(words, 2, out)
        elif step > 8:
            _mean_of_fours(words, step // 4, out)


@kernel
def shrink(pixels: Buffer, channels: int, step: int, out: Buffer) -> None:
    """The mean grey of each `step` x `step` block, from three of its rows. The edge repeats."""
    height = pixels.shape[0]
    width = pixels.shape[1] // channels
    grey = np.empty(width, np.uint8)
    sums = np.empty(out.shape[1] * step, u16)
    for y in range(len(out)):
        sums[:] = 0
        for third in range(3):
            row = min(y * step + (2 * third + 1) * step // 6, height - 1)  # the third's middle
            _grey_row(pixels[row], channels, grey)
            for x in range(width):
                sums[x] += grey[x]
        sums[width:] = sums[width - 1]
        line = out[y]
        line[:] = 0
        for offset in range(step):
            for x in range(len(line)):
                line[x] += f32(sums[u32(x * step + offset)]) / f32(3 * step)


@kernel
def _extent(centre: float, reach: float, step: int, limit: int) -> tuple[int, int]:
    """The first frame pixel and the number of region pixels along one axis."""
    # On a fixed grid, a resting face meets the same pyramid in every frame.
    grid = _COARSEST_PIXEL * step
    first = int(clamp(centre - reach, 0.0, float(limit - step))) // grid * grid
    last = int(clamp(centre + reach, 0.0, float(limit)))
    return first, max(1, min((last - first) // step, REGION))


@kernel
def cut_regions(
    pixels: Buffer,
    channels: int,
    shapes: Buffer,
    placement_matrix: Buffer,
    widths: float,
    pyramids: Buffer,
    regions: Buffer,
) -> None:
    """Fill each face's region and pyramid, out to `widths` face widths each way from its centre.

    `pixels` is a frame as `(height, width * channels)`.
    """
    for face in range(len(shapes)):
        flat = shapes[face].reshape(-1)
        placement = np.zeros(4, f32)
        for row in range(4):
            for index in range(len(flat)):
                placement[row] += placement_matrix[row, index] * flat[index]
        face_width = clamp(np.hypot(placement[0], placement[1]), _NARROWEST_FACE, _WIDEST_FACE)
        centre = complex(placement[2], placement[3])
        reach = complex(widths * face_width, widths * face_width)
        cut_region(pixels, channels, face_width, centre, reach, pyramids[face], regions[face])


@kernel
def cut_region(
    pixels: Buffer,
    channels: int,
    face_width: float,
    centre: complex,
    reach: complex,
    pyramid: Buffer,
    region: Buffer,
) -> None:
    """Fill one region and its pyramid, as finely as a face that is this many pixels wide needs."""
    height = pixels.shape[0]
    width = pixels.shape[1] // channels
    step = 1
    while 2 * face_width > REGION * step and 2 * step <= min(width, height):
        step *= 2
    left, columns = _extent(centre.real, reach.real, step, width)
    top, rows = _extent(centre.imag, reach.imag, step, height)
    for index, value in enumerate((left, top, step, columns, rows)):
        region[index] = value

    _read_region(pixels, channels, region, pyramid)
    for level in range(1, LEVELS):
        source = pyramid[LEVEL_TOP[level - 1] :]
        source_left = LEVEL_LEFT[level - 1]
        out_left = LEVEL_LEFT[level]
        for y in range(rows >> level):
            out = pyramid[LEVEL_TOP[level] + y, out_left : out_left + (columns >> level)]
            _halve_row(source[2 * y, source_left:], source[2 * y + 1, source_left:], out)

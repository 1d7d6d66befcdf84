"""From BGR to the YUV of video: BT.709 in limited range, with colour at half the size."""

from typing import Any

import numpy as np

from lineament.arrays import Image, as_rows
from lineament.backends.cpu.compiler import inlined, kernel

i32 = np.int32

# BT.709's weights of blue, green and red, in 65536ths, scaled to 219 and 224 levels.
_BITS = 16
_LUMA = (4064, 40254, 11966)
_BLUE_CHROMA = (28784, -22188, -6596)
_RED_CHROMA = (-2639, -26145, 28784)
_LUMA_ZERO = round(16.5 * 2**_BITS)  # the half rounds
_CHROMA_BITS = _BITS + 2  # of a sum of four pixels
_CHROMA_ZERO = round(128.5 * 2**_CHROMA_BITS)


def yuv420(image: Image) -> Image:
    """The three planes, one after the other, in rows as wide as the image. Its sides are even.

    FFmpeg's own conversion takes a fifth as long as encoding, and OpenCV has only BT.601.
    """
    height, width = image.shape[:2]
    planes = np.empty((height * 3 // 2, width), np.uint8)
    chroma = planes[height:].reshape(2, height // 2, width // 2)
    rows, _ = as_rows(image)
    _convert(rows, planes[:height], chroma[0], chroma[1])
    return planes


def warm_up() -> None:
    """Compile or load the kernels now, and not while a camera's frames wait."""
    yuv420(np.zeros((2, 2, 3), np.uint8))


@kernel
def _convert(rows: Image, luma: Image, blue_chroma: Image, red_chroma: Image) -> None:
    width = luma.shape[1]
    # Each loop is plain enough to be vectorised.
    sums = np.empty((3, width), np.uint16)
    for row in range(len(luma)):
        pixels = rows[row]
        lumas = luma[row]
        keep = np.uint16(row % 2)
        blues = sums[0]
        greens = sums[1]
        reds = sums[2]
        for x in range(width):
            blue = pixels[3 * x]
            green = pixels[3 * x + 1]
            red = pixels[3 * x + 2]
            lumas[x] = i32(_weighted(_LUMA, blue, green, red) + _LUMA_ZERO) >> _BITS
            blues[x] = keep * blues[x] + blue
            greens[x] = keep * greens[x] + green
            reds[x] = keep * reds[x] + red
        if row % 2:
            _chroma_row(blues, greens, reds, blue_chroma[row // 2], red_chroma[row // 2])


@kernel
def _chroma_row(blues: Image, greens: Image, reds: Image, to_blue: Image, to_red: Image) -> None:
    """From the sums of two rows."""
    for x in range(len(to_blue)):
        blue = blues[2 * x] + blues[2 * x + 1]
        green = greens[2 * x] + greens[2 * x + 1]
        red = reds[2 * x] + reds[2 * x + 1]
        to_blue[x] = i32(_weighted(_BLUE_CHROMA, blue, green, red) + _CHROMA_ZERO) >> _CHROMA_BITS
        to_red[x] = i32(_weighted(_RED_CHROMA, blue, green, red) + _CHROMA_ZERO) >> _CHROMA_BITS


@inlined
def _weighted(weights: tuple[int, int, int], blue: int, green: int, red: int) -> Any:
    return i32(weights[0] * i32(blue) + weights[1] * i32(green) + weights[2] * i32(red))

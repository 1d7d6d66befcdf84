"""Antialiased, sub-pixel marks on a BGR picture."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from lineament.arrays import Floats, Image

Colour = tuple[int, int, int]
"""Blue, green, red."""
Size = tuple[int, int]
"""Width and height."""

# Okabe and Ito's colours, which stay apart under every kind of colour blindness.
ORANGE = (0, 159, 230)
SKY = (233, 180, 86)
GREEN = (115, 158, 0)
YELLOW = (66, 228, 240)
BLUE = (178, 114, 0)
VERMILION = (0, 94, 213)
PINK = (167, 121, 204)

WHITE = (240, 240, 240)
GREY = (165, 158, 152)
PANEL = (38, 33, 30)
BACKGROUND = (24, 20, 18)

STEP_COLOURS = {
    "capture": GREY,
    "detect": ORANGE,
    "fit": SKY,
    "refine": GREEN,
    "draw": PINK,
    "encode": YELLOW,
}
HEAT = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_VIRIDIS).reshape(256, 3)

REFERENCE_HEIGHT = 720
"""Widths and text sizes are in the pixels of a picture this high."""
_SMALLEST_UNIT = 0.75
_FRACTION_BITS = 4  # of the fixed-point coordinates that OpenCV draws lines with
_FARTHEST_PIXEL = 1e5
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FONT_SCALE = 0.55
_PLATE_PADDING = 5


def heat(values: Floats) -> Image:
    """Values from 0 to 1 in viridis."""
    return HEAT[(255 * values.clip(0, 1)).astype(np.uint8)]


def blank(size: Size, colour: Colour) -> Image:
    width, height = size
    return cv2.rectangle(np.empty((height, width, 3), np.uint8), (0, 0), size, colour, cv2.FILLED)


def size_of(image: Image) -> Size:
    return image.shape[1], image.shape[0]


class Canvas:
    """Draws on `image`. Points go through the `(2, 3)` `transform` first."""

    def __init__(self, image: Image, transform: Floats | None = None, unit: float = 0) -> None:
        self.image = image
        self.transform = np.eye(2, 3) if transform is None else transform
        self.unit = unit or max(_SMALLEST_UNIT, min(size_of(image)) / REFERENCE_HEIGHT)
        """Output pixels in one unit of line width or text size."""

    def place(self, points: Floats) -> Floats:
        """Points in the output's pixels."""
        return np.asarray(points) @ self.transform[:, :2].T + self.transform[:, 2]

    def _place_in_range(self, points: Floats) -> Floats:
        return self.place(points).clip(-_FARTHEST_PIXEL, _FARTHEST_PIXEL)

    def lines(self, points: Floats, colour: Colour, width: float = 1, closed: bool = False) -> None:
        """One `(n, 2)` line, or `(lines, n, 2)` of them."""
        fixed = (self._place_in_range(points) * (1 << _FRACTION_BITS)).round().astype(np.int32)
        lines = list(fixed.reshape(-1, *np.shape(points)[-2:]))
        thickness = max(1, int(width * self.unit))
        cv2.polylines(self.image, lines, closed, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)

    def dots(self, points: Floats, colours: ArrayLike, radius: float, filled: bool = True) -> None:
        """`radius` is in output pixels. OpenCV's circles snap to pixels, and so would shake."""
        centres = self._place_in_range(points)[:, None]
        reach = int(radius) + 2
        square = np.indices((2 * reach + 1,) * 2).reshape(2, -1).T - reach
        pixels = centres.round().astype(int) + square  # (dots, pixels around each, 2)
        depth = radius - np.linalg.norm(pixels - centres, axis=-1)
        if not filled:
            depth = self.unit - np.abs(depth)
        coverage = np.minimum(1, 0.5 + depth)
        in_image = ((pixels >= 0) & (pixels < size_of(self.image))).all(axis=-1)
        dot, pixel = np.nonzero((coverage > 0) & in_image)
        # Where dots overlap the last write wins, so the fuller coverage goes last.
        order = np.argsort(coverage[dot, pixel])
        dot = dot[order]
        pixel = pixel[order]
        x, y = pixels[dot, pixel].T
        opacity = coverage[dot, pixel, None]
        paint = np.asarray(colours)[dot]
        self.image[y, x] = self.image[y, x] * (1 - opacity) + paint * opacity + 0.5

    def text(
        self, text: str, x: float, y: float, colour: Colour = WHITE, plate: bool = False
    ) -> None:
        """With its bottom left at output pixel x, y. Text is never mirrored.

        A `plate` darkens what lies behind the text, and keeps it inside the picture.
        """
        scale = _FONT_SCALE * self.unit
        weight = max(1, int(self.unit))
        x = round(x)
        y = round(y)
        if plate:
            (width, height), _ = cv2.getTextSize(text, _FONT, scale, weight)
            pad = round(_PLATE_PADDING * self.unit)
            x = max(pad, min(x, self.image.shape[1] - width - pad))
            y = max(height + pad, min(y, self.image.shape[0] - pad))
            self.image[y - height - pad : y + pad + 1, x - pad : x + width + pad] //= 4
        cv2.putText(self.image, text, (x, y), _FONT, scale, colour, weight, cv2.LINE_AA)

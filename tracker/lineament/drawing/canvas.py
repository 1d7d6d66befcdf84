"""Antialiased, sub-pixel marks on a BGR picture."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from lineament.arrays import Floats, Image

Colour = tuple[int, int, int]
"""Blue, green, red."""

# Okabe and Ito's colours, which stay apart under every kind of colour blindness.
ORANGE, SKY, GREEN = (0, 159, 230), (233, 180, 86), (115, 158, 0)
YELLOW, BLUE, VERMILION, PINK = (66, 228, 240), (178, 114, 0), (0, 94, 213), (167, 121, 204)
WHITE, GREY, PANEL, BACKGROUND = (240, 240, 240), (165, 158, 152), (38, 33, 30), (24, 20, 18)
STEP_COLOURS = {
    "capture": GREY, "detect": ORANGE, "fit": SKY, "refine": GREEN, "draw": PINK, "encode": YELLOW,
}  # fmt: skip
HEAT = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_VIRIDIS).reshape(256, 3)

_BITS, _FONT = 4, cv2.FONT_HERSHEY_SIMPLEX


def heat(values: Floats) -> Image:
    """Values from 0 to 1 in viridis."""
    return HEAT[(255 * values.clip(0, 1)).astype(np.uint8)]


def blank(size: tuple[int, int], colour: Colour) -> Image:
    return cv2.rectangle(
        np.empty((size[1], size[0], 3), np.uint8), (0, 0), size, colour, cv2.FILLED
    )


class Canvas:
    """Takes points through `transform`. Widths and text sizes are in pixels of a 720p picture."""

    def __init__(self, image: Image, transform: Floats | None = None, unit: float = 0) -> None:
        self.image, self.transform = image, np.eye(2, 3) if transform is None else transform
        self.unit = unit or max(0.75, min(image.shape[:2]) / 720)

    def place(self, points: Floats) -> Floats:
        return np.asarray(points) @ self.transform[:, :2].T + self.transform[:, 2]

    def _fixed(self, points: Floats) -> Image:
        return (self.place(points).clip(-1e5, 1e5) * (1 << _BITS)).round().astype(np.int32)

    def lines(self, points: Floats, colour: Colour, width: float = 1, closed: bool = False) -> None:
        """One `(n, 2)` line, or `(lines, n, 2)` of them."""
        lines = list(self._fixed(points).reshape(-1, *np.shape(points)[-2:]))
        cv2.polylines(
            self.image, lines, closed, colour, max(1, int(width * self.unit)), cv2.LINE_AA, _BITS
        )

    def dots(self, points: Floats, colours: ArrayLike, radius: float, filled: bool = True) -> None:
        """`radius` is in output pixels. OpenCV's circles snap to pixels, and so would shake."""
        centres, reach = self.place(points).clip(-1e5, 1e5)[:, None], int(radius) + 2
        pixels = (
            centres.round().astype(int) + np.indices((2 * reach + 1,) * 2).reshape(2, -1).T - reach
        )
        inwards = radius - np.linalg.norm(pixels - centres, axis=-1)
        cover = np.minimum(1, 0.5 + (inwards if filled else self.unit - np.abs(inwards)))
        shown = (cover > 0) & ((pixels >= 0) & (pixels < self.image.shape[1::-1])).all(axis=-1)
        dots, places = np.nonzero(shown)
        order = np.argsort(cover[dots, places])  # where dots overlap, the fuller cover comes last
        dots, places = dots[order], places[order]
        (x, y), cover, paint = (
            pixels[dots, places].T,
            cover[dots, places, None],
            np.asarray(colours)[dots],
        )
        self.image[y, x] = self.image[y, x] * (1 - cover) + paint * cover + 0.5

    def text(
        self, text: str, x: float, y: float, colour: Colour = WHITE, plate: bool = False
    ) -> None:
        """With its bottom left at output pixel x, y. Text is never mirrored."""
        scale, weight, pad = 0.55 * self.unit, max(1, int(self.unit)), round(5 * self.unit)
        (width, height), _ = cv2.getTextSize(text, _FONT, scale, weight)
        x, y = round(x), round(y)
        if plate:  # kept inside the picture
            x = max(pad, min(x, self.image.shape[1] - width - pad))
            y = max(height + pad, min(y, self.image.shape[0] - pad))
            self.image[y - height - pad : y + pad + 1, x - pad : x + width + pad] //= 4
        cv2.putText(self.image, text, (x, y), _FONT, scale, colour, weight, cv2.LINE_AA)

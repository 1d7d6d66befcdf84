"""A frame with its overlays, at any size. The window shows it and the recorder encodes it."""

import functools
import pkgutil

import cv2
import numpy as np

from lineament.arrays import Floats, Image
from lineament.drawing.canvas import BACKGROUND, YELLOW, Canvas, Size, blank, size_of
from lineament.drawing.layers import TEXT_MARGIN
from lineament.drawing.look import Look
from lineament.drawing.marks import dot_radius
from lineament.drawing.overlays import OVERLAYS
from lineament.result import Result

_RING_IN_DOT_RADII = 3
_FROM_HALF_SIZE = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])
_function_named = functools.cache(pkgutil.resolve_name)


def even(size: Size) -> Size:
    """As video needs it."""
    width, height = size
    return width + width % 2, height + height % 2


def output_size(image: Image) -> Size:
    """The frame's own size, made even."""
    return even(size_of(image))


def fitted(size: Size, within: Size) -> Size:
    """The largest size of the same shape that fits."""
    scale = min(within[0] / size[0], within[1] / size[1])
    return max(1, round(scale * size[0])), max(1, round(scale * size[1]))


def canvas_showing(image: Image, look: Look, size: Size) -> Canvas:
    """The part of the frame that `look` chooses, with nothing drawn on it yet."""
    transform = look.transform(size_of(image), size)
    if not look.picture:
        return Canvas(blank(size, look.background), transform, pen=look.pen)
    if image.shape[2:] != (3,):
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    if size_of(image) == size and np.array_equal(transform, np.eye(2, 3)):
        picture = image.copy()
    else:
        picture = _warped(image, transform, size)
    return Canvas(picture, transform, pen=look.pen)


def _warped(image: Image, transform: Floats, size: Size) -> Image:
    """A warp reads four pixels for each that it writes, so a much larger image is halved first."""
    while transform[1, 1] < 0.5 and min(size_of(image)) > 1:
        width, height = (side // 2 for side in size_of(image))
        pairs = image[: 2 * height, : 2 * width]
        image = cv2.resize(pairs, (width, height), interpolation=cv2.INTER_AREA)
        transform = transform @ _FROM_HALF_SIZE
    return cv2.warpAffine(image, transform, size, borderValue=BACKGROUND)


def render(result: Result, look: Look, size: Size) -> Image:
    canvas = canvas_showing(result.frame.image, look, size)
    for overlay in OVERLAYS.values():
        if overlay.name in look.overlays:
            draw = _function_named(overlay.draw)
            for subject in result.faces if overlay.per_face else [result]:
                draw(canvas, subject)
    if look.landmark is not None and (face := result.main_face):
        radius = _RING_IN_DOT_RADII * dot_radius(canvas, face.points)
        canvas.dots(face.points[[look.landmark]], [YELLOW], radius, filled=False)
    if look.caption:
        margin = TEXT_MARGIN * canvas.unit
        canvas.text(look.caption, margin, size[1] - margin, plate=True)
    return canvas.image

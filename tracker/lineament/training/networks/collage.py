"""Pasting pictures together, and clutter for the scout's faces to be pasted on.

Photographs cropped around a face hold little scenery, so clutter is made of their margins, and of
random shapes and lettering. Places are complex numbers, x + iy.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lineament.arrays import Image
from lineament.training.data.pictures import Picture

_PIECES = 70  # on an average sheet of clutter
_MARGIN_SHARE = 0.7  # of the pieces; the others are drawn
_THINNEST_MARGIN = 4  # px


def paste(
    canvas: Image,
    image: Image,
    *,
    source: complex,
    target: complex,
    turn: complex,
    reach: float,
    rng: np.random.Generator,
) -> None:
    """Blend in what lies around `source` of `image`, as a disc or a square around `target`.

    `turn` scales and rolls it. `reach` is the radius on the canvas.
    """
    left = max(0, int(target.real - reach))
    top = max(0, int(target.imag - reach))
    under = canvas[top : int(target.imag + reach) + 1, left : int(target.real + reach) + 1]
    shift = target - complex(left + 0.5, top + 0.5) - turn * source
    move = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    over = cv2.warpAffine(image, move, under.shape[::-1], borderMode=cv2.BORDER_REFLECT)
    ys = np.abs(np.arange(len(under), dtype=np.float32) + (top - target.imag)) / reach
    xs = np.abs(np.arange(under.shape[1], dtype=np.float32) + (left - target.real)) / reach
    distance = np.hypot(ys[:, None], xs) if rng.random() < 0.6 else np.maximum(ys[:, None], xs)
    hardness = np.float32(rng.uniform(4, 20))
    opacity = ((1 - distance) * hardness).clip(0, 1).astype(np.float32)
    under[:] = cv2.blendLinear(over, under, opacity, 1 - opacity)


def paste_piece(canvas: Image, image: Image, reach: float, rng: np.random.Generator) -> None:
    """Paste any part of `image` anywhere, at any roll but most often square."""
    turn = max(0.4, reach / min(image.shape)) * rng.uniform(0.7, 2)
    turn *= 1j ** rng.integers(4) if rng.random() < 0.6 else np.exp(2j * np.pi * rng.random())
    source = complex(*(rng.uniform(0.2, 0.8, 2) * image.shape[::-1]))
    target = complex(*rng.uniform(0, len(canvas), 2))
    paste(canvas, image, source=source, target=target, turn=turn, reach=reach, rng=rng)


def random_square(image: Image, least_share: float, side: int, rng: np.random.Generator) -> Image:
    """A square of at least that share of the image's shorter side, resized to `side`."""
    length = max(1, int(min(image.shape) * rng.uniform(least_share, 1)))
    top, left = (rng.integers(whole - length + 1) for whole in image.shape)
    return cv2.resize(image[top : top + length, left : left + length], (side, side))


def clutter(scenery: Sequence[Picture], side: int, rng: np.random.Generator) -> Image:
    """A square sheet with no face on it."""
    sheet = np.full((side, side), rng.integers(256), np.uint8)
    count = int(_PIECES * rng.uniform(0.2, 1.3))
    reaches = np.exp(rng.uniform(np.log(8), np.log(side / 3), count))
    for reach in sorted(reaches, reverse=True):
        if rng.random() < _MARGIN_SHARE:
            paste_piece(sheet, _margin(scenery[int(rng.integers(len(scenery)))], rng), reach, rng)
        else:
            _scribble(sheet, reach, rng)
    return sheet


def _margin(picture: Picture, rng: np.random.Generator) -> Image:
    """What a picture shows above, below or beside the middle of its face."""
    image = picture.image
    inner = picture.points[17:].astype(int).clip(_THINNEST_MARGIN)
    left, top = inner.min(axis=0)
    right, bottom = inner.max(axis=0)
    margins = [image[:top], image[bottom:], image[:, :left], image[:, right:]]
    margin = margins[rng.integers(len(margins))]
    return margin if min(margin.shape) >= _THINNEST_MARGIN else image[:_THINNEST_MARGIN]


def _scribble(sheet: Image, reach: float, rng: np.random.Generator) -> None:
    """What rooms have and portraits lack: flat shapes, rows of things, and lettering."""
    kind = ("rectangle", "ellipse", "line", "letters")[rng.integers(4)]
    first = complex(*rng.uniform(0, len(sheet), 2))
    step = reach * rng.uniform(0.3, 1) * 1j ** rng.integers(4)
    width, height = (1 + reach * rng.uniform(0.05, 0.7, 2)).astype(int).tolist()
    for repeat in range(rng.integers(1, 7)):
        place = first + repeat * step
        x = int(place.real)
        y = int(place.imag)
        grey = int(rng.integers(256))
        thickness = int(rng.choice([cv2.FILLED, cv2.FILLED, 1, 3]))
        if kind == "rectangle":
            cv2.rectangle(sheet, (x, y), (x + width, y + height), grey, thickness)
        elif kind == "ellipse":
            angle = rng.uniform(0, 180)
            cv2.ellipse(sheet, (x, y), (width, height), angle, 0, 360, grey, thickness)
        elif kind == "line":
            end = (x + 6 * width - 3 * height, y + 4 * height)
            cv2.line(sheet, (x, y), end, grey, abs(thickness))
        else:
            letters = "".join(map(chr, rng.integers(ord("0"), ord("z") + 1, 6)))
            cv2.putText(sheet, letters, (x, y), cv2.FONT_HERSHEY_SIMPLEX, height / 20, grey, 2)

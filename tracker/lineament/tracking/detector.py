"""dlib's HOG detector, run on any part of a frame at any scale and roll."""

import functools
import math
import pickle
from typing import NamedTuple

import cv2
import dlib
import numpy as np

from lineament.arrays import Box, Image

SMALLEST_FACE = 72
"""In pixels of the picture that dlib is given."""


class Proposal(NamedTuple):
    """A place that may hold a face. The box is upright; the face in it is rolled."""

    box: Box
    roll: float
    score: float


class Tile(NamedTuple):
    """A part of a frame, to be searched for faces from `smallest` pixels up, rolled by `roll`."""

    left: int
    top: int
    right: int
    bottom: int
    smallest: float
    roll: float = 0.0

    @property
    def canvas(self) -> tuple[int, int]:
        """The width and height of the picture that dlib gets."""
        cosine, sine = abs(math.cos(self.roll)), abs(math.sin(self.roll))
        width, height = self.right - self.left, self.bottom - self.top
        scale = SMALLEST_FACE / self.smallest
        return (
            math.ceil(scale * (width * cosine + height * sine)),
            math.ceil(scale * (width * sine + height * cosine)),
        )


@functools.cache
def _stock_detector() -> bytes:
    """Building dlib's detector takes a hundred times as long as copying it."""
    return pickle.dumps(dlib.get_frontal_face_detector())


class Detector:
    """Not for sharing between threads."""

    def __init__(self) -> None:
        self._dlib = pickle.loads(_stock_detector())

    def scan(self, image: Image, tile: Tile, threshold: float) -> list[Proposal]:
        part, scale = (
            image[tile.top : tile.bottom, tile.left : tile.right],
            SMALLEST_FACE / tile.smallest,
        )
        if min(part.shape[:2]) * scale < SMALLEST_FACE / 2:
            return []
        size = np.array(part.shape[1::-1])
        # Linear steps of at most two average every pixel that matters, at little cost.
        for factor in (2 * scale, scale) if scale < 0.5 else (scale,):
            width, height = (size * factor).round().astype(int).tolist()
            part = cv2.resize(part, (width, height))
        if part.ndim == 3:
            part = cv2.cvtColor(part, cv2.COLOR_BGR2GRAY)
        if tile.roll:
            turn = cv2.getRotationMatrix2D((width / 2, height / 2), math.degrees(tile.roll), 1)
            turn[:, 2] += (np.array(tile.canvas) - (width, height)) / 2
            part = cv2.warpAffine(part, turn, tile.canvas)
        middle = complex(tile.left + tile.right, tile.top + tile.bottom) / 2
        back = complex(math.cos(tile.roll), math.sin(tile.roll)) / scale
        proposals = []
        for found, score, _ in zip(*self._dlib.run(part, 0, threshold), strict=True):
            offset = complex(
                found.dcenter().x - part.shape[1] / 2, found.dcenter().y - len(part) / 2
            )
            at, half = middle + offset * back, (found.width() + found.height()) / 4 / scale
            box = at.real - half, at.imag - half, at.real + half, at.imag + half
            proposals.append(Proposal(box, tile.roll, score))
        return proposals

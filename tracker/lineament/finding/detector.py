"""dlib's HOG detector, asked about one place in a frame."""

import cmath
import functools
import pickle
from typing import NamedTuple

import cv2
import dlib
import numpy as np

from lineament.arrays import Box, Image
from lineament.shapes.spot import Spot

_FACE_WIDTH, _SIDE = 78, 112  # in the picture that dlib is given, whose window is 80 px
_THRESHOLD = -1.0  # generous, as our own fit has the last word


class Proposal(NamedTuple):
    """A place that may hold a face. The box is upright; the face in it is rolled."""

    box: Box
    roll: float


@functools.cache
def _stock_detector() -> bytes:
    """Building dlib's detector takes a hundred times as long as copying it."""
    return pickle.dumps(dlib.get_frontal_face_detector())


class Detector:
    """Not for sharing between threads."""

    def __init__(self) -> None:
        self._dlib = pickle.loads(_stock_detector())

    def find(self, image: Image, near: Spot, roll: float) -> Proposal | None:
        """The face of about this place, size and roll, if dlib sees one."""
        turn, centre = cmath.rect(near.width / _FACE_WIDTH, roll), complex(near.x, near.y)
        boxes, _, _ = self._dlib.run(_upright(image, centre, turn), 0, _THRESHOLD)
        if not boxes:
            return None
        found = boxes[0]
        at = centre + turn * complex(found.dcenter().x - _SIDE / 2, found.dcenter().y - _SIDE / 2)
        half = abs(turn) * (found.width() + found.height()) / 4
        return Proposal((at.real - half, at.imag - half, at.real + half, at.imag + half), roll)


def _upright(image: Image, centre: complex, turn: complex) -> Image:
    finer = 2 if abs(turn) > 1.5 else 1  # sampling a large face twice as finely averages its noise
    step, corner = turn / finer, centre - turn * complex(_SIDE, _SIDE) / 2
    move = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    part = cv2.warpAffine(image, move, (finer * _SIDE,) * 2, None, flags, cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(part, cv2.COLOR_BGR2GRAY) if part.ndim == 3 else part
    return cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)

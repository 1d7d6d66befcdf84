"""How a box of dlib's frontal detector lies on a face, as measured on 300-W's training set."""

import math

import numpy as np

from lineament.arrays import Box, Floats
from lineament.shapes.similarity import FaceSpace, as_complex, as_points

_FACE_PER_BOX = 0.944  # a face's width, in box sides
_CENTROID_BELOW_CENTRE = 0.051  # in box sides


def shape_in_box(face_space: FaceSpace, box: Box, roll: float = 0.0) -> Floats:
    """The mean shape in a box, rolled clockwise by `roll` radians about the box's centre."""
    left, top, right, bottom = box
    side = (right - left + bottom - top) / 2
    mean = as_complex(face_space.mean)
    in_box = (mean - mean.mean()) * _FACE_PER_BOX + 1j * _CENTROID_BELOW_CENTRE
    centre = complex(left + right, top + bottom) / 2
    return as_points(in_box * side * np.exp(1j * roll) + centre)


def typical_box(face_space: FaceSpace, shape: Floats) -> Box:
    """The box that the detector gives, on average, for a face of this shape."""
    x, y = shape.mean(axis=0).tolist()
    return box_around(x, y, float(face_space.width(shape)))


def box_around(x: float, y: float, width: float, roll: float = 0.0) -> Box:
    """The typical box for a face's centroid and width: the inverse of `shape_in_box`."""
    side = width / _FACE_PER_BOX
    x += _CENTROID_BELOW_CENTRE * side * math.sin(roll)
    y -= _CENTROID_BELOW_CENTRE * side * math.cos(roll)
    return x - side / 2, y - side / 2, x + side / 2, y + side / 2

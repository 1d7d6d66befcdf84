"""Two fits on one pair of eyes: a face, and its forehead taken for a face upside down."""

import numpy as np

from lineament.arrays import Floats
from lineament.shapes.scheme import LEFT_EYE, RIGHT_EYE
from lineament.shapes.spot import Spot

_EYES = [*LEFT_EYE, *RIGHT_EYE]
_NOSE_ROOT = 27
_CHIN = 8
_SAME_EYES = 0.2  # widths of the smaller face


def share_eyes(points: Floats, other: Floats) -> bool:
    apart = np.linalg.norm(points[_EYES].mean(axis=0) - other[_EYES].mean(axis=0))
    return bool(apart < _SAME_EYES * min(Spot.of(points).width, Spot.of(other).width))


def uprightness(points: Floats) -> float:
    """From 1 for an upright face to -1 for one upside down. Of two twins, the higher is kept."""
    down = points[_CHIN] - points[_NOSE_ROOT]
    return float(down[1] / (np.linalg.norm(down) + 1e-9))

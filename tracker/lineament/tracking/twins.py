"""Two fits on one pair of eyes: a face, and its forehead taken for a face upside down."""

import numpy as np

from lineament.arrays import Floats
from lineament.shapes.scheme import BOTH_EYES, CHIN, NOSE_ROOT
from lineament.shapes.spot import Spot

_SAME_EYES = 0.2  # widths of the smaller face


def share_eyes(points: Floats, other: Floats) -> bool:
    apart = np.linalg.norm(points[BOTH_EYES].mean(axis=0) - other[BOTH_EYES].mean(axis=0))
    return bool(apart < _SAME_EYES * min(Spot.of(points).width, Spot.of(other).width))


def uprightness(points: Floats) -> float:
    """From 1 for an upright face to -1 for one upside down. Of two twins, the higher is kept."""
    down = points[CHIN] - points[NOSE_ROOT]
    return float(down[1] / (np.linalg.norm(down) + 1e-9))

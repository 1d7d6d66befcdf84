"""iBUG's 68 points. Left and right are the image's, in an unmirrored frame."""

import numpy as np

from lineament.arrays import Floats

POINTS = 68

JAW = range(17)
LEFT_BROW, RIGHT_BROW = range(17, 22), range(22, 27)
NOSE_BRIDGE, NOSE_BASE = range(27, 31), range(31, 36)
LEFT_EYE, RIGHT_EYE = range(36, 42), range(42, 48)
OUTER_LIPS, INNER_LIPS = range(48, 60), range(60, 68)

OPEN_CONTOURS = (JAW, LEFT_BROW, RIGHT_BROW, NOSE_BRIDGE, NOSE_BASE)
CLOSED_CONTOURS = (LEFT_EYE, RIGHT_EYE, OUTER_LIPS, INNER_LIPS)

UPPER_LIDS = [37, 38, 43, 44]
LOWER_LIDS = [41, 40, 47, 46]
BROWS_OVER_LIDS = [19, 20, 23, 24]

MIRRORED = np.array([
    *range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, *range(35, 30, -1),
    45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40,
    *range(54, 47, -1), *range(59, 54, -1), *range(64, 59, -1), 67, 66, 65,
])  # fmt: skip
"""The point that each point becomes in a mirror."""


def mirror(shapes: Floats, about: float = 0.0) -> Floats:
    """Reflect `(..., 68, 2 or 3)` shapes in the line x = `about`, keeping iBUG's order."""
    mirrored = shapes[..., MIRRORED, :]
    mirrored[..., 0] = 2 * about - mirrored[..., 0]
    return mirrored


def eye_span(shapes: Floats) -> Floats:
    """The distance between the outer eye corners of `(..., 68, 2)` shapes."""
    return np.linalg.norm(shapes[..., 45, :] - shapes[..., 36, :], axis=-1)


def error_over_eye_span(shapes: Floats, truth: Floats) -> Floats:
    """Each shape's mean point error, in % of the true eye span."""
    return 100 * np.linalg.norm(shapes - truth, axis=-1).mean(axis=-1) / eye_span(truth)

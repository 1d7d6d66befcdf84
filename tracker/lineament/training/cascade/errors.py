"""The size that training measures a face's errors against."""

import numpy as np

from lineament.arrays import Floats
from lineament.shapes.scheme import eye_span
from lineament.shapes.similarity import as_complex

# Eye spans, in RMS radii of the shape.
_FRONTAL_SPAN = 1.6
_PROFILE_SPAN = 0.9


def face_size(shapes: Floats) -> Floats:
    """The eye span of `(..., 68, 2)` shapes, or for a profile what it would be from the front."""
    span = eye_span(shapes)
    radius = as_complex(shapes).std(axis=-1)
    return np.where(span > _PROFILE_SPAN * radius, span, _FRONTAL_SPAN * radius)


def point_errors(shapes: Floats, truth: Floats) -> Floats:
    """`(..., 68)` distances, in % of the true face's size."""
    return 100 * np.linalg.norm(shapes - truth, axis=-1) / face_size(truth)[..., None]

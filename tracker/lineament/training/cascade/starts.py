"""Where training starts a fit: as a detector's box would, or as the frame before would."""

import numpy as np

from lineament.arrays import Floats
from lineament.backends.layout import PITCH, RIGID, SCALE, X
from lineament.shapes.boxes import shape_in_box, typical_box
from lineament.shapes.scheme import BOTH_EYES
from lineament.shapes.similarity import FaceSpace, as_complex, as_points
from lineament.training.recipe import Jitter, Ranges


def jittered(
    face_space: FaceSpace, shapes: Floats, jitter: Jitter, rng: np.random.Generator
) -> Floats:
    """`(..., 68, 2)` shapes, each under its own random similarity."""
    turn, centre = face_space.place(shapes)
    x = rng.standard_normal(turn.shape)
    y = rng.standard_normal(turn.shape)
    log_scale = jitter.scale * rng.standard_normal(turn.shape)
    roll = np.radians(jitter.roll_degrees) * rng.standard_normal(turn.shape)
    shift = jitter.shift * np.abs(turn) * (x + 1j * y)
    return as_points((as_complex(shapes) - centre) * np.exp(log_scale + 1j * roll) + centre + shift)


def box_start(
    face_space: FaceSpace, truth: Floats, jitter: Jitter, rng: np.random.Generator
) -> Floats:
    """The mean shape in a box such as a detector might give for the face."""
    start = shape_in_box(face_space, typical_box(face_space, truth))
    # On a turned head, dlib centres its box on the features and other tools on the outline.
    towards_outline = (
        truth.min(axis=0) + truth.max(axis=0) - start.min(axis=0) - start.max(axis=0)
    ) / 2
    return jittered(face_space, start + rng.uniform(0, 1.1) * towards_outline, jitter, rng)


def off_face_start(face_space: FaceSpace, truth: Floats, rng: np.random.Generator) -> Floats:
    """The mean shape on clothes, hair, background or a fragment of the face."""
    turn, centre = face_space.place(truth)
    size = rng.uniform(0.2, 0.7)
    direction = np.exp(2j * np.pi * rng.random())
    centre = centre + turn * direction * rng.uniform(0.3 + size / 2, 1.0)
    roll = np.exp(1j * rng.normal(0, 1))
    return as_points(as_complex(face_space.mean) * turn * size * roll + centre)


def inverted_start(face_space: FaceSpace, truth: Floats) -> Floats:
    """The mean shape upside down on the face's eyes, where its hair could pass for a mask."""
    turn, _ = face_space.place(truth)
    mean = as_complex(face_space.mean)
    eyes = as_complex(truth)[BOTH_EYES].mean()
    return as_points(eyes - turn * (mean - mean[BOTH_EYES].mean()))


def perturbed(params: Floats, ranges: Ranges, rng: np.random.Generator) -> Floats:
    """`(faces, parameters)` of Eq. 1, moved uniformly within the ranges of Section III-B2."""
    reach = np.full_like(params, ranges.deviations)
    reach[:, SCALE] = ranges.scale * params[:, SCALE]
    reach[:, PITCH:X] = np.radians(ranges.degrees)
    reach[:, X:RIGID] = ranges.shift * params[:, SCALE, None]
    return params + reach * rng.uniform(-1, 1, params.shape)

"""Places for the points that a face's labels leave out, from the most similar whole shapes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lineament.arrays import Complexes, Floats
from lineament.errors import InputError
from lineament.shapes.scheme import mirror
from lineament.shapes.similarity import as_complex, as_points
from lineament.training.data.faces import LabelledFace

_NEIGHBOURS = 12
_MOST_EXAMPLES = 6000  # before mirroring; it bounds the time for each face
# A yaw this far off costs as much as leaving a hundredth of the points' variance unexplained.
_YAW_TOLERANCE_DEGREES = 20.0
# The neighbours miss the labelled points a little. That is carried over to the points nearby.
_RESIDUAL_REACH = 0.6  # in RMS radii of the shape
_RESIDUAL_RIDGE = 0.1


def complete_shapes(
    faces: Sequence[LabelledFace], examples: Sequence[LabelledFace]
) -> list[LabelledFace]:
    """The faces with every point placed, after those of `examples` that have all 68."""
    if all(face.labelled.all() for face in faces):
        return list(faces)
    whole = [face for face in examples if face.labelled.all()]
    if not whole:
        raise InputError("Some faces must have all 68 points, to show where missing points lie.")
    known = _Examples(whole[:: 1 + len(whole) // _MOST_EXAMPLES])
    return [known.complete(face) for face in faces]


class _Examples:
    """Whole shapes and their mirror images, as complex numbers, centred and of unit length."""

    def __init__(self, faces: Sequence[LabelledFace]) -> None:
        points = np.array([face.points for face in faces])
        shapes = as_complex(np.concatenate([points, mirror(points)]))
        shapes -= shapes.mean(axis=1, keepdims=True)
        self._shapes = shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
        self._squares = np.abs(self._shapes) ** 2
        yaws = np.array([face.yaw for face in faces], np.float32)  # None becomes NaN
        self._yaws = np.concatenate([yaws, -yaws])

    def complete(self, face: LabelledFace) -> LabelledFace:
        labelled = face.labelled
        if labelled.all():
            return face
        known = as_complex(face.points[labelled])
        estimate = self._neighbours(known, labelled, face.yaw).mean(axis=0)
        estimate += _interpolated(known - estimate[labelled], estimate, labelled)
        points = np.where(labelled[:, None], face.points, as_points(estimate))
        return replace(face, points=points)

    def _neighbours(self, known: Complexes, labelled: np.ndarray, yaw: float | None) -> Complexes:
        """The examples that a similarity best carries onto the known points, carried there."""
        target = np.zeros(len(labelled), np.complex64)
        target[labelled] = known - known.mean()
        weights = labelled.astype(np.float32)
        centres = self._shapes @ weights.astype(np.complex64) / len(known)
        spreads = self._squares @ weights - len(known) * np.abs(centres) ** 2
        turns = (self._shapes @ target.conj()).conj() / spreads
        costs = 1 - np.abs(turns) ** 2 * spreads / np.linalg.norm(target) ** 2
        if yaw is not None:
            costs += 0.01 * np.nan_to_num((self._yaws - yaw) / _YAW_TOLERANCE_DEGREES) ** 2
        best = np.argpartition(costs, min(_NEIGHBOURS, len(costs)) - 1)[:_NEIGHBOURS]
        return (self._shapes[best] - centres[best, None]) * turns[best, None] + known.mean()


def _interpolated(residuals: Complexes, shape: Complexes, labelled: np.ndarray) -> Complexes:
    """Residuals at all points of `shape` from those at its labelled ones, by a Gaussian process."""
    distances: Floats = np.abs(shape[:, None] - shape[labelled]) / shape.std()
    kernel = np.exp(-((distances / _RESIDUAL_REACH) ** 2) / 2)
    gram = kernel[labelled] + _RESIDUAL_RIDGE * np.eye(len(residuals))
    return kernel @ np.linalg.solve(gram, residuals)

"""The 3D shape model of Eq. 1: s(p) = s R (s0 + Phi q) + t, seen orthographically."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lineament.arrays import Floats, seal_weights
from lineament.backends.layout import PITCH, RIGID, ROLL, SCALE, YAW, X, Y
from lineament.errors import ModelError
from lineament.shapes import model3d_kernels
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import FaceSpace

LEAST_PRIOR = 1e-9
"""Added to every parameter's prior, so that the normal equations are never singular."""

_LABEL_NOISE = 0.01  # in face widths; it weighs the prior
_FIT_STEPS = 8


def rotation(angles: Floats) -> Floats:
    """Rz(roll) Rx(pitch) Ry(yaw) for `(3,)` or `(n, 3)` pitch, yaw, roll."""
    sp, sy, sr = np.sin(angles).T  # the sines of pitch, yaw and roll
    cp, cy, cr = np.cos(angles).T
    rows = [
        [cr * cy - sr * sp * sy, -sr * cp, cr * sy + sr * sp * cy],
        [sr * cy + cr * sp * sy, cr * cp, sr * sy - cr * sp * cy],
        [-cp * sy, sp, cp * cy],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


@dataclass(frozen=True, eq=False)
class ShapeModel3D:
    """Parameters are `(faces, 6 + modes)`, in the columns that `layout` names.

    The scale is in pixels per face unit, the angles in radians, the shift in pixels, and the
    non-rigid q in standard deviations.
    """

    mean: Floats
    """`(68, 3)` in face units."""
    modes: Floats
    """`(modes, 68, 3)`, each one standard deviation long."""

    def __post_init__(self) -> None:
        seal_weights("the 3D mean shape", self.mean, POINTS, 3)
        seal_weights("the 3D shape modes", self.modes, None, POINTS, 3)
        if len(self.modes) > 3 * POINTS:
            raise ModelError("the 3D shape model has more modes than a shape has numbers")

    @property
    def size(self) -> int:
        """How many parameters a face has."""
        return RIGID + len(self.modes)

    def posed(self, params: Floats) -> Floats:
        """`(faces, 68, 3)` points in pixels, with depth measured from the model's origin."""
        solid = self.mean + np.tensordot(params[:, RIGID:], self.modes, 1)
        rotations = rotation(params[:, PITCH : ROLL + 1])
        posed = solid @ (params[:, SCALE, None, None] * rotations.mT)
        posed[..., :2] += params[:, None, X : Y + 1]
        return posed

    def project(self, params: Floats) -> Floats:
        """`(faces, 68, 2)` points in pixels."""
        return self.posed(params)[..., :2]

    def linearise(self, params: Floats) -> tuple[Floats, Floats]:
        """One face's `(68, 2)` shape, and its flat `(parameters, 136)` derivative."""
        shape, jacobian = model3d_kernels.linearise(params, self.mean, self.modes)
        return shape.reshape(POINTS, 2), jacobian

    def approach(self, params: Floats, targets: Floats, prior: Floats) -> None:
        """Move one face's float64 `params` by a Gauss-Newton step towards `(68, 2)` points.

        `prior` weighs each parameter's square against a squared pixel.
        """
        flat_targets = np.array(targets, float).ravel()
        model3d_kernels.approach(params, self.mean, self.modes, flat_targets, prior)

    def fit(self, shapes: Floats, start: Floats | None = None, steps: int = _FIT_STEPS) -> Floats:
        """The most probable parameters of `(faces, 68, 2)` shapes."""
        params = self._frontal(shapes) if start is None else np.array(start, float, order="C")
        prior = np.zeros(self.size)
        prior[PITCH] = 1
        prior[YAW] = 1
        prior[RIGID:] = 1
        for face_params, shape in zip(params, shapes, strict=True):
            weights = prior * (_LABEL_NOISE * face_params[SCALE]) ** 2 + LEAST_PRIOR
            for _ in range(steps):
                self.approach(face_params, shape, weights)
        return params

    @cached_property
    def face_space(self) -> FaceSpace:
        """Of its mean, seen from the front."""
        return FaceSpace(self.mean[:, :2])

    def _frontal(self, shapes: Floats) -> Floats:
        """The parameters of the mean face, seen from the front, laid on each shape."""
        turn, centre = self.face_space.place(shapes)
        params = np.zeros((len(shapes), self.size))
        params[:, SCALE] = np.abs(turn[:, 0])
        params[:, ROLL] = np.angle(turn[:, 0])
        params[:, X] = centre[:, 0].real
        params[:, Y] = centre[:, 0].imag
        return params

"""The 3D shape model of Eq. 1: s(p) = s R (s0 + Phi q) + t, seen orthographically."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lineament.arrays import Floats, seal_weights
from lineament.backends.layout import PITCH, RIGID, ROLL, SCALE, X, Y
from lineament.errors import ModelError
from lineament.shapes import model3d_kernels
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import FaceSpace

_LABEL_NOISE = 0.01  # in face widths; it weighs the prior on q
_FIT_STEPS = 8


def rotation(angles: Floats) -> Floats:
    """Rz(roll) Rx(pitch) Ry(yaw) for `(3,)` or `(n, 3)` pitch, yaw, roll."""
    (sp, sy, sr), (cp, cy, cr) = np.sin(angles).T, np.cos(angles).T
    rows = [
        [cr * cy - sr * sp * sy, -sr * cp, cr * sy + sr * sp * cy],
        [sr * cy + cr * sp * sy, cr * cp, sr * sy - cr * sp * cy],
        [-cp * sy, sp, cp * cy],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


@dataclass(frozen=True, eq=False)
class ShapeModel3D:
    """Parameters are `(faces, 6 + modes)`: pixels per unit, radians, pixels, and deviations."""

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
        return RIGID + len(self.modes)

    def posed(self, params: Floats) -> Floats:
        """`(faces, 68, 3)` points in pixels, with depth measured from the model's origin."""
        solid = self.mean + np.tensordot(params[:, RIGID:], self.modes, 1)
        posed = solid @ (params[:, SCALE, None, None] * rotation(params[:, PITCH:X]).mT)
        posed[..., :2] += params[:, None, X:RIGID]
        return posed

    def project(self, params: Floats) -> Floats:
        return self.posed(params)[..., :2]

    def linearise(self, params: Floats) -> tuple[Floats, Floats]:
        """One face's `(68, 2)` shape, and its flat `(parameters, 136)` derivative."""
        shape, jacobian = model3d_kernels.linearise(params, self.mean, self.modes)
        return shape.reshape(POINTS, 2), jacobian

    def approach(self, params: Floats, targets: Floats, prior: Floats) -> None:
        """Move one face's float64 `params` by a Gauss-Newton step towards `(68, 2)` points.

        `prior` weighs each parameter's square against a squared pixel.
        """
        model3d_kernels.approach(
            params, self.mean, self.modes, np.array(targets, float).ravel(), prior
        )

    def fit(self, shapes: Floats, start: Floats | None = None, steps: int = _FIT_STEPS) -> Floats:
        """The most probable parameters of `(faces, 68, 2)` shapes."""
        params = self._frontal(shapes) if start is None else np.array(start, float, order="C")
        prior = np.zeros(self.size)
        prior[PITCH:ROLL], prior[RIGID:] = 1.0, 1.0
        for face, shape in zip(params, shapes, strict=True):
            weights = prior * (_LABEL_NOISE * face[SCALE]) ** 2 + 1e-9
            for _ in range(steps):
                self.approach(face, shape, weights)
        return params

    @cached_property
    def _flat(self) -> FaceSpace:
        return FaceSpace(self.mean[:, :2])

    def _frontal(self, shapes: Floats) -> Floats:
        turn, centre = (part[:, 0] for part in self._flat.place(shapes))
        params = np.zeros((len(shapes), self.size))
        params[:, SCALE], params[:, ROLL] = np.abs(turn), np.angle(turn)
        params[:, X], params[:, Y] = centre.real, centre.imag
        return params

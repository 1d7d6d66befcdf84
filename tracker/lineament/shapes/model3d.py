"""The 3D shape model of Eq. 1: s(p) = s R (s0 + Phi q) + t, seen orthographically."""

from dataclasses import dataclass

import numpy as np

from lineament.arrays import Floats, seal_weights
from lineament.backends.layout import PITCH, RIGID, ROLL, SCALE, YAW, X, Y
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import FaceFrame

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

    @property
    def size(self) -> int:
        return RIGID + len(self.modes)

    def posed(self, params: Floats) -> Floats:
        """`(faces, 68, 3)` points in pixels, with depth measured from the model's origin."""
        solid = self.mean + np.tensordot(params[:, RIGID:], self.modes, 1)
        posed = solid @ self._camera(params)
        posed[..., :2] += params[:, None, X:RIGID]
        return posed

    def project(self, params: Floats) -> Floats:
        return self.posed(params)[..., :2]

    def jacobian(self, params: Floats) -> Floats:
        """`(faces, parameters, 136)`: the derivative of the flat projected shape."""
        offsets = self.posed(params)
        offsets[..., :2] -= params[:, None, X:RIGID]
        roll = params[:, ROLL]
        turns = [
            np.stack([np.cos(roll), np.sin(roll), 0 * roll], axis=-1),
            rotation(params[:, PITCH:X])[:, :, 1],
            np.tile([0.0, 0.0, 1.0], (len(params), 1)),
        ]
        jacobian = np.zeros((len(params), self.size, POINTS, 2))
        jacobian[:, SCALE] = offsets[..., :2] / params[:, SCALE, None, None]
        for column, axis in zip((PITCH, YAW, ROLL), turns, strict=True):
            jacobian[:, column] = np.cross(axis[:, None], offsets)[..., :2]
        jacobian[:, X, :, 0] = jacobian[:, Y, :, 1] = 1
        jacobian[:, RIGID:] = self.modes @ self._camera(params)[:, None, :, :2]
        return jacobian.reshape(len(params), self.size, -1)

    def fit(self, shapes: Floats, start: Floats | None = None, steps: int = _FIT_STEPS) -> Floats:
        """The most probable parameters of `(faces, 68, 2)` shapes, by Gauss-Newton."""
        params = self._frontal(shapes) if start is None else start.copy()
        prior = np.zeros(self.size)
        prior[PITCH:ROLL], prior[RIGID:] = 1.0, 1.0
        weights = prior * (_LABEL_NOISE * params[:, SCALE, None]) ** 2 + 1e-9
        for _ in range(steps):
            jacobian = self.jacobian(params)
            residual = (shapes - self.project(params)).reshape(len(params), -1, 1)
            hessian = jacobian @ jacobian.mT + weights[:, None] * np.eye(self.size)
            gradient = jacobian @ residual - (weights * params)[..., None]
            params += np.linalg.solve(hessian, gradient)[..., 0]
        return params

    def _camera(self, params: Floats) -> Floats:
        return params[:, SCALE, None, None] * rotation(params[:, PITCH:X]).mT

    def _frontal(self, shapes: Floats) -> Floats:
        turn, centre = (part[:, 0] for part in FaceFrame(self.mean[:, :2]).place(shapes))
        params = np.zeros((len(shapes), self.size))
        params[:, SCALE], params[:, ROLL] = np.abs(turn), np.angle(turn)
        params[:, X], params[:, Y] = centre.real, centre.imag
        return params

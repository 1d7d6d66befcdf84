"""Head pose from the 3D shape model."""

import math
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Floats
from lineament.backends.cpu.tracks import solve_pose
from lineament.backends.layout import POINTS
from lineament.shapes.model3d import ShapeModel3D, rotation
from lineament.shapes.scheme import JAW, eye_span

_EYE_SPAN_MM = 90.0  # an average adult's, between the outer corners
_POINT_NOISE, _OUTLINE_NOISE = 0.008, 0.03  # in face widths


@dataclass(frozen=True)
class Pose:
    """A head in the camera's axes: x to the image's right, y down, z away."""

    yaw: float
    """Degrees; positive turns the nose to the image's left."""
    pitch: float
    """Degrees; positive looks down."""
    roll: float
    """Degrees; positive is clockwise in the image."""
    position: tuple[float, float, float]
    """Millimetres from the camera to the middle of the face, for a head of average size."""

    @property
    def rotation(self) -> Floats:
        """`(3, 3)`, from the head's axes to the camera's: Rz(roll) Rx(pitch) Ry(yaw)."""
        return rotation(np.radians([self.pitch, self.yaw, self.roll]))

    def relative_to(self, neutral: "Pose") -> "Pose":
        turn = self.rotation @ neutral.rotation.T
        yaw, pitch = math.atan2(-turn[2, 0], turn[2, 2]), math.asin(max(-1, min(1, turn[2, 1])))
        roll = math.atan2(-turn[0, 1], turn[1, 1])
        x, y, z = (now - then for now, then in zip(self.position, neutral.position, strict=True))
        return Pose(math.degrees(yaw), math.degrees(pitch), math.degrees(roll), (x, y, z))


def default_focal_length(width: int, height: int) -> float:
    """OpenFace's guess for an uncalibrated camera, in pixels."""
    return (500 * width / 640 + 500 * height / 480) / 2


class PoseSolver:
    """Eq. 1's rigid part in closed form: a linear camera, with expressions treated as noise."""

    def __init__(self, model: ShapeModel3D) -> None:
        noise = np.full(POINTS, _POINT_NOISE)
        noise[JAW] = _OUTLINE_NOISE
        design = np.column_stack([model.mean, np.ones(POINTS)])
        solvers = []
        for axis in range(2):
            modes = model.modes[..., axis]
            weighted = np.linalg.solve(modes.T @ modes + np.diag(noise**2), design).T
            solvers.append(np.linalg.solve(weighted @ design, weighted))
        self._solvers = np.array(solvers)
        self._millimetres = _EYE_SPAN_MM / float(eye_span(model.mean))

    def yaw(self, points: Floats) -> float:
        """In degrees, as the face appears, wherever it is in the frame."""
        return self.solve(points, 1, 1, 1e9).yaw

    def solve(self, points: Floats, width: int, height: int, focal_length: float) -> Pose:
        centre = (width - 1) / 2, (height - 1) / 2
        yaw, pitch, roll, x, y, z = solve_pose(
            points, self._solvers, *centre, focal_length, self._millimetres
        )
        return Pose(yaw, pitch, roll, (x, y, z))

"""Head pose from the 3D shape model."""

import math
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Buffer, Floats
from lineament.backends.cpu.compiler import kernel
from lineament.shapes.model3d import ShapeModel3D, rotation
from lineament.shapes.scheme import JAW, POINTS, eye_span

_EYE_SPAN_MM = 90.0  # an average adult's, between the outer corners
_NOSE_DEPTH = 0.5  # how far the tip lies before those corners, in eye spans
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
        # Photographs hardly tell a deep head that turns a little from a flat one that turns a lot.
        nose = (model.mean[36, 2] - model.mean[30, 2]) / eye_span(model.mean)
        deepening = _NOSE_DEPTH / max(nose, _NOSE_DEPTH / 10)
        design = np.column_stack([model.mean * (1, 1, deepening), np.ones(POINTS)])
        solvers = []
        for axis in range(2):
            modes = model.modes[..., axis]
            weighted = np.linalg.solve(modes.T @ modes + np.diag(noise**2), design).T
            solvers.append(np.linalg.solve(weighted @ design, weighted))
        self._solvers = np.array(solvers)
        self._millimetres = _EYE_SPAN_MM / float(eye_span(model.mean))

    def yaw(self, points: Floats) -> float:
        return self.solve(points, 1, 1, None).yaw

    def solve(self, points: Floats, width: int, height: int, focal_length: float | None) -> Pose:
        """Without a focal length, the angles are those seen along the line from camera to face.

        A guessed one serves for the position, but would bend the angles of cropped or zoomed video.
        """
        centre = (width - 1) / 2, (height - 1) / 2
        focal = float(focal_length or default_focal_length(width, height))
        yaw, pitch, roll, x, y, z = solve_pose(
            points, self._solvers, *centre, focal, focal_length is not None, self._millimetres
        )
        return Pose(yaw, pitch, roll, (x, y, z))


@kernel
def solve_pose(
    points: Buffer,
    solvers: Buffer,
    centre_x: float,
    centre_y: float,
    focal: float,
    calibrated: bool,
    unit: float,
) -> tuple[float, float, float, float, float, float]:
    """Yaw, pitch and roll in degrees, then x, y and z, with a face `unit` wide."""
    # The solvers know how x and y vary on an upright face, so level the eyes first.
    level = complex(points[45, 0] - points[36, 0], points[45, 1] - points[36, 1])
    level /= abs(level) + 1e-9
    camera = np.zeros(4, np.complex128)
    for point in range(len(points)):
        upright = complex(points[point, 0], points[point, 1]) * level.conjugate()
        for column in range(4):
            x, y = solvers[0, column, point], solvers[1, column, point]
            camera[column] += complex(x * upright.real, y * upright.imag) * level
    turn = np.empty((3, 3))
    for column in range(3):
        turn[0, column], turn[1, column] = camera[column].real, camera[column].imag
    # The nearest two orthonormal rows: times the inverse root of their 2 x 2 Gram matrix.
    a, b, c = (turn[0] ** 2).sum(), (turn[0] * turn[1]).sum(), (turn[1] ** 2).sum()
    root = math.sqrt(max(a * c - b * b, 1e-12))
    trace = math.sqrt(a + c + 2 * root)
    first = ((c + root) * turn[0] - b * turn[1]) / (root * trace)
    turn[1] = ((a + root) * turn[1] - b * turn[0]) / (root * trace)
    turn[0] = first
    for column in range(3):
        after, last = (column + 1) % 3, (column + 2) % 3
        turn[2, column] = turn[0, after] * turn[1, last] - turn[0, last] * turn[1, after]

    # That is the head as seen along its own ray. Swing the ray onto the camera's axis.
    x, y = (camera[3].real - centre_x) / focal, (camera[3].imag - centre_y) / focal
    length = math.sqrt(1 + x * x + y * y)
    for column in range(3 if calibrated else 0):
        along = x * turn[0, column] + y * turn[1, column]
        lean = (turn[2, column] - along / (1 + length)) / length
        turn[0, column] += x * lean
        turn[1, column] += y * lean
        turn[2, column] = (turn[2, column] - along) / length
    depth = focal * unit / (trace / 2)
    return (
        math.degrees(math.atan2(-turn[2, 0], turn[2, 2])),
        math.degrees(math.asin(max(-1.0, min(1.0, turn[2, 1])))),
        math.degrees(math.atan2(-turn[0, 1], turn[1, 1])),
        x * depth,
        y * depth,
        depth,
    )

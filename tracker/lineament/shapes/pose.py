"""Head pose from the 3D shape model."""

import math
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Floats, seal_weights
from lineament.backends.cpu.compiler import kernel
from lineament.backends.cpu.crops import place
from lineament.shapes.model3d import ShapeModel3D, rotation
from lineament.shapes.scheme import JAW, POINTS, eye_span

_EYE_SPAN_MM = 90.0  # an average adult's, between the outer corners
_NOSE_DEPTH = 0.5  # how far the tip lies before those corners, in eye spans
# How far a fitted point is off, in face widths.
_POINT_NOISE = 0.008
_OUTLINE_NOISE = 0.03
# Near frontal the 3D model is good alone, and only a share of the correction helps.
_FRONTAL_SHARE = 0.35
_WHOLLY_CORRECTED_SINE = 0.75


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
        yaw, pitch, roll = _angles(self.rotation @ neutral.rotation.T)
        x, y, z = np.subtract(self.position, neutral.position).tolist()
        return Pose(yaw=yaw, pitch=pitch, roll=roll, position=(x, y, z))


def default_focal_length(width: int, height: int) -> float:
    """OpenFace's guess for an uncalibrated camera, in pixels."""
    return (500 * width / 640 + 500 * height / 480) / 2


@dataclass(frozen=True, eq=False)
class PoseCorrection:
    """What labelled poses add to the 3D model's camera.

    Outline points slide over a turning head, and those that are turned away are only guessed. So
    the 3D model alone reads a profile as about 55 degrees.
    """

    weights: Floats
    """`(2, 4, 68, 2)`: each entry of the camera, from a shape in face units."""

    def __post_init__(self) -> None:
        seal_weights("the pose's correction", self.weights, 2, 4, POINTS, 2)


class PoseSolver:
    """Eq. 1's rigid part in closed form: a linear camera, with expressions treated as noise."""

    def __init__(self, model: ShapeModel3D, correction: PoseCorrection | None = None) -> None:
        noise = np.full(POINTS, _POINT_NOISE)
        noise[JAW] = _OUTLINE_NOISE
        # Photographs hardly tell a deep head that turns a little from a flat one that turns a lot.
        nose = (model.mean[36, 2] - model.mean[30, 2]) / eye_span(model.mean)
        deepening = _NOSE_DEPTH / max(nose, _NOSE_DEPTH / 10)
        self.head = model.mean * (1, 1, deepening)
        """`(68, 3)`: the average head, in face units."""
        design = np.column_stack([self.head, np.ones(POINTS)])
        self.weights = np.zeros((2, 4, POINTS, 2), np.float32)
        """Each entry of the camera, from a shape in face units."""
        for axis in range(2):
            modes = model.modes[..., axis]
            weighted = np.linalg.solve(modes.T @ modes + np.diag(noise**2), design).T
            self.weights[axis, ..., axis] = np.linalg.solve(weighted @ design, weighted)
        self._correction = np.array(correction.weights if correction else 0 * self.weights)
        self._placer = model.face_space.placement_matrix
        self._millimetres = _EYE_SPAN_MM / float(eye_span(model.mean))
        self._head_millimetres = self.head * self._millimetres

    def yaw(self, points: Floats) -> float:
        return self.solve(points, 1, 1, None).yaw

    def solve(self, points: Floats, width: int, height: int, focal_length: float | None) -> Pose:
        """Without a focal length, the angles are those seen along the line from camera to face.

        A guessed one serves for the position, but would bend the angles of cropped or zoomed video.
        """
        centre_x = (width - 1) / 2
        centre_y = (height - 1) / 2
        focal = float(focal_length or default_focal_length(width, height))
        yaw, pitch, roll, x, y, z = _solve_pose(
            points,
            self._placer,
            self.weights,
            self._correction,
            centre_x,
            centre_y,
            focal,
            focal_length is not None,
            self._millimetres,
        )
        return Pose(yaw=yaw, pitch=pitch, roll=roll, position=(x, y, z))

    def lift(self, points: Floats, pose: Pose, width: int, height: int, focal: float) -> Floats:
        """`(68, 3)` millimetres in the camera's axes, for a `pose` against the camera's own axis.

        Each point lies on the ray through its pixel, as deep as on the average head in that pose.
        """
        centre_x = (width - 1) / 2
        centre_y = (height - 1) / 2
        head = self._head_millimetres
        depth = pose.position[2]
        return _lift(points, head, pose.yaw, pose.pitch, depth, centre_x, centre_y, float(focal))


@kernel
def _lift(
    points: Floats,
    head: Floats,
    yaw: float,
    pitch: float,
    depth: float,
    centre_x: float,
    centre_y: float,
    focal: float,
) -> Floats:
    # The last row of the head's rotation, which its roll does not change.
    along_x = -math.cos(math.radians(pitch)) * math.sin(math.radians(yaw))
    along_y = math.sin(math.radians(pitch))
    along_z = math.cos(math.radians(pitch)) * math.cos(math.radians(yaw))
    solid = np.empty((len(points), 3), np.float32)
    for point in range(len(points)):
        z = depth + along_x * head[point, 0] + along_y * head[point, 1] + along_z * head[point, 2]
        solid[point, 0] = (points[point, 0] - centre_x) * z / focal
        solid[point, 1] = (points[point, 1] - centre_y) * z / focal
        solid[point, 2] = z
    return solid


@kernel
def _solve_pose(
    points: Floats,
    placer: Floats,
    weights: Floats,
    correction: Floats,
    centre_x: float,
    centre_y: float,
    focal: float,
    against_axis: bool,
    face_millimetres: float,
) -> tuple[float, float, float, float, float, float]:
    """Yaw, pitch and roll in degrees, then x, y and z in millimetres."""
    camera = _affine_camera(points, placer, weights, correction)
    turn, pixels_per_face = _nearest_rotation(camera)
    # The line to the face passes through (x, y, 1).
    x = (camera[0, 3] - centre_x) / focal
    y = (camera[1, 3] - centre_y) / focal
    if against_axis:
        _turn_onto_axis(turn, x, y)
    yaw, pitch, roll = _angles(turn)
    depth = focal * face_millimetres / pixels_per_face
    return yaw, pitch, roll, x * depth, y * depth, depth


@kernel
def _affine_camera(points: Floats, placer: Floats, weights: Floats, correction: Floats) -> Floats:
    """The `(2, 4)` matrix that best takes the 3D mean shape to `points`."""
    # The weights know how x and y vary on an upright face, so they get it in face units.
    placement = np.empty((1, 4), np.float32)
    upright = np.empty((1, len(points), 2), np.float32)
    place(points.reshape(upright.shape), placer, placement, upright)
    turn = complex(placement[0, 0], placement[0, 1])
    camera = _weighted_sums(weights, upright)
    change = _weighted_sums(correction, upright)
    across = camera[0, 0] + change[0, 0]
    along = camera[0, 2] + change[0, 2]
    sine_of_yaw = abs(along) / (math.hypot(across, along) + 1e-9)
    share = min(1.0, max(_FRONTAL_SHARE, sine_of_yaw / _WHOLLY_CORRECTED_SINE))
    for column in range(4):
        x = camera[0, column] + share * change[0, column]
        y = camera[1, column] + share * change[1, column]
        turned = complex(x, y) * turn
        camera[0, column] = turned.real
        camera[1, column] = turned.imag
    for row in range(2):
        camera[row, 3] += placement[0, 2 + row]
    return camera


@kernel
def _weighted_sums(weights: Floats, upright: Floats) -> Floats:
    """`(2, 4)`, from the weights of each entry."""
    flat = upright.reshape(-1)
    rows = weights.reshape(8, -1)
    sums = np.empty((2, 4))
    for row in range(len(rows)):
        total = np.float32(0)
        for index in range(len(flat)):
            total += rows[row, index] * flat[index]
        sums[row // 4, row % 4] = total
    return sums


@kernel
def _nearest_rotation(camera: Floats) -> tuple[Floats, float]:
    """The rotation and the scale whose projection is most like the camera's."""
    # The nearest orthonormal rows are the camera's times the inverse root of their Gram matrix.
    xx = xy = yy = 0.0
    for column in range(3):
        xx += camera[0, column] * camera[0, column]
        xy += camera[0, column] * camera[1, column]
        yy += camera[1, column] * camera[1, column]
    determinant = math.sqrt(max(xx * yy - xy * xy, 1e-12))  # of the root, as is the trace
    trace = math.sqrt(xx + yy + 2 * determinant)
    turn = np.empty((3, 3))
    for column in range(3):
        x = camera[0, column]
        y = camera[1, column]
        turn[0, column] = ((yy + determinant) * x - xy * y) / (determinant * trace)
        turn[1, column] = ((xx + determinant) * y - xy * x) / (determinant * trace)
    for column in range(3):  # the third row is their cross product
        second = (column + 1) % 3
        third = (column + 2) % 3
        turn[2, column] = turn[0, second] * turn[1, third] - turn[0, third] * turn[1, second]
    return turn, trace / 2


@kernel
def _turn_onto_axis(turn: Floats, x: float, y: float) -> None:
    """Make a rotation that is seen along the line through (x, y, 1) one in the camera's axes."""
    length = math.sqrt(1 + x * x + y * y)
    for column in range(3):
        along = x * turn[0, column] + y * turn[1, column]
        lean = (turn[2, column] - along / (1 + length)) / length
        turn[0, column] += x * lean
        turn[1, column] += y * lean
        turn[2, column] = (turn[2, column] - along) / length


@kernel
def _angles(turn: Floats) -> tuple[float, float, float]:
    """The yaw, pitch and roll of Rz(roll) Rx(pitch) Ry(yaw), in degrees."""
    yaw = math.atan2(-turn[2, 0], turn[2, 2])
    pitch = math.asin(max(-1.0, min(1.0, turn[2, 1])))
    roll = math.atan2(-turn[0, 1], turn[1, 1])
    return math.degrees(yaw), math.degrees(pitch), math.degrees(roll)

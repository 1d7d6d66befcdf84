"""The direction in which the eyes look."""

import math
from typing import NamedTuple

from lineament.backends.cpu.compiler import kernel
from lineament.shapes.pose import Pose


class Gaze(NamedTuple):
    yaw: float
    """Degrees; positive looks to the image's left."""
    pitch: float
    """Degrees; positive looks down."""

    @property
    def direction(self) -> tuple[float, float, float]:
        """A unit vector: x to the image's right, y down, z away from the camera."""
        return _direction(float(self.yaw), float(self.pitch))


def gaze_of(head: Pose, eyes: Gaze) -> Gaze:
    """Where eyes that are turned this far in the head look."""
    return Gaze(*_turned(eyes.yaw, eyes.pitch, head.yaw, head.pitch, head.roll))


@kernel
def _direction(yaw: float, pitch: float) -> tuple[float, float, float]:
    """Straight at the camera, turned by Rx(pitch) Ry(yaw), as a `Pose` turns the nose."""
    yaw = math.radians(yaw)
    pitch = math.radians(pitch)
    return -math.sin(yaw), math.sin(pitch) * math.cos(yaw), -math.cos(pitch) * math.cos(yaw)


@kernel
def _turned(
    yaw: float, pitch: float, head_yaw: float, head_pitch: float, head_roll: float
) -> tuple[float, float]:
    x, y, z = _direction(yaw, pitch)
    z, x = _rotated(z, x, head_yaw)
    y, z = _rotated(y, z, head_pitch)
    x, y = _rotated(x, y, head_roll)
    return math.degrees(math.atan2(-x, math.hypot(y, z))), math.degrees(math.atan2(y, -z))


@kernel
def _rotated(first: float, second: float, degrees: float) -> tuple[float, float]:
    cosine = math.cos(math.radians(degrees))
    sine = math.sin(math.radians(degrees))
    return cosine * first - sine * second, sine * first + cosine * second

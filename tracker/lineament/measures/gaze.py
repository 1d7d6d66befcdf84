"""The pupils, and where the eyes look: as people read it, and as OpenFace's columns mean it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lineament.arrays import Floats
from lineament.backends.cpu.compiler import kernel
from lineament.measures.base import Channel, Context, Measure, Values
from lineament.measures.eyes import OPEN
from lineament.measures.smoothing import frames_to_follow, gain
from lineament.responses.parts import EYE_CORNERS
from lineament.shapes.blendshapes import EYE_SHAPES
from lineament.shapes.gaze import Gaze, gaze_of
from lineament.tracking.observation import Observation

# A move of about this size is followed at once; a far smaller one is noise.
_PUPIL_NOISE = 0.012  # eye spans
_GAZE_NOISE_DEGREES = 2.0
_GAZE_PACE = 0.4  # against that of the points

# From `eyeLook` shapes to an eye's turn. In photographs most people look at the camera, so their
# eyes undo their head's turn: these are fitted to the commonest reading at each turn of the head.
_DEGREES_ACROSS = 26.0
_DEGREES_DOWN = 47.0
_DOWN_WHEN_LEVEL = 0.08

_IN, _OUT, _UP, _DOWN = (EYE_SHAPES.index(f"eyeLook{way}") for way in ("In", "Out", "Up", "Down"))
_SHAPES_PER_EYE = len(EYE_SHAPES)


class Pupils(Measure):
    """They ride on the steadied corners of their eyes."""

    name = "pupils"
    channels = tuple(
        Channel(f"pupil_{side}_{axis}", "px", decimals=2)
        for side in ("left", "right")
        for axis in "xy"
    )

    def __init__(self) -> None:
        self._offsets = np.zeros(2, np.complex128)

    def update(self, observation: Observation, values: Values, context: Context) -> Floats | None:
        if observation.reading is None:
            return None
        frames = frames_to_follow(observation.seconds, context.settings.smoothing)
        return _steady_pupils(observation.reading.pupils, values["points"], frames, self._offsets)


@kernel
def _steady_pupils(raw: Floats, points: Floats, frames: float, offsets: Any) -> Floats:
    """`offsets` are the pupils' from the middles of their eyes, and are brought up to date."""
    span = math.hypot(points[45, 0] - points[36, 0], points[45, 1] - points[36, 1])
    pupils = np.empty((2, 2), np.float32)
    for eye in range(2):
        outer, inner = EYE_CORNERS[eye]
        corners = complex(points[outer, 0] + points[inner, 0], points[outer, 1] + points[inner, 1])
        move = complex(raw[eye, 0], raw[eye, 1]) - corners / 2 - offsets[eye]
        offsets[eye] += move * gain(abs(move) ** 2, _PUPIL_NOISE * span, frames)
        pupils[eye, 0] = corners.real / 2 + offsets[eye].real
        pupils[eye, 1] = corners.imag / 2 + offsets[eye].imag
    return pupils


class _GazeMeasure(Measure):
    @classmethod
    def to_json(cls, value: Gaze | None) -> dict[str, Any] | None:
        if value is None:
            return None
        return {"yaw": round(value.yaw, 2), "pitch": round(value.pitch, 2)}


class EyeTurn(_GazeMeasure):
    """How far the open eyes are turned in the head."""

    name = "eye_turn"
    channels = tuple(Channel(f"eye_{angle}", "degrees", decimals=2) for angle in ("yaw", "pitch"))

    def __init__(self) -> None:
        self._angles = np.zeros(2)
        self._was_seen = False

    def recentred(self, context: Context) -> Context:
        return replace(context, neutral_eye_turn=Gaze(*self._angles.tolist()))

    def update(self, observation: Observation, values: Values, context: Context) -> Gaze | None:
        left, right = values["eye_states"]
        if observation.reading is None or OPEN not in (left, right):
            self._was_seen = False
            return None
        seconds = observation.seconds if self._was_seen else 0.0
        self._was_seen = True
        frames = frames_to_follow(seconds, context.settings.smoothing)
        shapes = observation.reading.shapes
        return Gaze(*_steady_turn(shapes, left == OPEN, right == OPEN, frames, self._angles))


@kernel
def _steady_turn(
    shapes: Floats, use_left: bool, use_right: bool, frames: float, angles: Floats
) -> tuple[float, float]:
    """`angles` are the last yaw and pitch, and are brought up to date."""
    left = shapes[:_SHAPES_PER_EYE]
    right = shapes[_SHAPES_PER_EYE:]
    across = use_left * (left[_OUT] - left[_IN]) + use_right * (right[_IN] - right[_OUT])
    down = use_left * (left[_DOWN] - left[_UP]) + use_right * (right[_DOWN] - right[_UP])
    eyes = use_left + use_right
    yaw_move = _DEGREES_ACROSS * across / eyes - angles[0]
    pitch_move = _DEGREES_DOWN * (down / eyes - _DOWN_WHEN_LEVEL) - angles[1]
    followed = gain(yaw_move**2 + pitch_move**2, _GAZE_NOISE_DEGREES, _GAZE_PACE * frames)
    angles[0] += followed * yaw_move
    angles[1] += followed * pitch_move
    return angles[0], angles[1]


class LineOfSight(_GazeMeasure):
    """The eyes' turn on top of the head's `pose`, and from the neutral face's."""

    name = "gaze"
    channels = tuple(
        Channel(f"gaze_{angle}", "degrees", decimals=2, label=angle) for angle in ("yaw", "pitch")
    )
    chart = "Gaze"

    def update(self, observation: Observation, values: Values, context: Context) -> Gaze | None:
        turn = values["eye_turn"]
        if turn is None:
            return None
        if neutral := context.neutral_eye_turn:
            turn = Gaze(yaw=turn.yaw - neutral.yaw, pitch=turn.pitch - neutral.pitch)
        return gaze_of(values["pose"], turn)


class CameraGaze(_GazeMeasure):
    """The eyes' turn on top of `camera_pose`."""

    name = "camera_gaze"
    channels = tuple(Channel(f"gaze_angle_{axis}", "radians", decimals=4) for axis in "xy")

    def update(self, observation: Observation, values: Values, context: Context) -> Gaze | None:
        turn = values["eye_turn"]
        return None if turn is None else gaze_of(values["camera_pose"], turn)

    @staticmethod
    def numbers(value: Gaze | None) -> Sequence[float]:
        """OpenFace's are atan2(x, -z) and atan2(y, -z), so the first is positive to the right."""
        if value is None:
            return math.nan, math.nan
        x, y, z = value.direction
        return math.atan2(x, -z), math.atan2(y, -z)

"""How open the eyes and the mouth are. Gaps are in eye spans."""

import math

from lineament.arrays import Floats
from lineament.backends.cpu.compiler import kernel
from lineament.measures.base import Channel, Context, Measure, Values
from lineament.tracking.observation import Observation

_CHART = "Eyes and mouth"

_TYPICAL_EYE_GAP = 0.085
_NARROWEST_EYE_GAP = 0.05
_SHUT_SHARE = 0.3  # of its usual gap, what the landmarks of a shut eye still show
# An eye's usual gap follows a wider one quickly, and a narrower one slowly.
_WIDENING_SECONDS = 0.3
_NARROWING_SECONDS = 3.0

_BLINK_BEGINS_BELOW = 0.5
_BLINK_HYSTERESIS = 0.15

_SHUT_MOUTH_GAP = 0.015
_WIDE_MOUTH_GAP = 0.4


class EyeOpenness(Measure):
    name = "eye_openness"
    channels = (
        Channel("eye_open_left", label="left eye"),
        Channel("eye_open_right", label="right eye"),
    )
    chart = _CHART

    def __init__(self) -> None:
        self._left = _Eye()
        self._right = _Eye()

    def update(
        self, observation: Observation, values: Values, context: Context
    ) -> tuple[float, float]:
        left_gap, right_gap = _eye_gaps(observation.fit.points)
        return (
            self._left.openness(left_gap, observation.seconds),
            self._right.openness(right_gap, observation.seconds),
        )


class _Eye:
    """Eyes differ, so each is measured against its own recent opening."""

    def __init__(self) -> None:
        self._usual_gap: float | None = None

    def openness(self, gap: float, seconds: float) -> float:
        usual = self._usual_gap or max(gap, _TYPICAL_EYE_GAP)
        memory = _WIDENING_SECONDS if gap > usual else _NARROWING_SECONDS
        weight = 1 - math.exp(-seconds / memory)
        self._usual_gap = max(_NARROWEST_EYE_GAP, usual + weight * (gap - usual))
        return _share(gap, _SHUT_SHARE * usual, usual)


class Blinking(Measure):
    name = "blinking"
    channels = (Channel("blinking", decimals=0),)

    def __init__(self) -> None:
        self._blinking = False

    def update(self, observation: Observation, values: Values, context: Context) -> bool:
        self._blinking = is_blinking(max(values["eye_openness"]), self._blinking)
        return self._blinking


def is_blinking(
    openness: float, was_blinking: bool, threshold: float = _BLINK_BEGINS_BELOW
) -> bool:
    if was_blinking:
        threshold += _BLINK_HYSTERESIS
    return openness < threshold


class MouthOpenness(Measure):
    name = "mouth_openness"
    channels = (Channel("mouth_open", label="mouth"),)
    chart = _CHART

    def update(self, observation: Observation, values: Values, context: Context) -> float:
        return _share(_lip_gap(observation.fit.points), _SHUT_MOUTH_GAP, _WIDE_MOUTH_GAP)


def _share(value: float, low: float, high: float) -> float:
    return min(1.0, max(0.0, (value - low) / (high - low)))


@kernel
def _gap(points: Floats, upper: int, lower: int) -> float:
    """How far one landmark lies below another, square to the line between the eyes."""
    span_x = points[45, 0] - points[36, 0]
    span_y = points[45, 1] - points[36, 1]
    x = points[lower, 0] - points[upper, 0]
    y = points[lower, 1] - points[upper, 1]
    return (y * span_x - x * span_y) / (span_x * span_x + span_y * span_y + 1e-9)


@kernel
def _eye_gaps(points: Floats) -> tuple[float, float]:
    left = (_gap(points, 37, 41) + _gap(points, 38, 40)) / 2
    right = (_gap(points, 43, 47) + _gap(points, 44, 46)) / 2
    return left, right


@kernel
def _lip_gap(points: Floats) -> float:
    return (_gap(points, 61, 67) + _gap(points, 62, 66) + _gap(points, 63, 65)) / 3

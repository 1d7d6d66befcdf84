"""The gaps between the landmarks of lids and lips, in eye spans, and how open the mouth is."""

import math

from lineament.arrays import Floats
from lineament.backends.cpu.compiler import kernel
from lineament.measures.base import Channel, Context, Measure, Values
from lineament.shapes.scheme import CHIN, NOSE_ROOT
from lineament.shapes.spot import centre_and_size
from lineament.tracking.observation import Observation

CHART = "Eyes and mouth"

_SHUT_MOUTH_GAP = 0.015
_WIDE_MOUTH_GAP = 0.4
_LEAST_SPAN = 1.5  # in RMS radii of the shape; a frontal face has about 1.6


class MouthOpenness(Measure):
    name = "mouth_openness"
    channels = (Channel("mouth_open", label="mouth"),)
    chart = CHART

    def update(self, observation: Observation, values: Values, context: Context) -> float:
        return share(_lip_gap(observation.fit.points), _SHUT_MOUTH_GAP, _WIDE_MOUTH_GAP)


def share(value: float, low: float, high: float) -> float:
    return min(1.0, max(0.0, (value - low) / (high - low)))


@kernel
def _gap(points: Floats, upper: int, lower: int) -> float:
    """How far one landmark lies below another, along the line from the nose's root to the chin."""
    down_x = points[CHIN, 0] - points[NOSE_ROOT, 0]
    down_y = points[CHIN, 1] - points[NOSE_ROOT, 1]
    x = points[lower, 0] - points[upper, 0]
    y = points[lower, 1] - points[upper, 1]
    return (x * down_x + y * down_y) / (math.hypot(down_x, down_y) + 1e-9)


@kernel
def _span(points: Floats) -> float:
    """The eye span. A profile's eyes line up, so it gets what its size suggests."""
    span = math.hypot(points[45, 0] - points[36, 0], points[45, 1] - points[36, 1])
    _, _, radius = centre_and_size(points)
    return max(span, _LEAST_SPAN * radius, 1e-9)


@kernel
def eye_gaps(points: Floats) -> tuple[float, float]:
    left = (_gap(points, 37, 41) + _gap(points, 38, 40)) / 2
    right = (_gap(points, 43, 47) + _gap(points, 44, 46)) / 2
    span = _span(points)
    return left / span, right / span


@kernel
def _lip_gap(points: Floats) -> float:
    gap = (_gap(points, 61, 67) + _gap(points, 62, 66) + _gap(points, 63, 65)) / 3
    return gap / _span(points)

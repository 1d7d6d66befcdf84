"""The gaps between the landmarks of lids and lips, in eye spans, and how open the mouth is."""

from lineament.arrays import Floats
from lineament.backends.cpu.compiler import kernel
from lineament.measures.base import Channel, Context, Measure, Values
from lineament.tracking.observation import Observation

CHART = "Eyes and mouth"

_SHUT_MOUTH_GAP = 0.015
_WIDE_MOUTH_GAP = 0.4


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
    """How far one landmark lies below another, square to the line between the eyes."""
    span_x = points[45, 0] - points[36, 0]
    span_y = points[45, 1] - points[36, 1]
    x = points[lower, 0] - points[upper, 0]
    y = points[lower, 1] - points[upper, 1]
    return (y * span_x - x * span_y) / (span_x * span_x + span_y * span_y + 1e-9)


@kernel
def eye_gaps(points: Floats) -> tuple[float, float]:
    left = (_gap(points, 37, 41) + _gap(points, 38, 40)) / 2
    right = (_gap(points, 43, 47) + _gap(points, 44, 46)) / 2
    return left, right


@kernel
def _lip_gap(points: Floats) -> float:
    return (_gap(points, 61, 67) + _gap(points, 62, 66) + _gap(points, 63, 65)) / 3

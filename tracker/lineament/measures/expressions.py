"""How open the eyes and the mouth are."""

import math

from lineament.arrays import Buffer, Floats
from lineament.backends.cpu.compiler import kernel

# Gaps are in eye spans.
_USUAL_EYE, _NARROWEST_EYE = 0.085, 0.05
_SHUT_SHARE = 0.3  # of its usual gap, what the landmarks of a shut eye still show
_SHUT_MOUTH, _WIDE_MOUTH = 0.015, 0.4
_RISE_SECONDS, _FALL_SECONDS = 0.3, 3.0
_SHUTS_BELOW, _HYSTERESIS = 0.5, 0.15


class Expressions:
    """One face's state. Eyes differ, so each is measured against its own recent opening."""

    def __init__(self) -> None:
        self._usual = [0.0, 0.0]
        self.eyes, self.mouth, self.blinking = (1.0, 1.0), 0.0, False

    def update(self, points: Floats, seconds: float) -> None:
        left, right, mouth = openings(points)
        self.eyes = self._openness(0, left, seconds), self._openness(1, right, seconds)
        self.blinking = is_blinking(max(self.eyes), self.blinking)
        self.mouth = _share(mouth, _SHUT_MOUTH, _WIDE_MOUTH)

    def _openness(self, eye: int, gap: float, seconds: float) -> float:
        usual = self._usual[eye] or max(gap, _USUAL_EYE)
        rate = 1 - math.exp(-seconds / (_RISE_SECONDS if gap > usual else _FALL_SECONDS))
        self._usual[eye] = max(_NARROWEST_EYE, usual + rate * (gap - usual))
        return _share(gap, _SHUT_SHARE * usual, usual)


def is_blinking(openness: float, was_blinking: bool, threshold: float = _SHUTS_BELOW) -> bool:
    return openness < threshold + _HYSTERESIS * was_blinking


def _share(value: float, low: float, high: float) -> float:
    return min(1.0, max(0.0, (value - low) / (high - low)))


@kernel
def openings(points: Buffer) -> tuple[float, float, float]:
    """The gaps of the left eye, the right eye and the lips, in eye spans."""
    dx, dy = points[45, 0] - points[36, 0], points[45, 1] - points[36, 1]
    down = (points[:, 1] * dx - points[:, 0] * dy) / (dx * dx + dy * dy + 1e-9)
    return (
        (down[40] + down[41] - down[37] - down[38]) / 2,
        (down[46] + down[47] - down[43] - down[44]) / 2,
        (down[65] + down[66] + down[67] - down[61] - down[62] - down[63]) / 3,
    )

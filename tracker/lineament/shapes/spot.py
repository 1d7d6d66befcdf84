"""A face's place and size, with no shape."""

import math
from typing import NamedTuple

from lineament.arrays import Buffer, Floats
from lineament.backends.cpu.compiler import kernel

_WIDTH_PER_RADIUS = 2.75  # a face's width over its points' RMS distance from their centroid
_SIZE_WEIGHT = 2  # in a mismatch, of the logarithm of the ratio of widths
_SAME_FACE = 0.45  # face widths between centres


class Spot(NamedTuple):
    """Where a face is, in pixels."""

    x: float
    y: float
    width: float

    @staticmethod
    def of(points: Floats) -> "Spot":
        x, y, radius = centre_and_size(points)
        return Spot(x=x, y=y, width=_WIDTH_PER_RADIUS * radius)

    def distance(self, other: "Spot") -> float:
        """In widths of the larger face."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.width, other.width, 1)

    def overlaps(self, other: "Spot") -> bool:
        """Whether the two are close enough to be one face."""
        return self.distance(other) < _SAME_FACE

    def mismatch(self, other: "Spot") -> float:
        """How unlike one face the two are, by place and by size."""
        ratio = max(self.width, 1) / max(other.width, 1)
        return self.distance(other) + _SIZE_WEIGHT * abs(math.log(ratio))


@kernel
def centre_and_size(points: Buffer) -> tuple[float, float, float]:
    """The centroid, and the root mean square distance from it."""
    x = 0.0
    y = 0.0
    for point in range(len(points)):
        x += points[point, 0] / len(points)
        y += points[point, 1] / len(points)
    squares = 0.0
    for point in range(len(points)):
        squares += (points[point, 0] - x) ** 2 + (points[point, 1] - y) ** 2
    return x, y, math.sqrt(squares / len(points))

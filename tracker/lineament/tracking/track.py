"""One face through time."""

import math

import numpy as np

from lineament.arrays import Floats
from lineament.fitters.base import Fit
from lineament.measures.expressions import Expressions
from lineament.measures.smoothing import smoothed
from lineament.shapes.spot import Spot

_COASTING_SECONDS = 0.1
_VELOCITY_SECONDS = 0.03
# How far, in face widths, a face may come back from where it was lost.
_REACH, _REACH_PER_SECOND, _FASTEST, _CARRIED_SECONDS = 1.0, 1.5, 10.0, 0.5


class Track:
    def __init__(self, id_: int, fit: Fit, clock: float) -> None:
        self.id, self.expressions = id_, Expressions()
        self.resume(fit, clock)

    def resume(self, fit: Fit, clock: float) -> None:
        """Take up a face with no knowledge of its motion."""
        self.fit, self.points, self.spot = fit, fit.points.copy(), Spot.of(fit.points)
        self.seen_at = self.tried_at = clock
        self._shape, self._velocity = fit.points.copy(), 0j
        self.expressions.update(fit.points, 0.0)

    def follow(self, fit: Fit, spot: Spot, clock: float, smoothing: float) -> None:
        seconds = clock - self.seen_at
        velocity = complex(spot.x - self.spot.x, spot.y - self.spot.y) / seconds
        self._velocity += (velocity - self._velocity) * -math.expm1(-seconds / _VELOCITY_SECONDS)
        self.points = smoothed(self.points, fit.points, seconds, smoothing)
        self.fit, self.spot, self._shape = fit, spot, fit.points.copy()
        self.seen_at = self.tried_at = clock
        self.expressions.update(fit.points, seconds)

    def could_be_at(self, spot: Spot, clock: float) -> bool:
        """Whether a face found there may be this lost one. One that was moving gets further."""
        seconds, speed = clock - self.seen_at, abs(self._velocity) / self.spot.width
        carried = min(speed, _FASTEST) * min(seconds, _CARRIED_SECONDS)
        return spot.mismatch(self.spot) < _REACH + _REACH_PER_SECOND * seconds + carried

    def expected(self, clock: float) -> Floats:
        """The shape to start from at `clock`."""
        shift = self._velocity * min(clock - self.seen_at, _COASTING_SECONDS)
        return self._shape + np.array((shift.real, shift.imag), np.float32)

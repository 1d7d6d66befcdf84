"""One face through time: where it is, how it moves, and where to expect it next."""

import math

import numpy as np

from lineament.arrays import Floats
from lineament.fitters.base import Fit
from lineament.shapes.spot import Spot

GRACE_SECONDS = 4.0
"""How long an id waits for its face."""

_COASTING_SECONDS = 0.1  # a face is expected to keep its velocity for this long
_VELOCITY_MEMORY_SECONDS = 0.03

# How far a face may come back from where it was lost, in face widths.
_REACH = 1.0
_REACH_PER_SECOND = 1.5
# One that was moving gets further: at its speed, up to this one, for this long.
_FASTEST_WIDTHS_PER_SECOND = 10.0
_CARRIED_SECONDS = 0.5


class Track:
    def __init__(self, id_: int, fit: Fit, clock: float) -> None:
        self.id = id_
        self.resume(fit, clock)

    def resume(self, fit: Fit, clock: float) -> None:
        """Take up a face with no knowledge of its motion."""
        self.seconds_followed = 0.0
        """Between its last two sightings; 0 if the last was a new start."""
        self._velocity = 0j
        self._note_sighting(fit, Spot.of(fit.points), clock)

    def follow(self, fit: Fit, spot: Spot, clock: float) -> None:
        seconds = clock - self.seen_at
        velocity = complex(spot.x - self.spot.x, spot.y - self.spot.y) / seconds
        weight = -math.expm1(-seconds / _VELOCITY_MEMORY_SECONDS)
        self._velocity += weight * (velocity - self._velocity)
        self.seconds_followed = seconds
        self._note_sighting(fit, spot, clock)

    def _note_sighting(self, fit: Fit, spot: Spot, clock: float) -> None:
        self.fit = fit
        self.spot = spot
        self.seen_at = clock
        self.tried_at = clock
        """When it was last looked for."""
        self._shape = fit.points.copy()  # the caller may change the fit's own

    def could_be_at(self, spot: Spot, clock: float) -> bool:
        """Whether a face found there may be this lost one."""
        seconds = clock - self.seen_at
        speed = min(abs(self._velocity) / self.spot.width, _FASTEST_WIDTHS_PER_SECOND)
        carried = speed * min(seconds, _CARRIED_SECONDS)
        return spot.mismatch(self.spot) < _REACH + _REACH_PER_SECOND * seconds + carried

    def expected(self, clock: float) -> Floats:
        """The shape to start from at `clock`."""
        shift = self._velocity * min(clock - self.seen_at, _COASTING_SECONDS)
        return shifted(self._shape, shift)


def shifted(shape: Floats, shift: complex) -> Floats:
    return shape + np.array((shift.real, shift.imag), np.float32)

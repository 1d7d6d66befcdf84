"""One face through time: where it is, how it moves, how it looks, and where to expect it next."""

import math

import numpy as np

from lineament.arrays import Floats
from lineament.shapes.spot import Spot
from lineament.tracking.appearance import Memory
from lineament.tracking.candidates import Candidate

GRACE_SECONDS = 4.0
"""How long an id waits for its face."""

_DOUBT_SECONDS = 0.9
_COASTING_SECONDS = 0.1  # a face is expected to keep its velocity for this long
_VELOCITY_MEMORY_SECONDS = 0.03

# How far a face may come back from where it was lost, in face widths.
_REACH = 1.0
_REACH_PER_SECOND = 1.5
# One that was moving gets further: at its speed, up to this one, for this long.
_FASTEST_WIDTHS_PER_SECOND = 10.0
_CARRIED_SECONDS = 0.5


class Track:
    def __init__(self, id_: int, found: Candidate, clock: float, shot: int) -> None:
        self.id = id_
        self._memory = Memory()
        self.resume(found, clock, shot)

    def resume(self, found: Candidate, clock: float, shot: int) -> None:
        """Take up a face with no knowledge of its motion."""
        self.seconds_followed = 0.0
        """Between its last two sightings; 0 if the last was a new start."""
        self._velocity = 0j
        self._shot = shot
        self._doubted_since = math.inf
        self._note_sighting(found, clock)

    def follow(self, found: Candidate, clock: float) -> None:
        seconds = clock - self.seen_at
        velocity = complex(found.spot.x - self.spot.x, found.spot.y - self.spot.y) / seconds
        weight = -math.expm1(-seconds / _VELOCITY_MEMORY_SECONDS)
        self._velocity += weight * (velocity - self._velocity)
        self.seconds_followed = seconds
        self._note_sighting(found, clock)

    def _note_sighting(self, found: Candidate, clock: float) -> None:
        self.fit = found.fit
        self.spot = found.spot
        self.seen_at = clock
        self.tried_at = clock
        """When it was last looked for."""
        self._shape = found.fit.points.copy()  # the caller may change the fit's own
        self._memory.add(found.appearance, clock)

    def looks_like(self, found: Candidate, shot: int) -> bool:
        return self._memory.matches(found.appearance, across_cut=shot != self._shot)

    def may_yet_match(self, found: Candidate, clock: float, shot: int) -> bool:
        """Whether to wait with a face that is unlike this one only, perhaps, for a hand over it."""
        if shot != self._shot or not found.is_half_covered:
            return False
        self._doubted_since = min(self._doubted_since, clock)
        return clock - self._doubted_since < _DOUBT_SECONDS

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
    """Of a contiguous float32 shape. As complex numbers, its points move in one operation."""
    return (shape.view(np.complex64) + shift).view(np.float32)

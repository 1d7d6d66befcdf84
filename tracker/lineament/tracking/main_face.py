"""Which face is the main one: the one that is sent, plotted and followed."""

import math
from collections.abc import Callable

from lineament.shapes.spot import Spot
from lineament.tracking.observation import Observation, Sightings

_CLEARLY_WIDER = 1.25
_CLEARLY_ASIDE = 0.5  # face widths
_TAKEOVER_SECONDS = 0.25
_ABSENCE_SECONDS = 1.0  # how long the place is kept free for a main face that is lost

_LEADS: dict[str, Callable[[Spot, Spot], float]] = {
    "largest": lambda one, other: math.log(one.width / other.width, _CLEARLY_WIDER),
    "left": lambda one, other: (other.x - one.x) / (_CLEARLY_ASIDE * other.width),
    "right": lambda one, other: (one.x - other.x) / (_CLEARLY_ASIDE * other.width),
}
"""By rule: how far one face is ahead of another. 1 is a clear lead."""


class MainFace:
    """It changes only for a face that has had a clear lead for a moment."""

    def __init__(self) -> None:
        self._id: int | None = None
        self._seen = Sightings(observations=[], clock=-math.inf, shot=0, afresh=True)
        """The last frame that it was in."""
        self._unchallenged_at = 0.0

    def update(self, sightings: Sightings, rule: str | int) -> int | None:
        """The main face's id. `rule` may be an id: while that is absent, the largest stands in."""
        observations = sightings.observations
        if len(observations) == 1 and observations[0].id == self._id:  # as in most frames
            return self._hold(observations[0].id, sightings)
        by_id = {observation.id: observation for observation in observations}
        if isinstance(rule, int) and rule in by_id:
            return self._hold(rule, sightings)
        if not by_id:
            return None
        lead = _LEADS["largest" if isinstance(rule, int) else rule]
        first = observations[0].spot
        best = max(observations, key=lambda observation: lead(observation.spot, first))
        if sightings.afresh:
            self._unchallenged_at = -math.inf
        if self._id not in by_id:
            return None if self._is_awaited(best, sightings) else self._hold(best.id, sightings)
        assert self._id is not None
        if lead(best.spot, by_id[self._id].spot) < 1:
            return self._hold(self._id, sightings)
        if sightings.clock - self._unchallenged_at >= _TAKEOVER_SECONDS:
            return self._hold(best.id, sightings)
        self._seen = sightings
        return self._id

    def _is_awaited(self, best: Observation, sightings: Sightings) -> bool:
        """A bystander does not stand in at once for a main face that is briefly hidden."""
        was_beside_it = any(other.id == best.id for other in self._seen.observations)
        is_recent = sightings.clock - self._seen.clock < _ABSENCE_SECONDS
        return was_beside_it and is_recent

    def _hold(self, id_: int, sightings: Sightings) -> int:
        self._id = id_
        self._seen = sightings
        self._unchallenged_at = sightings.clock
        return id_

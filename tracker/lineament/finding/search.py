"""When to look for new faces, and which of the scout's hunches to put to dlib.

Everything is timed by the video's clock, which keeps the search deterministic.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lineament.arrays import Image
from lineament.finding.detector import Detector, Proposal
from lineament.finding.scout import Scout
from lineament.finding.sweeper import Detection, Sweeper
from lineament.shapes.boxes import box_around
from lineament.shapes.spot import Spot

# Seconds between two sweeps of an octave. Within these limits, they follow its cost.
_EAGERLY, _OFTEN, _SELDOM = 0.1, 0.3, 2.0
_PIXELS_PER_SECOND = 120_000

# The scout's log-odds. Only a still gets the faint hunches checked.
_SURE, _LIKELY, _DOUBTFUL, _FAINT = 1.5, 0.0, -1.5, -2.5
_MOST_SURE, _MOST_DOUBTFUL, _MOST_FAINT = 128, 2, 6
# A doubtful place that held no face is left alone for some seconds, unless its log-odds rise.
_LEFT_ALONE, _RISE = 2.5, 1.0


class SearchRequest(NamedTuple):
    image: Image
    clock: float
    scout: Scout
    effort: float
    tracked: list[Spot]
    lost: list[Spot]
    afresh: bool
    """Nothing is known about this picture: it is the first, or a still."""


class Search:
    def __init__(self) -> None:
        self._detector = Detector()
        self._sweeper: Sweeper | None = None
        self._swept_at: dict[int, float] = {}
        self._looked_back_at = -math.inf
        self._asked: list[tuple[float, Detection]] = []

    def warm_up(self, scout: Scout) -> None:
        self._sweeper_for(scout).sweep(np.zeros((1, 1), np.uint8), 1, _SURE)

    def proposals(self, situation: SearchRequest) -> Iterator[Proposal]:
        """Places to fit in this frame, the most promising first. The caller may stop early."""
        if situation.afresh:
            self._swept_at, self._looked_back_at, self._asked = {}, -math.inf, []
        for hunch in self._worth_asking(self._sweep(situation), situation):
            self._asked.append((situation.clock, hunch))
            if proposal := self._detector.find(situation.image, hunch.spot, hunch.roll):
                yield proposal
            elif hunch.log_odds > _LIKELY:  # dlib misses dark, blurred and turned faces
                yield Proposal(box_around(*hunch.spot, hunch.roll), hunch.roll)

    def _sweeper_for(self, scout: Scout) -> Sweeper:
        if self._sweeper is None or self._sweeper.scout is not scout:
            self._sweeper = Sweeper(scout)
        return self._sweeper

    def _sweep(self, situation: SearchRequest) -> list[Detection]:
        """The hunches in the octaves that are due, and around the faces that were lost last."""
        sweeper = self._sweeper_for(situation.scout)
        (height, width), clock, hunches = situation.image.shape[:2], situation.clock, []
        shortest = _OFTEN if situation.tracked else _EAGERLY
        for step in sweeper.steps(width, height):
            period = min(max(width * height / step**2 / _PIXELS_PER_SECOND, shortest), _SELDOM)
            if clock >= self._swept_at.get(step, -math.inf) + period / situation.effort - 1e-6:
                self._swept_at[step] = clock
                least = _FAINT if situation.afresh else _DOUBTFUL
                hunches += sweeper.sweep(situation.image, step, least)
        if situation.lost and clock >= self._looked_back_at + _EAGERLY - 1e-6:
            self._looked_back_at = clock
            for spot in situation.lost[-2:]:
                hunches += sweeper.sweep_around(situation.image, spot, _DOUBTFUL)
        return hunches

    def _worth_asking(self, hunches: list[Detection], situation: SearchRequest) -> list[Detection]:
        """The best hunch of each untracked place: the sure ones and a few others, large first."""
        since = situation.clock - _LEFT_ALONE / situation.effort
        self._asked = [(clock, hunch) for clock, hunch in self._asked if clock > since]
        most = round(situation.effort * (_MOST_FAINT if situation.afresh else _MOST_DOUBTFUL))
        sure: list[Detection] = []
        others: list[Detection] = []
        seen = list(situation.tracked)
        for hunch in sorted(hunches, reverse=True):
            if len(sure) == _MOST_SURE or len(others) == most:
                break
            if not any(map(hunch.spot.overlaps, seen)):
                seen.append(hunch.spot)
                if hunch.log_odds > _SURE:
                    sure.append(hunch)
                elif not self._was_refused(hunch):
                    others.append(hunch)
        return sorted(sure + others, key=lambda h: (h.log_odds <= _LIKELY, -h.spot.width))

    def _was_refused(self, hunch: Detection) -> bool:
        return any(
            hunch.log_odds < earlier.log_odds + _RISE and hunch.spot.overlaps(earlier.spot)
            for _, earlier in self._asked
        )

"""Where to look for new faces, and when.

A sweep of a whole frame costs as much as a thousand fits, so it is cut into tiles that share a
budget. The budget is counted in pixels and in the video's time, which keeps it deterministic.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from lineament.arrays import Image
from lineament.tracking.detector import SMALLEST_FACE, Detector, Proposal, Tile
from lineament.tracking.track import Spot

_SMALLEST = 50  # px, or a 22nd of a frame's shorter side if that is more
_LARGE = 0.235  # of that side: the box of a face that is a fifth of it high, and a little more
_TILE, _OVERLAP = 480, 96  # in dlib's pixels
_ROLL = math.radians(38)  # dlib itself finds faces rolled by up to 25° or so
_THRESHOLD, _THOROUGH_THRESHOLD = -0.6, -1.0
_MOST_PROPOSALS, _MOST_THOROUGH_PROPOSALS = 2, 12  # per tile, of those with a score below 0

_OFTEN, _SOON, _SELDOM = 0.45, 1.5, 2.5  # seconds between two looks at a tile
_EVEN_IF_UNCHANGED = 60.0
_NEAR_LAST_PLACE = 0.25
_PIXELS_PER_SECOND, _PIXELS_PER_IDLE_SECOND = 0.3e6, 1.5e6
_PIXELS_PER_PROPOSAL = 20e3  # the cost of the fit that checks it
_SAVED_SECONDS, _REFUND = 3.0, 0.45

_THUMBNAIL = 96, 64
_CHANGED_GREY, _CHANGED_SHARE = 14, 0.15  # grey levels; share of the smallest face's area


class Situation(NamedTuple):
    image: Image
    clock: float
    tracked: list[Spot]
    lost: list[Spot]
    afresh: bool
    """Nothing is known about this picture: it is the first, or a still."""


class Searcher(Protocol):
    def proposals(self, situation: Situation) -> Iterator[list[Proposal]]:
        """Places to check in this frame, a tile at a time. The caller may stop early."""


@dataclass(eq=False)
class _Job:
    tile: Tile
    period: float
    due: float = -math.inf
    whole_at: float = -math.inf
    torsos_at: float = -math.inf
    thumbnail: Image | None = None
    """The frame as it was when each part of the tile was last scanned."""


def _jobs(width: int, height: int) -> list[_Job]:
    """Large upright faces first, then ever smaller ones, then rolled ones."""
    side = min(width, height)
    floor = max(_SMALLEST, side / 22)
    # The long side of a panorama must not make the first look costly.
    sizes = [max(floor, _LARGE * side, math.sqrt(width * height) / 10)]
    while sizes[-1] > 1.15 * floor:
        sizes.append(max(floor, sizes[-1] / 2.1))
    upright, rolled = [], []
    for size in sizes:
        whole = size == sizes[0]
        for (left, right), (top, bottom) in product(
            *(_cuts(n, size, whole) for n in (width, height))
        ):
            tile = Tile(left, top, right, bottom, size)
            upright.append(_Job(tile, _OFTEN if whole else _SOON))
            if size > side / 11:
                period = _SOON if whole else _SELDOM
                rolled += [_Job(tile._replace(roll=roll), period) for roll in (_ROLL, -_ROLL)]
    return upright + rolled


def _cuts(length: int, smallest: float, whole: bool) -> list[tuple[int, int]]:
    tile, overlap = (n * smallest / SMALLEST_FACE for n in (_TILE, _OVERLAP))
    count = 1 if whole else max(1, math.ceil((length - overlap) / (tile - overlap)))
    stride = (length - overlap) / count
    return [(round(n * stride), round((n + 1) * stride + overlap)) for n in range(count)]


class Search:
    """`effort` scales the budget that there is while some face is being tracked."""

    def __init__(self, effort: float = 1.0) -> None:
        self._detector, self._effort = Detector(), effort
        self._jobs: list[_Job] = []
        self._size, self._tracked = (0, 0), 0
        self._clock = self._credit = 0.0
        self._near_due = -math.inf

    def proposals(self, situation: Situation) -> Iterator[list[Proposal]]:
        image, clock = situation.image, situation.clock
        if image.shape[1::-1] != self._size:
            self._size = image.shape[1], image.shape[0]
            self._jobs = _jobs(*self._size)
        rate = max(
            self._effort * _PIXELS_PER_SECOND, 0 if situation.tracked else _PIXELS_PER_IDLE_SECOND
        )
        self._credit = min(self._credit + rate * (clock - self._clock), rate * _SAVED_SECONDS)
        if len(situation.tracked) < self._tracked or clock - self._clock > _SOON:
            for job in self._jobs:  # a face that was passed over may be wanted now
                job.thumbnail = None
        self._clock, self._tracked = clock, len(situation.tracked)
        if situation.afresh:
            self._credit = 0.0
            thumbnail = _thumbnail(image)
            for job in self._jobs:  # not charged to the budget
                job.thumbnail, job.due = thumbnail.copy(), clock + job.period
                job.whole_at = job.torsos_at = clock
                yield self._scan(image, job.tile, thorough=True)
            return
        if situation.lost and clock >= self._near_due:
            self._near_due = clock + _NEAR_LAST_PLACE
            for spot in situation.lost[-2:]:
                yield self._scan(image, self._tile_around(spot), thorough=False)
        yield from self._next_job(situation)

    def _next_job(self, situation: Situation) -> Iterator[list[Proposal]]:
        """At most one tile a frame. The look for large upright faces never waits for credit."""
        clock, first = situation.clock, self._jobs[0]
        due = [first] if clock >= first.due else []
        if self._credit > 0:
            waiting = (job for job in self._jobs[1:] if clock >= job.due)
            due += sorted(waiting, key=lambda job: job.due + job.period)
        thumbnail = _thumbnail(situation.image) if due else situation.image
        for job in due:
            if tile := self._changed_part(job, thumbnail, situation.tracked):
                job.due, credit = clock + job.period, self._credit
                found = self._scan(situation.image, tile, thorough=False)
                if job is first:  # or a scene that always moves would starve the others
                    self._credit += _REFUND * (credit - self._credit)
                yield found
                return
            job.due = clock + job.period / 4

    def _changed_part(self, job: _Job, thumbnail: Image, tracked: list[Spot]) -> Tile | None:
        """What is worth scanning: no face has come where, tracked people aside, nothing changed."""
        tile, clock = job.tile, self._clock
        if job.thumbnail is None or clock - job.whole_at > _EVEN_IF_UNCHANGED:
            job.thumbnail, job.whole_at, job.torsos_at = thumbnail.copy(), clock, clock
            return tile
        across, down = (
            cells / pixels for cells, pixels in zip(_THUMBNAIL, self._size, strict=True)
        )

        def cells(left: float, top: float, right: float, bottom: float) -> tuple[slice, slice]:
            rows = slice(max(0, round(top * down)), max(0, round(bottom * down)))
            return rows, slice(max(0, round(left * across)), max(0, round(right * across)))

        changed, within = np.zeros_like(thumbnail), cells(*tile[:4])
        changed[within] = (cv2.absdiff(thumbnail, job.thumbnail) > _CHANGED_GREY)[within]
        torsos_too = clock - job.torsos_at > _SELDOM
        for x, y, width in tracked:
            changed[cells(x - 0.8 * width, y - 1.2 * width, x + 0.8 * width, y + 0.8 * width)] = 0
            if not torsos_too:
                changed[cells(x - 1.5 * width, y + 0.6 * width, x + 1.5 * width, self._size[1])] = 0
        job.torsos_at = clock if torsos_too else job.torsos_at

        # Only blots of some size: not the specks that noise makes.
        _, _, blots, _ = cv2.connectedComponentsWithStats(changed)
        needed = _CHANGED_SHARE * tile.smallest**2 * across * down
        blots = blots[1:][blots[1:, cv2.CC_STAT_AREA] > needed]
        if not len(blots):
            return None
        left, top = blots[:, :2].min(axis=0) / (across, down) - tile.smallest / 2
        right, bottom = (blots[:, :2] + blots[:, 2:4]).max(axis=0) / (
            across,
            down,
        ) + tile.smallest / 2
        sides = (
            np.clip([left, top, right, bottom], tile[:2] * 2, tile[2:4] * 2).astype(int).tolist()
        )
        job.thumbnail[cells(*sides)] = thumbnail[cells(*sides)]
        return Tile(sides[0], sides[1], sides[2], sides[3], tile.smallest, tile.roll)

    def _scan(self, image: Image, tile: Tile, thorough: bool) -> list[Proposal]:
        found = self._detector.scan(image, tile, _THOROUGH_THRESHOLD if thorough else _THRESHOLD)
        sure = [proposal for proposal in found if proposal.score >= 0]
        sure.sort(key=lambda proposal: proposal.box[0] - proposal.box[2])
        most = _MOST_THOROUGH_PROPOSALS if thorough else _MOST_PROPOSALS
        doubtful = [proposal for proposal in found if proposal.score < 0][:most]
        if not thorough:
            cost = math.prod(tile.canvas) + _PIXELS_PER_PROPOSAL * len(doubtful)
            self._credit = max(self._credit - cost, -_PIXELS_PER_SECOND)
        return sure + doubtful

    def _tile_around(self, spot: Spot) -> Tile:
        reach, (width, height) = 1.9 * spot.width, self._size
        left, right = (int(min(max(x, 0), width)) for x in (spot.x - reach, spot.x + reach))
        top, bottom = (int(min(max(y, 0), height)) for y in (spot.y - reach, spot.y + reach))
        return Tile(left, top, right, bottom, 0.85 * spot.width)


def _thumbnail(image: Image) -> Image:
    small = cv2.resize(image, _THUMBNAIL)
    return cv2.cvtColor(small, cv2.COLOR_BGR2GRAY) if small.ndim == 3 else small

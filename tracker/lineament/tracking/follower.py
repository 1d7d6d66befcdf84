"""Faces from frame to frame: following them, losing them, and finding them again."""

import math
from collections.abc import Iterator
from time import perf_counter
from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats, Image
from lineament.finding.background_search import BackgroundSearch
from lineament.finding.search import Search, SearchRequest
from lineament.fitters.base import Fit
from lineament.model.files import scout_of
from lineament.settings import Settings
from lineament.shapes.boxes import shape_in_box
from lineament.shapes.spot import Spot
from lineament.tracking.aligner import Aligner
from lineament.tracking.clock import Clock
from lineament.tracking.observation import Observation
from lineament.tracking.track import GRACE_SECONDS, Track, shifted

ACQUIRE_CONFIDENCE = 0.95
KEEP_CONFIDENCE = 0.5

_SMALLEST_FACE_PIXELS = 20
_OVERHANG = 0.25  # face widths by which a face's centre may lie outside the frame
_SURPRISING_MOVE = 0.12  # face widths; a face that is this far from expected is fitted again

# How often a lost face is looked for where it was.
_RETRY_SECONDS = 0.2
_RETRY_SECONDS_AT_THE_EDGE = _RETRY_SECONDS / 3

# With no room for more, how often we look whether a face is left out, and how long that holds.
_CAP_CHECK_SECONDS = 1.0
_CAPPED_SECONDS = 3.5


class _Claim(NamedTuple):
    """A track's fit in this frame. Claims sort by how far they are from what was expected."""

    surprise: float
    id: int
    track: Track
    fit: Fit
    spot: Spot


class Follower:
    """Turns frames into observations: a raw fit for each face, under an id that stays with it."""

    def __init__(self, aligner: Aligner, settings: Settings) -> None:
        self.aligner = aligner
        self.settings = settings
        self.background: BackgroundSearch | None = None
        self.watch_cap = False
        self.detect_seconds = 0.0
        """What the last update spent on new faces."""
        self.refine_seconds = 0.0
        """What it spent on refining the fits of known ones."""
        self._search = Search()
        self._trace = False
        self.reset()

    def reset(self) -> None:
        self._tracks: list[Track] = []
        self._lost: list[Track] = []
        self._next_id = 0
        self._size = (0, 0)
        self._clock = Clock()
        self._searched_at = -math.inf
        self._left_out_at = -math.inf
        self._search.reset()
        if self.background:
            self.background.reset()

    def warm_up(self, fit: Fit) -> None:
        """Load the kernels of following and searching now. Any fit will do."""
        Spot.of(fit.points)
        self._search.warm_up(scout_of(self.aligner.model))

    @property
    def capped(self) -> bool:
        """Whether a face was lately seen, and left out for want of room."""
        return self._is_full and self._clock.now - self._left_out_at < _CAPPED_SECONDS

    @property
    def _is_full(self) -> bool:
        return len(self._tracks) >= self.settings.max_faces

    def update(self, image: Image, time: float | None, trace: bool) -> list[Observation]:
        """The faces in the next frame, by id."""
        afresh = self._clock.advance(time)
        size = image.shape[1], image.shape[0]
        if size != self._size:
            afresh = True
            self._size = size
            self._tracks = []
            self._lost = []
        self._trace = trace
        self._follow(image, afresh)

        began = perf_counter()
        if not self._is_full or self._is_cap_check_due():
            self._acquire(image, afresh)
        self.detect_seconds = perf_counter() - began

        self._tracks.sort(key=lambda track: track.id)
        return [
            Observation(
                id=track.id,
                fit=track.fit,
                frame_size=size,
                clock=self._clock.now,
                seconds=track.seconds_followed,
            )
            for track in self._tracks
        ]

    def _follow(self, image: Image, afresh: bool) -> None:
        """Fit every known face from where it is expected. Those that do not show become lost."""
        now = self._clock.now
        if len(self._tracks) > self.settings.max_faces:
            self._left_out_at = now
        tracks = self._tracks[: self.settings.max_faces]
        needed = ACQUIRE_CONFIDENCE if afresh else KEEP_CONFIDENCE
        starts = np.array([track.expected(now) for track in tracks])
        fits = self.aligner.fitter.fit(image, starts, tracking=not afresh, trace=self._trace)
        self.refine_seconds = 0.0
        claims = [
            self._claim(image, track, fit, needed) for track, fit in zip(tracks, fits, strict=True)
        ]
        # When two tracks land on one face, it belongs to the one that expected it there.
        self._tracks = []
        for _, _, track, fit, spot in sorted(claims):
            if not self._is_new_face(fit, spot, needed):
                self._lost.append(track)
                continue
            if afresh:
                track.resume(fit, now)
            else:
                track.follow(fit, spot, now)
            self._tracks.append(track)

    def _claim(self, image: Image, track: Track, fit: Fit, needed: float) -> _Claim:
        """A fit that is weak, or far from its start, gets a second try with all the stages."""
        self.refine_seconds += fit.refining_seconds
        expected = Spot.of(fit.start)
        spot = Spot.of(fit.points)
        is_weak = fit.confidence < needed
        if is_weak or spot.mismatch(expected) > _SURPRISING_MOVE:
            again = self._fit_afresh(image, fit.start if is_weak else fit.points)
            self.refine_seconds += again.refining_seconds
            if again.confidence >= min(fit.confidence, ACQUIRE_CONFIDENCE):
                fit = again
                spot = Spot.of(again.points)
        return _Claim(spot.mismatch(expected), track.id, track, fit, spot)

    def _is_cap_check_due(self) -> bool:
        return self.watch_cap and self._clock.now - self._searched_at >= _CAP_CHECK_SECONDS

    def _acquire(self, image: Image, afresh: bool) -> None:
        """Take up lost and new faces while there is room."""
        now = self._clock.now
        self._searched_at = now
        self._lost = [track for track in self._lost if now - track.seen_at < GRACE_SECONDS]
        for start in self._starts_to_try(image, afresh):
            if self._is_taken(Spot.of(start)):
                continue
            fit = self._fit_afresh(image, start)
            spot = Spot.of(fit.points)
            if not self._is_new_face(fit, spot, ACQUIRE_CONFIDENCE):
                continue
            if self._is_full:
                self._left_out_at = now
                return
            self._tracks.append(self._track_for(fit, spot))
            if self._is_full and not self.watch_cap:
                return

    def _starts_to_try(self, image: Image, afresh: bool) -> Iterator[Floats]:
        """Where the lost faces were, and then what the search proposes."""
        now = self._clock.now
        for track in list(self._lost):
            # A face that left the frame will come back in where it went out.
            start = track.expected(now)
            inwards = self._shift_inside(Spot.of(start), _OVERHANG / 2)
            period = _RETRY_SECONDS_AT_THE_EDGE if inwards else _RETRY_SECONDS
            just_lost = now - track.seen_at < _RETRY_SECONDS
            if just_lost or now - track.tried_at >= period:
                track.tried_at = now
                yield shifted(start, inwards)
        model = self.aligner.model
        request = SearchRequest(
            image=image,
            clock=now,
            scout=scout_of(model),
            effort=self.settings.search_effort,
            tracked=[track.spot for track in self._tracks],
            lost=[track.spot for track in self._lost],
            afresh=afresh,
        )
        for box, roll in (self.background or self._search).proposals(request):
            yield shape_in_box(model.face_space, box, roll)

    def _track_for(self, fit: Fit, spot: Spot) -> Track:
        """The lost track that this face most likely is, or a new one."""
        now = self._clock.now
        near = [track for track in self._lost if track.could_be_at(spot, now)]
        if near:
            track = min(near, key=lambda track: spot.mismatch(track.spot))
            self._lost.remove(track)
            track.resume(fit, now)
        else:
            track = Track(self._next_id, fit, now)
            self._next_id += 1
        return track

    def _fit_afresh(self, image: Image, start: Floats) -> Fit:
        return self.aligner.fitter.fit(image, start[None], trace=self._trace)[0]

    def _is_new_face(self, fit: Fit, spot: Spot, least_confidence: float) -> bool:
        """Whether a fit lies on a face that no track holds in this frame."""
        return (
            fit.confidence >= least_confidence
            and spot.width >= _SMALLEST_FACE_PIXELS
            and not self._shift_inside(spot, -_OVERHANG)
            and not self._is_taken(spot)
        )

    def _is_taken(self, spot: Spot) -> bool:
        return any(spot.overlaps(track.spot) for track in self._tracks)

    def _shift_inside(self, spot: Spot, margin: float) -> complex:
        """The shift that brings a face's centre `margin` of its width inside the frame."""
        width, height = self._size
        edge = margin * spot.width
        x = min(max(spot.x, edge), width - edge)
        y = min(max(spot.y, edge), height - edge)
        return complex(x - spot.x, y - spot.y)

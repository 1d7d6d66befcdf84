"""Faces from frame to frame: following them, losing them, and finding them again."""

import math
import threading
from fractions import Fraction
from pathlib import Path
from time import perf_counter

import numpy as np

import lineament_models
from lineament.arrays import Floats, Image, check_image
from lineament.choices import MOST_FACES
from lineament.errors import InputError
from lineament.finding.background_search import BackgroundSearch
from lineament.finding.search import Search, SearchRequest
from lineament.fitters.base import Fit
from lineament.measures.face import Face
from lineament.model.files import scout_of
from lineament.model.model import Model
from lineament.shapes.boxes import shape_in_box
from lineament.shapes.pose import Pose, PoseSolver
from lineament.shapes.spot import Spot
from lineament.sources.demo import PORTRAIT_BOX, portrait
from lineament.tracking.aligner import Aligner
from lineament.tracking.track import Track

KEEP_CONFIDENCE, ACQUIRE_CONFIDENCE = 0.5, 0.95
_NUMBER = float, int, np.floating, np.integer, Fraction
_SMALLEST_WIDTH = 20  # px
_OVERHANG = 0.25  # face widths by which a face's centre may lie outside the frame
_FAR = 0.12  # face widths; a face that moved more than expected by this is fitted again

_USUAL_STEP, _LONGEST_STEP = 1 / 30, 1.0  # seconds
_GRACE, _RETRY = 4.0, 0.2  # how long an id waits for its face, and how often we look there


class Tracker:
    """Finds faces and follows them. The same frames and times always give the same faces.

    `smoothing` runs from 0 (none) through 1 to 10. `focal_length`, in pixels, makes the pose
    truer. Both, like `max_faces`, `search_effort` and `aligner`, may be changed between frames.
    It is for one thread at a time.
    """

    def __init__(
        self,
        method: str = "dfrm",
        model: str | Path | Model = "default",
        device: str = "auto",
        max_faces: int = 4,
        *,
        smoothing: float = 1.0,
        focal_length: float | None = None,
        search_effort: float = 1.0,
    ) -> None:
        if not (isinstance(max_faces, int | np.integer) and 1 <= max_faces <= MOST_FACES):
            raise InputError(f"max_faces must be from 1 to {MOST_FACES}, not {max_faces!r}.")
        if not (isinstance(smoothing, _NUMBER) and 0 <= smoothing <= 10):
            raise InputError(f"smoothing must be from 0 to 10, not {smoothing!r}.")
        if not (
            focal_length is None or (isinstance(focal_length, _NUMBER) and 1 <= focal_length < 1e6)
        ):
            raise InputError(f"focal_length must be a number of pixels, not {focal_length!r}.")
        if not (isinstance(search_effort, _NUMBER) and 1 <= search_effort <= 100):
            raise InputError(f"search_effort must be from 1 to 100, not {search_effort!r}.")
        self.max_faces: int = int(max_faces)
        self.smoothing: float = float(smoothing)
        self.focal_length: float | None = focal_length
        self.aligner = Aligner(method, model, device)
        self.search_effort: float = float(search_effort)
        self.background: BackgroundSearch | None = None
        """While this is set, it does the searching, and results depend on its thread's timing."""
        self._search = Search()
        self.timings: dict[str, float] = {}
        """Seconds that the last update spent to `detect`, `fit` and `refine`."""
        self._clock: float = 0.0
        self._refining: float = 0.0
        self._neutral: Pose | None = None
        self.reset()

    @property
    def aligner(self) -> Aligner:
        return self._aligner

    @aligner.setter
    def aligner(self, aligner: Aligner) -> None:
        self._aligner, self._poses = aligner, PoseSolver(aligner.model.shape_model)
        self._scout = scout_of(aligner.model)

    def reset(self) -> None:
        """Forget every face, as before another video. Ids start again at 0."""
        self._tracks: list[Track] = []
        self._lost: list[Track] = []
        self._next_id, self._size = 0, (0, 0)
        self._time: float | None = None

    def warm_up(self) -> None:
        """Compile and load the kernels now, and not during the first frames with a face."""
        fit = self._aligner.fit(portrait(), PORTRAIT_BOX)
        track = Track(0, fit, 0.0)
        track.follow(fit, track.spot, _USUAL_STEP, 1.0)
        self._poses.yaw(track.points)
        self._search.warm_up(self._scout)

    def recentre(self) -> None:
        """Report poses from now on relative to that of the face with the lowest id."""
        if self._tracks:
            self._neutral = self._camera_pose(self._tracks[0])

    def update(self, image: Image, time: float | None = None, *, trace: bool = False) -> list[Face]:
        """The faces in the next frame, by id. `time` is in seconds; without it, 30 fps is assumed.

        `trace` fills each face's `fit.steps`.
        """
        began, image = perf_counter(), check_image(image)
        afresh = self._advance(image, time)
        self._refining = 0.0
        self._follow(image, trace, afresh)
        followed, refining = perf_counter(), self._refining
        if len(self._tracks) < self.max_faces:
            self._acquire(image, trace, afresh)
        searching = perf_counter() - followed
        faces = [self._face(track) for track in self._tracks]
        fitting = perf_counter() - began - searching - refining
        self.timings = {"detect": searching, "fit": fitting, "refine": refining}
        return faces

    def _advance(self, image: Image, time: float | None) -> bool:
        """Move our own clock, which never stops or runs back. True after a break in the video."""
        if time is not None and not (isinstance(time, _NUMBER) and math.isfinite(time)):
            raise InputError(f"The time must be a finite number of seconds, not {time!r}.")
        step = _USUAL_STEP if time is None or self._time is None else float(time - self._time)
        size = image.shape[1], image.shape[0]
        afresh = size != self._size or not -_USUAL_STEP < step < _LONGEST_STEP
        if size != self._size:
            self._tracks, self._lost = [], []
        self._clock += min(step, 2 * _GRACE) if step > 1e-4 else _USUAL_STEP
        self._time, self._size = time, size
        return afresh

    def _fit(self, image: Image, starts: list[Floats], tracking: bool, trace: bool) -> list[Fit]:
        fits = self._aligner.fitter.fit(image, np.array(starts), tracking=tracking, trace=trace)
        self._refining += sum(fit.refining_seconds for fit in fits)
        return fits

    def _is_face(self, fit: Fit, spot: Spot, confidence: float) -> bool:
        inside = abs(self._way_in(spot, -_OVERHANG)) == 0
        return fit.confidence >= confidence and inside and spot.width >= _SMALLEST_WIDTH

    def _way_in(self, spot: Spot, margin: float) -> complex:
        """The shift that brings a face's centre `margin` of its width inside the frame."""
        edge, (width, height) = margin * spot.width, self._size
        x, y = min(max(spot.x, edge), width - edge), min(max(spot.y, edge), height - edge)
        return complex(x - spot.x, y - spot.y)

    def _follow(self, image: Image, trace: bool, afresh: bool) -> None:
        tracks, self._tracks, clock = self._tracks[: self.max_faces], [], self._clock
        starts = [track.expected(clock) for track in tracks]
        needed, claims = ACQUIRE_CONFIDENCE if afresh else KEEP_CONFIDENCE, []
        for track, fit in zip(tracks, self._fit(image, starts, not afresh, trace), strict=True):
            expected, spot = Spot.of(fit.start), Spot.of(fit.points)
            if fit.confidence < needed or spot.mismatch(expected) > _FAR:
                start = fit.start if fit.confidence < needed else fit.points
                (again,) = self._fit(image, [start], False, trace)
                if again.confidence >= min(fit.confidence, ACQUIRE_CONFIDENCE):
                    fit, spot = again, Spot.of(again.points)
            claims.append((spot.mismatch(expected), track.id, track, fit, spot))
        # When two tracks land on one face, it belongs to the one that expected it there.
        for _, _, track, fit, spot in sorted(claims):
            if self._is_face(fit, spot, needed) and not self._is_taken(spot):
                if afresh:
                    track.resume(fit, clock)
                else:
                    track.follow(fit, spot, clock, self.smoothing)
                self._tracks.append(track)
            else:
                self._lost.append(track)
        self._tracks.sort(key=lambda track: track.id)

    def _is_taken(self, spot: Spot) -> bool:
        return any(spot.overlaps(track.spot) for track in self._tracks)

    def _acquire(self, image: Image, trace: bool, afresh: bool) -> None:
        clock = self._clock
        self._lost = [track for track in self._lost if clock - track.seen_at < _GRACE]
        for track in list(self._lost):
            # A face that left the frame will come back in where it went out.
            start = track.expected(clock)
            shift = self._way_in(Spot.of(start), _OVERHANG / 2)
            due = _RETRY / 3 if shift else _RETRY
            if clock - track.tried_at >= due or clock - track.seen_at < _RETRY:
                track.tried_at = clock
                start += np.array((shift.real, shift.imag), np.float32)
                if self._verify(image, start, trace):
                    return
        tracked, lost = ([track.spot for track in group] for group in (self._tracks, self._lost))
        now = SearchRequest(image, clock, self._scout, self.search_effort, tracked, lost, afresh)
        for box, roll in (self.background or self._search).proposals(now):
            if self._verify(image, shape_in_box(self._aligner.model.face_space, box, roll), trace):
                return

    def _verify(self, image: Image, start: Floats, trace: bool) -> bool:
        """Track the face at `start`, if there is a new one. True once there is room for no more."""
        if not self._is_taken(Spot.of(start)):
            (fit,) = self._fit(image, [start], False, trace)
            spot = Spot.of(fit.points)
            if self._is_face(fit, spot, ACQUIRE_CONFIDENCE) and not self._is_taken(spot):
                self._tracks.append(self._track_for(fit, spot))
                self._tracks.sort(key=lambda track: track.id)
        return len(self._tracks) >= self.max_faces

    def _track_for(self, fit: Fit, spot: Spot) -> Track:
        """The lost track that this face most likely is, or a new one."""
        near = [track for track in self._lost if track.could_be_at(spot, self._clock)]
        if not near:
            self._next_id += 1
            return Track(self._next_id - 1, fit, self._clock)
        track = min(near, key=lambda track: spot.mismatch(track.spot))
        self._lost.remove(track)
        track.resume(fit, self._clock)
        return track

    def _camera_pose(self, track: Track) -> Pose:
        return self._poses.solve(track.points, *self._size, self.focal_length)

    def _face(self, track: Track) -> Face:
        pose, state = self._camera_pose(track), track.expressions
        pose = pose.relative_to(self._neutral) if self._neutral else pose
        points = track.points.copy()
        return Face(track.id, points, pose, state.eyes, state.blinking, state.mouth, track.fit)


_for_stills = threading.local()


def align(
    image: Image,
    method: str = "dfrm",
    model: str | Path | Model = "default",
    device: str = "auto",
    max_faces: int = MOST_FACES,
) -> list[Face]:
    """Every face of a still. Each thread keeps its last tracker, unless that read a model file."""
    arguments = method, model, device, max_faces
    last, tracker = getattr(_for_stills, "last", ((), None))
    if tracker is None or last != arguments:
        tracker = Tracker(*arguments)
        if isinstance(model, Model) or model in lineament_models.NAMES:  # a file may change
            _for_stills.last = arguments, tracker
    tracker.reset()
    return tracker.update(image)

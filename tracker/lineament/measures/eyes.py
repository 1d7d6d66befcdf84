"""How open each eye is, whether it is open, shut or hidden, and blinks."""

import math
from collections.abc import Sequence

from lineament.measures.base import Channel, Context, Measure, Values
from lineament.measures.gaps import CHART, eye_gaps, share
from lineament.measures.partial_blinks import PartialBlinks
from lineament.responses import reading
from lineament.responses.parts import EYE_CORNERS
from lineament.tracking.observation import Observation

OPEN = "open"
SHUT = "shut"
HIDDEN = "hidden"

# An eye's usual gap follows a wider one quickly, and a narrower one slowly.
_WIDENING_SECONDS = 0.3
_NARROWING_SECONDS = 3.0

# Read from the pixels. Gaps are shares of `reading.WIDEST_GAP`.
_TYPICAL_GAP = 0.45
_SHUT_GAP = 0.05
_NARROWEST_GAP = 0.2
_SURELY_OPEN_BELOW = 0.2  # the chance that it is shut or hidden
_SHUTS_ABOVE = 0.5
_OPENS_BELOW = 0.2
_BARELY_OPENS_BELOW = 0.05  # while its openness is no more than this:
_BARELY_OPEN = 0.4
_HIDES_ABOVE = 0.6
_SHOWS_BELOW = 0.4
# The eyes of a small face are a blur, which must look more surely shut.
_SMALL_FACE_PIXELS = (50, 90)
_SMALL_FACE_DOUBT = 0.42

_COVERED_CORNER = 0.3  # in `point_confidence`

_LONG_SHUT_SECONDS = 0.3
_FLICKER_SECONDS = 0.11

# Read from the landmarks, for a model with no expression networks. Gaps are in eye spans.
_TYPICAL_LANDMARK_GAP = 0.085
_NARROWEST_LANDMARK_GAP = 0.05
_SHUT_SHARE = 0.3  # of its usual gap, what the landmarks of a shut eye still show
_SHUTS_BELOW_OPENNESS = 0.5
_OPENS_ABOVE_OPENNESS = 0.65


class _Eye:
    """Eyes differ, so each is measured against its own opening, as last seen while it was open."""

    def __init__(self) -> None:
        self._usual_gap = 0.0
        self._usual_landmark_gap = 0.0

    def from_pixels(self, states: Sequence[float], seconds: float) -> float:
        gap = states[reading.GAP]
        shut = states[reading.SHUT]
        hidden = states[reading.HIDDEN]
        if shut + hidden < _SURELY_OPEN_BELOW:
            self._usual_gap = _followed(self._usual_gap or gap, gap, seconds)
        usual = max(self._usual_gap or _TYPICAL_GAP, _NARROWEST_GAP)
        return 1.0 if hidden > _HIDES_ABOVE else share(gap, _SHUT_GAP, usual)

    def from_landmarks(self, gap: float, seconds: float) -> float:
        usual = self._usual_landmark_gap or max(gap, _TYPICAL_LANDMARK_GAP)
        if gap > _NARROWEST_LANDMARK_GAP:
            self._usual_landmark_gap = _followed(usual, gap, seconds)
        return share(gap, _SHUT_SHARE * usual, usual)


def _followed(usual: float, gap: float, seconds: float) -> float:
    memory = _WIDENING_SECONDS if gap > usual else _NARROWING_SECONDS
    return gap + (usual - gap) * math.exp(-seconds / memory)


class EyeOpenness(Measure):
    name = "eye_openness"
    channels = (
        Channel("eye_open_left", label="left eye"),
        Channel("eye_open_right", label="right eye"),
    )
    chart = CHART

    def __init__(self) -> None:
        self._left = _Eye()
        self._right = _Eye()

    def update(
        self, observation: Observation, values: Values, context: Context
    ) -> tuple[float, float]:
        seconds = observation.seconds
        if observation.reading:
            left, right = observation.reading.eyes.tolist()
            return self._left.from_pixels(left, seconds), self._right.from_pixels(right, seconds)
        left, right = eye_gaps(observation.fit.points)
        return self._left.from_landmarks(left, seconds), self._right.from_landmarks(right, seconds)


class EyeStates(Measure):
    name = "eye_states"
    channels = tuple(
        Channel(f"eye_{state}_{side}", decimals=0)
        for state in (SHUT, HIDDEN)
        for side in ("left", "right")
    )

    def __init__(self) -> None:
        self._states = (OPEN, OPEN)
        self._partial_blinks = PartialBlinks()
        self._shut_seconds = 0.0
        self._open_seconds = 0.0

    def update(self, observation: Observation, values: Values, context: Context) -> tuple[str, str]:
        openness = values["eye_openness"]
        states = (
            _state(observation, 0, openness[0], self._states[0]),
            _state(observation, 1, openness[1], self._states[1]),
        )
        if not self._is_flicker(states, observation.seconds):
            self._states = states
        if self._partial_blinks.update(observation, max(openness), _is_blinking(self._states)):
            return SHUT, SHUT
        return self._states

    def _is_flicker(self, states: tuple[str, str], seconds: float) -> bool:
        """Whether eyes that have long been shut have seemed open too briefly to be believed."""
        if _is_blinking(states):
            self._shut_seconds += seconds
            self._open_seconds = 0.0
            return False
        self._open_seconds += seconds
        is_brief = seconds > 0 and self._open_seconds < _FLICKER_SECONDS
        if is_brief and self._shut_seconds > _LONG_SHUT_SECONDS:
            return True
        self._shut_seconds = 0.0
        return False

    @staticmethod
    def numbers(value: tuple[str, str]) -> Sequence[float]:
        return [eye == state for state in (SHUT, HIDDEN) for eye in value]


def _state(observation: Observation, eye: int, openness: float, before: str) -> str:
    if observation.reading is None:
        if _has_no_corners(observation, eye):
            return HIDDEN
        threshold = _OPENS_ABOVE_OPENNESS if before == SHUT else _SHUTS_BELOW_OPENNESS
        return SHUT if openness < threshold else OPEN
    chances = observation.reading.eyes
    if chances.item(eye, reading.HIDDEN) > (_SHOWS_BELOW if before == HIDDEN else _HIDES_ABOVE):
        return HIDDEN
    shut = chances.item(eye, reading.SHUT)
    if before == SHUT:
        threshold = _OPENS_BELOW if openness > _BARELY_OPEN else _BARELY_OPENS_BELOW
    else:
        threshold = _shuts_above(observation.spot.width)
    if shut > threshold:
        return SHUT
    return HIDDEN if _has_no_corners(observation, eye) else OPEN


def _shuts_above(face_width: float) -> float:
    return _SHUTS_ABOVE + _SMALL_FACE_DOUBT * (1 - share(face_width, *_SMALL_FACE_PIXELS))


def _has_no_corners(observation: Observation, eye: int) -> bool:
    """Whether the fit sees neither of an eye's corners, as of the far eye of a profile."""
    confidence = observation.fit.point_confidence
    outer, inner = EYE_CORNERS[eye]
    return confidence.item(outer) < _COVERED_CORNER and confidence.item(inner) < _COVERED_CORNER


class Blinking(Measure):
    """An eye that is hidden, as in profile, is taken to do as the other does."""

    name = "blinking"
    channels = (Channel("blinking", decimals=0),)

    def update(self, observation: Observation, values: Values, context: Context) -> bool:
        return _is_blinking(values["eye_states"])


def _is_blinking(states: tuple[str, str]) -> bool:
    return SHUT in states and OPEN not in states

"""ARKit's blendshapes: steadied, and measured from a resting face."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lineament.arrays import Floats
from lineament.backends.cpu.compiler import clamp, kernel
from lineament.measures.base import Channel, Context, Measure, Values
from lineament.measures.smoothing import frames_to_follow, gain
from lineament.shapes.blendshapes import EYE_SHAPES, SHAPES, SHARED_BY_BOTH_EYES
from lineament.tracking.observation import Observation

_UNRESPONSIVE = ("jawForward", "jawLeft", "jawRight", "mouthClose")

BLENDSHAPES = tuple(sorted(set(SHAPES).difference(_UNRESPONSIVE)))
"""The names that a face has."""

_NOISE = 0.04  # a change of twice this is followed at once; a far smaller one is noise
_PACE = 0.4  # against that of the points
_FULL_BLINK = 0.65  # the networks, like their teacher, read no more than this of a shut eye
_NARROWEST_RANGE = 0.3  # so that what a high neutral leaves of a shape is not stretched into noise

_MOVING_TOGETHER = ("eyeLookUp", "eyeLookDown", SHARED_BY_BOTH_EYES)


def _sources(name: str) -> tuple[int, int]:
    """The two of `SHAPES` whose mean a blendshape is: one of each eye, or the same one twice."""
    index = SHAPES.index(name)
    if name.startswith(_MOVING_TOGETHER):
        return index % len(EYE_SHAPES), index % len(EYE_SHAPES) + len(EYE_SHAPES)
    return index, index


_SOURCES = np.array([_sources(name) for name in BLENDSHAPES])
_FULL = np.array([_FULL_BLINK if name.startswith("eyeBlink") else 1 for name in BLENDSHAPES])


class Blendshapes(Measure):
    name = "blendshapes"
    channels = tuple(Channel(name) for name in BLENDSHAPES)

    def __init__(self) -> None:
        self._steady = np.zeros(len(SHAPES), np.float32)

    def update(
        self, observation: Observation, values: Values, context: Context
    ) -> dict[str, float]:
        reading = observation.reading
        if reading is None:
            return {}
        neutral = reading.resting if context.neutral_shapes is None else context.neutral_shapes
        frames = frames_to_follow(observation.seconds, context.settings.smoothing)
        shapes = _steady_shapes(reading.shapes, neutral, frames, self._steady)
        return dict(zip(BLENDSHAPES, shapes.tolist(), strict=True))

    def recentred(self, context: Context) -> Context:
        if not self._steady.any():  # its model reads none
            return context
        neutral = self._steady.copy()
        neutral.flags.writeable = False  # as the model's own is, so that one kernel serves both
        return replace(context, neutral_shapes=neutral)

    @staticmethod
    def numbers(value: dict[str, float]) -> Sequence[float]:
        return list(value.values()) or [math.nan] * len(BLENDSHAPES)

    @classmethod
    def to_json(cls, value: dict[str, float]) -> dict[str, float]:
        return {name: round(number, cls.channels[0].decimals) for name, number in value.items()}


@kernel
def _steady_shapes(raw: Floats, neutral: Floats, frames: float, steady: Floats) -> Floats:
    """Bring `steady` up to date, and return each blendshape's share of the way from neutral."""
    for shape in range(len(raw)):
        move = raw[shape] - steady[shape]
        steady[shape] += move * gain(move * move, _NOISE, _PACE * frames)
    shapes = np.empty(len(_SOURCES))
    for shape in range(len(_SOURCES)):
        first, second = _SOURCES[shape]
        value = (steady[first] + steady[second]) / 2
        rest = (neutral[first] + neutral[second]) / 2
        reach = max(_FULL[shape] - rest, _NARROWEST_RANGE)
        shapes[shape] = clamp((value - rest) / reach, 0.0, 1.0)
    return shapes

"""What every measure offers. Tables, JSON and plots know a value only by its channels."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lineament.arrays import Floats
from lineament.settings import Settings
from lineament.shapes.gaze import Gaze
from lineament.shapes.pose import Pose, PoseSolver
from lineament.tracking.observation import Observation

Values = Mapping[str, Any]
"""A face's values in one frame, by the names of their measures."""


@dataclass(frozen=True)
class Channel:
    """One number of a value: a column in a table, and a line in a chart."""

    name: str
    unit: str = ""
    """Empty for a pure number."""
    decimals: int = 3
    label: str = ""
    """What a chart calls it, if not by its name."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """What all the faces of a tracker are measured with."""

    settings: Settings
    pose_solver: PoseSolver
    neutral_pose: Pose | None = None
    neutral_eye_turn: Gaze | None = None
    neutral_shapes: Floats | None = None
    """What the networks read on the neutral face, in place of the model's resting one."""


class Measure(ABC):
    """One value of a face. Each face has an instance of its own, which may keep state."""

    name: ClassVar[str]
    """The value's name on a `Face` and in JSON."""
    channels: ClassVar[tuple[Channel, ...]]
    chart: ClassVar[str] = ""
    """The title of the window's chart that plots it, if any does. Measures may share one."""

    @abstractmethod
    def update(self, observation: Observation, values: Values, context: Context) -> Any:
        """The value in the next frame, or None. `values` are those of the measures before this."""

    def recentred(self, context: Context) -> Context:
        """The context in which its last value is the neutral one."""
        return context

    @classmethod
    def numbers(cls, value: Any) -> Sequence[float]:
        """A value as one number for each channel. None gives NaN."""
        return [math.nan] * len(cls.channels) if value is None else np.ravel(value).tolist()

    @classmethod
    def to_json(cls, value: Any) -> Any:
        """A value as numbers and lists, nested as it is."""
        array = np.asarray(value)
        if array.dtype.kind == "f":
            array = array.astype(float).round(cls.channels[0].decimals)
        return array.tolist()

"""The panel of curves: the main face's last seconds, scrolling to the left."""

import functools
import itertools
import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats
from lineament.drawing.arrangement import Area
from lineament.drawing.canvas import GREEN, GREY, ORANGE, PINK, SKY, WHITE, YELLOW, Canvas, size_of
from lineament.drawing.layout import Layout
from lineament.drawing.look import Look
from lineament.drawing.panels import Painter
from lineament.errors import InputError
from lineament.measures.base import Channel, Measure
from lineament.measures.face import Face
from lineament.measures.table import MEASURES
from lineament.result import Result

_SECONDS = 6.0
_MOST_CURVES = 12
_USUAL_LIMITS = {"degrees": (-30.0, 30.0), "": (0.0, 1.0)}
_COLOURS = (SKY, ORANGE, GREEN, PINK, YELLOW, WHITE)
_GRID = (72, 66, 62)
# In units of text.
_LEAST_CHART_WIDTH = 340
_LEAST_CHART_HEIGHT = 120
_MARGIN = 10
_AXIS_WIDTH = 42
_LEGEND_HEIGHT = 24
_LEGEND_GAP = 14
_TEXT_SIZE = 0.85


class _Sample(NamedTuple):
    time: float
    face_id: int | None
    numbers: list[float]


def channels_named(names: Iterable[str]) -> list[Channel]:
    known = {channel.name: channel for measure in MEASURES for channel in measure.channels}
    channels = []
    for name in names:
        if name not in known:
            raise InputError(f"There is no curve {name!r}: name a table's column, such as yaw.")
        channels.append(known[name])
    if not 1 <= len(channels) <= _MOST_CURVES:
        raise InputError(f"Choose from 1 to {_MOST_CURVES} curves.")
    return channels


@functools.cache
def _place_of(channel: Channel) -> tuple[type[Measure], int]:
    measure = next(measure for measure in MEASURES if channel in measure.channels)
    return measure, measure.channels.index(channel)


def _number(face: Face, channel: Channel) -> float:
    measure, index = _place_of(channel)
    return measure.numbers(face.values[measure.name])[index]


class Curves(Painter):
    """Channels of one unit share a chart. A curve breaks where the face is lost, or is another."""

    def __init__(self, layout: Layout) -> None:
        self._channels = channels_named(layout.curves)
        self._samples: deque[_Sample] = deque()

    def note(self, result: Result, time: float) -> None:
        if self._samples and time < self._samples[-1].time:  # a seek, or a loop
            self._samples.clear()
        face = result.main_face
        numbers = [_number(face, channel) if face else math.nan for channel in self._channels]
        self._samples.append(_Sample(time, face.id if face else None, numbers))
        while time - self._samples[0].time > _SECONDS:
            self._samples.popleft()

    def paint(self, canvas: Canvas, result: Result, look: Look) -> None:
        units = list(dict.fromkeys(channel.unit for channel in self._channels))
        width, height = size_of(canvas.image)
        whole = Area(0, 0, width, height)
        abreast = _scale_to_fit(width / len(units), height)
        stacked = _scale_to_fit(width, height / len(units))
        is_abreast = abreast >= stacked
        text_unit = min(canvas.unit, max(abreast, stacked))
        areas = (whole.columns if is_abreast else whole.rows)([1] * len(units))
        times, numbers = self._history()
        for unit, area in zip(units, areas, strict=True):
            chosen = [at for at, channel in enumerate(self._channels) if channel.unit == unit]
            chart = Canvas(canvas.image[area.pixels].copy(), unit=text_unit)
            _draw_chart(chart, [self._channels[at] for at in chosen], times, numbers[:, chosen])
            canvas.image[area.pixels] = chart.image

    def _history(self) -> tuple[Floats, Floats]:
        """Seconds before now, and `(samples, channels)` numbers with NaN at each break."""
        samples = self._samples
        times = np.array([sample.time - samples[-1].time for sample in samples])
        numbers = np.array([sample.numbers for sample in samples], float)
        numbers = numbers.reshape(len(samples), len(self._channels))
        for index, (before, sample) in enumerate(itertools.pairwise(samples)):
            if sample.face_id != before.face_id:
                numbers[index] = math.nan
        return times, numbers


def _scale_to_fit(width: float, height: float) -> float:
    """The largest unit of text with which a chart has room."""
    return min(width / _LEAST_CHART_WIDTH, height / _LEAST_CHART_HEIGHT)


def _limits(unit: str, numbers: Floats) -> tuple[float, float]:
    """The usual ones, widened in round steps so that the axis seldom changes."""
    values = [*_USUAL_LIMITS.get(unit, ()), *numbers[np.isfinite(numbers)].tolist()] or [0.0]
    low = min(values)
    high = max(values)
    step = 10.0 ** math.floor(math.log10(max(high - low, 0.1)))
    low = step * math.floor(low / step)
    return low, max(step * math.ceil(high / step), low + step)


def _draw_chart(canvas: Canvas, channels: list[Channel], times: Floats, numbers: Floats) -> None:
    width, height = size_of(canvas.image)
    unit = canvas.unit
    left = (_MARGIN + _AXIS_WIDTH) * unit
    right = width - _MARGIN * unit
    top = (_MARGIN + _LEGEND_HEIGHT) * unit
    bottom = height - _MARGIN * unit
    low, high = _limits(channels[0].unit, numbers)
    for value, y in ((low, bottom), ((low + high) / 2, (top + bottom) / 2), (high, top)):
        canvas.lines(np.array([(left, y), (right, y)]), _GRID)
        canvas.text(f"{value:g}", _MARGIN * unit, y + 4 * unit, GREY, size=_TEXT_SIZE)

    xs = right + (right - left) * times / _SECONDS
    names = [channel.label or channel.name for channel in channels]
    legend_x = left
    baseline = top - _MARGIN * unit
    for channel, values, colour in zip(
        channels, numbers.T, itertools.cycle(_COLOURS), strict=False
    ):
        known = np.flatnonzero(np.isfinite(values))
        ys = bottom + (top - bottom) * (np.nan_to_num(values) - low) / (high - low)
        runs = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
        canvas.paths(
            np.column_stack([xs, ys]), [run.tolist() for run in runs if run.size], colour, 2
        )
        name = channel.label or channel.name
        if names.count(name) > 1:  # the head's yaw, and the gaze's
            name = channel.name
        canvas.text(name, legend_x, baseline, colour, size=_TEXT_SIZE)
        legend_x += canvas.text_width(name, _TEXT_SIZE) + _LEGEND_GAP * unit
    canvas.text(channels[0].unit, legend_x, baseline, GREY, size=_TEXT_SIZE)

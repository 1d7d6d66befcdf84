"""The video's last few seconds, plotted: the measures' channels, time per step, and latency."""

import itertools
import math
from collections import deque
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QTabWidget, QVBoxLayout, QWidget

from lineament.drawing import canvas
from lineament.drawing.canvas import Colour
from lineament.measures.table import MEASURES
from lineament.pipeline.player import Playback
from lineament.result import Result
from lineament_app.gui import theme
from lineament_app.gui.state import State
from lineament_app.gui.widgets import Readout

_SECONDS = 6
_MOST_FRAMES = 720
_REDRAW_MS = 125
_FRAMES_PER_RATE = 10
_LONGEST_GAP_SECONDS = 0.5  # a line is broken across a longer one, as after a seek
_AXIS_TICKS = [(-seconds, f"−{seconds} s") for seconds in range(1, _SECONDS)]
_HIGHEST_PERCENTILE = 97  # one slow frame must not flatten the rest
# The first three are those of the axes about which yaw, pitch and roll turn.
_COLOURS = (canvas.GREEN, canvas.VERMILION, canvas.SKY, canvas.YELLOW, canvas.PINK, canvas.ORANGE)

Row = dict[str, float]
"""One frame's numbers, by the keys of their series."""


class _Series(NamedTuple):
    key: str
    label: str
    colour: Colour


def _charts() -> dict[str, list[_Series]]:
    """By title."""
    charts = {
        "Time per step, ms": [
            _Series(step, step, colour) for step, colour in canvas.STEP_COLOURS.items()
        ],
        "Rate and latency": [
            _Series("fps", "fps", canvas.SKY),
            _Series("latency", "latency, ms", canvas.ORANGE),
            _Series("dropped", "dropped", canvas.VERMILION),
        ],
    }
    plotted = [measure for measure in MEASURES if measure.chart]
    for chart in dict.fromkeys(measure.chart for measure in plotted):
        channels = [
            channel for measure in plotted if measure.chart == chart for channel in measure.channels
        ]
        units = dict.fromkeys(channel.unit for channel in channels if channel.unit)
        charts[", ".join([chart, *units])] = [
            _Series(channel.name, channel.label or channel.name, colour)
            for channel, colour in zip(channels, itertools.cycle(_COLOURS))
        ]
    return charts


class _Line(NamedTuple):
    series: _Series
    curve: pg.PlotDataItem
    readout: Readout


class _Chart(QWidget):
    def __init__(self, series: list[_Series]) -> None:
        super().__init__()
        self._limits = (0.0, 0.0)
        self._plot = pg.PlotWidget(background=theme.PANEL, enableMenu=False)
        self._plot.setMouseEnabled(False, False)
        self._plot.hideButtons()
        self._plot.getAxis("bottom").setTicks([_AXIS_TICKS])
        self._plot.setXRange(-_SECONDS, 0, padding=0.005)
        self._plot.getAxis("left").setWidth(36)
        self._plot.getAxis("left").setStyle(maxTickLevel=0)
        self._plot.showGrid(y=True, alpha=0.2)
        legend = QVBoxLayout()
        legend.setSpacing(0)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 4, 6, 4)
        layout.addWidget(self._plot, 1)
        layout.addLayout(legend)
        self.lines = []
        self._now = self._plot.plot(pen=None, symbol="o", symbolSize=7, symbolPen=None)
        for each in series:
            colour = theme.colour(each.colour)
            readout = Readout("latency, ms  000.00", colour.lighter(120))
            legend.addWidget(readout)
            curve = self._plot.plot(pen=colour, connect="finite")
            self.lines.append(_Line(series=each, curve=curve, readout=readout))

    def show_rows(self, rows: list[Row], at_rest: bool) -> None:
        """The readouts are those of the last row. `at_rest` marks it, as it may be the only one."""
        ago = np.array([row["time"] for row in rows]) - rows[-1]["time"]
        lowest = 0.0
        highest = 0.0
        for series, curve, readout in self.lines:
            values = np.array([row.get(series.key, math.nan) for row in rows])
            curve.setData(ago, values)
            now = f"{values[-1]:.2f}" if math.isfinite(values[-1]) else "–"
            readout.say(f"{series.label}  {now}")
            known = values[np.isfinite(values)]
            if known.size:
                lowest = min(lowest, known.min())
                highest = max(highest, float(np.percentile(known, _HIGHEST_PERCENTILE)))
        self._now.setVisible(at_rest)
        if at_rest:
            self._mark(rows[-1])
        # Limits in powers of two seldom change, and redrawing an axis is the slow part.
        limits = _power_of_two_beyond(lowest), _power_of_two_beyond(highest)
        if limits != self._limits:
            self._limits = limits
            self._plot.setYRange(*limits, padding=0.08)

    def _mark(self, row: Row) -> None:
        known = [
            line.series for line in self.lines if math.isfinite(row.get(line.series.key, math.nan))
        ]
        values = [row[series.key] for series in known]
        brushes = [pg.mkBrush(theme.colour(series.colour)) for series in known]
        self._now.setData([0] * len(known), values, symbolBrush=brushes)


def _power_of_two_beyond(value: float) -> float:
    return math.copysign(2 ** math.ceil(math.log2(abs(value))), value) if value else 0.0


class PlotsDock(QTabWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.rows: deque[Row] = deque(maxlen=_MOST_FRAMES)
        self._state = state
        self._dropped = 0
        self._face_id: int | None = None
        self._painted_at: deque[float] = deque(maxlen=_FRAMES_PER_RATE + 1)
        for title, series in _charts().items():
            self.addTab(_Chart(series), title)
        self.setMinimumHeight(130)
        self._redraw = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._redraw.timeout.connect(self._draw)
        self.currentChanged.connect(self._draw)
        state.arrived.connect(self._note_source)
        state.changed.connect(self._redraw.start)

    def showEvent(self, _event: QShowEvent) -> None:
        if result := self._state.result:
            self.add(result, math.nan)

    def add(self, result: Result, latency: float) -> None:
        if not self.isVisible():
            return
        time = result.frame.time
        row = {step: 1e3 * seconds for step, seconds in result.timings.items()}
        row |= {"time": time, "latency": 1e3 * latency, **self._rate_and_losses()}
        face = result.main_face
        for measure in MEASURES:
            if face and measure.chart:
                names = [channel.name for channel in measure.channels]
                row.update(zip(names, measure.numbers(face.values[measure.name]), strict=True))
        self._make_room_at(time, face.id if face else None)
        self.rows.append(row)
        if not self._redraw.isActive():
            self._redraw.start()

    def _rate_and_losses(self) -> Row:
        """The rate is by the wall's clock, and so is unknown while paused."""
        dropped = self._state.dropped
        row: Row = {"dropped": max(0, dropped - self._dropped)}
        self._dropped = dropped
        if self._state.status.playback is Playback.PAUSED:
            self._painted_at.clear()
            return row
        self._painted_at.append(perf_counter())
        if len(self._painted_at) > _FRAMES_PER_RATE:
            row["fps"] = _FRAMES_PER_RATE / (self._painted_at[-1] - self._painted_at[0])
        return row

    def _make_room_at(self, time: float, face_id: int | None) -> None:
        """Keep only the seconds before `time`, and join no line across a gap or between faces."""
        rows = self.rows
        while rows and rows[-1]["time"] >= time:
            rows.pop()
        while rows and rows[0]["time"] < time - _SECONDS:
            rows.popleft()
        if rows and (time - rows[-1]["time"] > _LONGEST_GAP_SECONDS or face_id != self._face_id):
            rows.append({"time": rows[-1]["time"]})
        self._face_id = face_id

    def _note_source(self) -> None:
        if self._state.result is None:
            self.rows.clear()
            self._redraw.start()

    def _draw(self) -> None:
        chart = self.currentWidget()
        if isinstance(chart, _Chart) and self.isVisible():
            is_paused = self._state.status.playback is Playback.PAUSED
            chart.show_rows(list(self.rows) or [{"time": 0.0}], at_rest=is_paused)

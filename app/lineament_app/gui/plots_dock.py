"""The last few seconds, plotted: time per step, rate and latency, and the measures' channels."""

import itertools
import math
from collections import deque
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QLabel, QTabWidget, QVBoxLayout, QWidget

from lineament.drawing import canvas
from lineament.drawing.canvas import Colour
from lineament.measures.table import MEASURES
from lineament.result import Result
from lineament_app.gui import theme
from lineament_app.gui.state import State
from lineament_app.gui.widgets import label

_SECONDS = 6
_MOST_FRAMES = 720
_REDRAW_MS = 125
_FRAMES_PER_RATE = 10
_FRAMES_PER_READOUT = 8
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
    readout: QLabel


class _Chart(QWidget):
    def __init__(self, series: list[_Series]) -> None:
        super().__init__()
        self._limits = (0.0, 0.0)
        self._plot = pg.PlotWidget(background=theme.PANEL, enableMenu=False)
        self._plot.setMouseEnabled(False, False)
        self._plot.hideButtons()
        self._plot.hideAxis("bottom")
        self._plot.setXRange(-_SECONDS, 0, padding=0)
        self._plot.getAxis("left").setWidth(36)
        self._plot.getAxis("left").setStyle(maxTickLevel=0)
        self._plot.showGrid(y=True, alpha=0.2)
        legend = QVBoxLayout()
        legend.setSpacing(0)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 4, 6, 4)
        layout.addWidget(self._plot, 1)
        layout.addLayout(legend)
        self._lines = []
        for each in series:
            colour = theme.colour(each.colour)
            readout = label(each.label)
            readout.setFixedWidth(readout.fontMetrics().horizontalAdvance("latency, ms  000.00"))
            readout.setStyleSheet(f"color: {colour.lighter(120).name()}")
            legend.addWidget(readout)
            curve = self._plot.plot(pen=colour, connect="finite")
            self._lines.append(_Line(series=each, curve=curve, readout=readout))

    def show_rows(self, rows: list[Row]) -> None:
        ago = np.array([row["time"] for row in rows]) - rows[-1]["time"]
        lowest = 0.0
        highest = 0.0
        for series, curve, readout in self._lines:
            values = np.array([row.get(series.key, math.nan) for row in rows])
            curve.setData(ago, values)
            known = values[np.isfinite(values)]
            if known.size:
                readout.setText(f"{series.label}  {known[-_FRAMES_PER_READOUT:].mean():.2f}")
                lowest = min(lowest, known.min())
                highest = max(highest, float(np.percentile(known, _HIGHEST_PERCENTILE)))
            else:
                readout.setText(f"{series.label}  –")
        # Limits in powers of two seldom change, and redrawing an axis is the slow part.
        limits = _power_of_two_beyond(lowest), _power_of_two_beyond(highest)
        if limits != self._limits:
            self._limits = limits
            self._plot.setYRange(*limits, padding=0.08)


def _power_of_two_beyond(value: float) -> float:
    return math.copysign(2 ** math.ceil(math.log2(abs(value))), value) if value else 0.0


class PlotsDock(QTabWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.rows: deque[Row] = deque(maxlen=_MOST_FRAMES)
        self._state = state
        self._dropped = 0
        for title, series in _charts().items():
            self.addTab(_Chart(series), title)
        self.setMinimumHeight(140)
        self._redraw = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._redraw.timeout.connect(self._draw)
        self.currentChanged.connect(self._draw)

    def add(self, result: Result, latency: float) -> None:
        if not self.isVisible():
            return
        now = perf_counter()
        dropped = self._state.status.dropped
        row = {step: 1e3 * seconds for step, seconds in result.timings.items()}
        row |= {"time": now, "latency": 1e3 * latency, "dropped": max(0, dropped - self._dropped)}
        self._dropped = dropped
        if len(self.rows) >= _FRAMES_PER_RATE:
            row["fps"] = _FRAMES_PER_RATE / (now - self.rows[-_FRAMES_PER_RATE]["time"])
        face = self._state.face
        for measure in MEASURES:
            if face and measure.chart:
                names = [channel.name for channel in measure.channels]
                row.update(zip(names, measure.numbers(face.values[measure.name]), strict=True))
        self.rows.append(row)
        while self.rows[0]["time"] < now - _SECONDS:
            self.rows.popleft()
        if not self._redraw.isActive():
            self._redraw.start()

    def _draw(self) -> None:
        chart = self.currentWidget()
        if self.rows and isinstance(chart, _Chart):
            chart.show_rows(list(self.rows))

"""The last few seconds, plotted: time per step, rate, latency, pose, eyes and mouth."""

import math
from collections import deque
from time import perf_counter

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QTabWidget, QVBoxLayout, QWidget

from lineament.drawing.canvas import (
    BLUE,
    GREEN,
    ORANGE,
    SKY,
    STEP_COLOURS,
    VERMILION,
    YELLOW,
    Colour,
)
from lineament.result import Result
from lineament_app.gui import theme
from lineament_app.gui.state import State
from lineament_app.gui.widgets import label

_SECONDS, _MOST_FRAMES, _REDRAW_MS = 6, 720, 125
_TABS: dict[str, dict[str, Colour]] = {
    "Time per step, ms": STEP_COLOURS,
    "Rate and latency": {"fps": SKY, "latency, ms": ORANGE, "dropped": VERMILION},
    "Pose, degrees": {"yaw": GREEN, "pitch": VERMILION, "roll": BLUE},
    "Eyes and mouth": {"left eye": SKY, "right eye": ORANGE, "mouth": YELLOW},
}


class _Chart(QWidget):
    def __init__(self, series: dict[str, Colour]) -> None:
        super().__init__()
        self._plot = pg.PlotWidget(background=theme.PANEL, enableMenu=False)
        self._plot.setMouseEnabled(False, False)
        self._plot.hideButtons()
        self._plot.hideAxis("bottom")
        self._plot.setXRange(-_SECONDS, 0, padding=0)
        self._plot.getAxis("left").setWidth(36)
        self._plot.getAxis("left").setStyle(maxTickLevel=0)
        self._plot.showGrid(y=True, alpha=0.2)
        self._limits = (0.0, 0.0)
        layout, legend = QHBoxLayout(self), QVBoxLayout()
        layout.setContentsMargins(0, 4, 6, 4)
        layout.addWidget(self._plot, 1)
        layout.addLayout(legend)
        legend.setSpacing(0)
        self._series = {}
        for name, bgr in series.items():
            text = label(name)
            text.setFixedWidth(text.fontMetrics().horizontalAdvance("latency, ms  000.00"))
            text.setStyleSheet(f"color: {theme.colour(bgr).lighter(120).name()}")
            legend.addWidget(text)
            self._series[name] = self._plot.plot(pen=theme.colour(bgr), connect="finite"), text

    def show_rows(self, rows: list[dict[str, float]]) -> None:
        ago = np.array([row["time"] for row in rows]) - rows[-1]["time"]
        low = high = 0.0
        for name, (curve, text) in self._series.items():
            values = np.array([row.get(name, math.nan) for row in rows])
            curve.setData(ago, values)
            known = values[np.isfinite(values)]
            text.setText(f"{name}  {known[-8:].mean():.2f}" if known.size else f"{name}  –")
            if known.size:  # one slow frame must not flatten the rest
                low, high = min(low, known.min()), max(high, float(np.percentile(known, 97)))
        # Limits in powers of two seldom change, and redrawing an axis is the slow part.
        limits = tuple(
            math.copysign(2 ** math.ceil(math.log2(abs(end))), end) if end else 0.0
            for end in (low, high)
        )
        if limits != self._limits:
            self._limits = limits[0], limits[1]
            self._plot.setYRange(*limits, padding=0.08)


class PlotsDock(QTabWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._dropped = state, 0
        self.rows: deque[dict[str, float]] = deque(maxlen=_MOST_FRAMES)
        for title, series in _TABS.items():
            self.addTab(_Chart(series), title)
        self.setMinimumHeight(140)
        self._redraw = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._redraw.timeout.connect(self._draw)
        self.currentChanged.connect(self._draw)

    def add(self, result: Result, latency: float) -> None:
        if not self.isVisible():
            return
        now, dropped = perf_counter(), self._state.session.dropped
        row = {step: 1e3 * seconds for step, seconds in result.timings.items()}
        row |= {
            "time": now,
            "latency, ms": 1e3 * latency,
            "dropped": max(0, dropped - self._dropped),
        }
        if len(self.rows) >= 10:
            row["fps"] = 10 / (now - self.rows[-10]["time"])
        if face := self._state.face:
            row |= {"yaw": face.pose.yaw, "pitch": face.pose.pitch, "roll": face.pose.roll}
            row["left eye"], row["right eye"] = face.eye_openness
            row["mouth"] = face.mouth_openness
        self._dropped = dropped
        self.rows.append(row)
        while self.rows[0]["time"] < now - _SECONDS:
            self.rows.popleft()
        if not self._redraw.isActive():
            self._redraw.start()

    def _draw(self) -> None:
        chart = self.currentWidget()
        if self.rows and isinstance(chart, _Chart):
            chart.show_rows(list(self.rows))

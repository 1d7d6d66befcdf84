"""The strips around the stage: notices above it, the player below it, and the status line."""

from collections import deque
from pathlib import Path
from time import perf_counter

from PySide6.QtCore import QSignalBlocker, QTimer, QUrl
from PySide6.QtGui import QAction, QDesktopServices
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QStatusBar,
    QToolBar,
)

from lineament.drawing.canvas import size_of
from lineament.pipeline.player import Playback
from lineament_app.gui import theme
from lineament_app.gui.state import State
from lineament_app.gui.widgets import Slider, clock_text, label

_SCRUBBER_TICKS_PER_SECOND = 1000
_MOST_TICKS = 2**30
_RATE_REFRESH_MS = 500
_RATE_SECONDS = 1.5
_FRAMES_FOR_A_RATE = 6


class Notice(QFrame):
    """Something went wrong, and the window carries on."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.hide()
        self.text = label(wrap=True)
        dismiss = QPushButton("Dismiss")
        dismiss.clicked.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.addWidget(self.text, 1)
        layout.addWidget(dismiss)

    def say(self, message: str) -> None:
        self.text.setText(message)
        self.show()


class Transport(QToolBar):
    def __init__(self, state: State, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._state = state
        self._play = actions["play"]
        self._loop = actions["loop"]
        self._icons = {name: theme.icon(name) for name in ("play", "pause")}
        self.scrubber = Slider(0, 0, "Drag to move through the file")
        self._time = label(muted=True)
        self.addActions([actions[name] for name in ("previous", "play", "next")])
        self.addWidget(self.scrubber)
        self.addWidget(self._time)
        self.addAction(self._loop)
        self.scrubber.valueChanged.connect(
            lambda ticks: state.session.seek(ticks / _SCRUBBER_TICKS_PER_SECOND)
        )
        state.changed.connect(self._sync)
        state.arrived.connect(self._show_time)

    def _sync(self) -> None:
        status = self._state.status
        source = status.source
        self.setVisible(bool(source and not source.live and source.frame_count != 1))
        if source:
            is_playing = status.playback is Playback.PLAYING
            self._play.setIcon(self._icons["pause" if is_playing else "play"])
            self._loop.setChecked(status.loop)
            last_frame_time = (source.duration or 0) - 1 / source.fps
            with QSignalBlocker(self.scrubber):
                self.scrubber.setMaximum(_ticks(last_frame_time))

    def _show_time(self) -> None:
        result = self._state.result
        if result is None or not self.isVisible() or self.scrubber.isSliderDown():
            return
        frame = result.frame
        with QSignalBlocker(self.scrubber):
            self.scrubber.setValue(_ticks(frame.time))
        source = self._state.status.source
        if source and frame.still:
            self._time.setText(f"{frame.index + 1} / {source.frame_count}")
        elif source:
            self._time.setText(f"{clock_text(frame.time)} / {clock_text(source.duration or 0)}")


def _ticks(seconds: float) -> int:
    return min(_MOST_TICKS, max(0, round(seconds * _SCRUBBER_TICKS_PER_SECOND)))


class StatusLine(QStatusBar):
    def __init__(self, state: State) -> None:
        super().__init__(sizeGripEnabled=False)
        self._state = state
        self._saved_folder = Path()
        self._painted_at: deque[float] = deque(maxlen=30)
        self._busy = QProgressBar(maximum=0, textVisible=False)
        self._busy.setFixedSize(80, 8)
        self.device = label()
        self.device.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.saved = label(muted=True)
        self.reveal = QPushButton("Show in folder")
        self.reveal.clicked.connect(
            lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(self._saved_folder))
        )
        self.rate = label()
        self.addWidget(self._busy)
        self.addWidget(self.device, 1)
        for widget in (self.saved, self.reveal, self.rate):
            self.addPermanentWidget(widget)
        self.reveal.hide()
        state.changed.connect(self._sync)
        state.saved.connect(self._show_saved)
        timer = QTimer(self, interval=_RATE_REFRESH_MS)
        timer.timeout.connect(self._show_rate)
        timer.start()

    def count_frame(self) -> None:
        self._painted_at.append(perf_counter())

    def _sync(self) -> None:
        status = self._state.status
        tracker = status.tracker
        parts = [f"{tracker.settings.method} on {tracker.device}"] if tracker else []
        if status.loading:
            parts.append(f"Loading {status.settings.method} for {status.settings.device}…")
        self._busy.setVisible(status.loading)
        self.device.setText(". ".join(parts))

    def _show_saved(self, path: Path) -> None:
        self._saved_folder = path.absolute().parent
        self.saved.setText(f"Saved {path.name}")
        self.reveal.show()

    def _show_rate(self) -> None:
        parts = []
        if result := self._state.result:
            width, height = size_of(result.frame.image)
            parts.append(f"{width}×{height}")
        since = perf_counter() - _RATE_SECONDS
        times = [time for time in self._painted_at if time > since]
        if len(times) >= _FRAMES_FOR_A_RATE:
            parts.append(f"{(len(times) - 1) / (times[-1] - times[0]):.1f} fps")
        if times:
            parts.append(f"{self._state.status.dropped} dropped")
        self.rate.setText("   ".join(parts))

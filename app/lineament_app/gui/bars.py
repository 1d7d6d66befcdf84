"""The strips around the stage: notices above it, the player below it, and the status line."""

from collections import deque
from pathlib import Path
from time import perf_counter

from PySide6.QtCore import QTimer, QUrl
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

from lineament.pipeline import player
from lineament_app.gui import theme
from lineament_app.gui.stage import clock_text
from lineament_app.gui.state import State
from lineament_app.gui.widgets import Slider, label

_TICKS = 1000  # of the scrubber, per second


class Notice(QFrame):
    """Something went wrong, and the window carries on."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.hide()
        self.text, dismiss, layout = label(wrap=True), QPushButton("Dismiss"), QHBoxLayout(self)
        layout.addWidget(self.text, 1)
        layout.addWidget(dismiss)
        dismiss.clicked.connect(self.hide)

    def say(self, message: str) -> None:
        self.text.setText(message)
        self.show()


class Transport(QToolBar):
    def __init__(self, state: State, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._state, self._play, self._loop = state, actions["play"], actions["loop"]
        self._icons = {name: theme.icon(name) for name in ("play", "pause")}
        self.scrubber, self._time = Slider(0, 0, "Drag to move through the file"), label(muted=True)
        self.addActions([actions[name] for name in ("previous", "play", "next")])
        self.addWidget(self.scrubber)
        self.addWidget(self._time)
        self.addAction(self._loop)
        self.scrubber.valueChanged.connect(self._seek)
        state.changed.connect(self._sync)
        state.arrived.connect(self._show_time)

    def _seek(self, ticks: int) -> None:
        if self._state.session.player:
            self._state.session.player.seek(ticks / _TICKS)

    def _sync(self) -> None:
        source, playing = self._state.source, self._state.session.player
        self.setVisible(bool(source and not source.live and source.frame_count != 1))
        if source and playing:
            self._play.setIcon(
                self._icons["pause" if playing.state is player.State.PLAYING else "play"]
            )
            self._loop.setChecked(playing.loop)
            self.scrubber.blockSignals(True)
            self.scrubber.setMaximum(
                min(2**30, max(0, int(((source.duration or 0) - 1 / source.fps) * _TICKS)))
            )
            self.scrubber.blockSignals(False)

    def _show_time(self) -> None:
        result, source = self._state.result, self._state.source
        if result and source and self.isVisible() and not self.scrubber.isSliderDown():
            self.scrubber.blockSignals(True)
            self.scrubber.setValue(min(2**30, round(result.frame.time * _TICKS)))
            self.scrubber.blockSignals(False)
            video = f"{clock_text(result.frame.time)} / {clock_text(source.duration or 0)}"
            self._time.setText(
                f"{result.frame.index + 1} / {source.frame_count}" if result.frame.still else video
            )


class Status(QStatusBar):
    def __init__(self, state: State) -> None:
        super().__init__(sizeGripEnabled=False)
        self._state, self._folder = state, Path()
        self._painted: deque[float] = deque(maxlen=30)
        self.device, self.saved, self._rate = label(), label(muted=True), label()
        self.device.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._busy = QProgressBar(maximum=0, textVisible=False)
        self._busy.setFixedSize(80, 8)
        self.reveal = QPushButton("Show in folder")
        self.reveal.clicked.connect(
            lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(self._folder))
        )
        self.addWidget(self._busy)
        self.addWidget(self.device, 1)
        for widget in (self.saved, self.reveal, self._rate):
            self.addPermanentWidget(widget)
        self.reveal.hide()
        state.changed.connect(self._sync)
        state.saved.connect(self._show_saved)
        timer = QTimer(self, interval=500)
        timer.timeout.connect(self._show_rate)
        timer.start()

    def count_frame(self) -> None:
        self._painted.append(perf_counter())

    def _sync(self) -> None:
        session = self._state.session
        self._busy.setVisible(session.loading)
        if session.loading:
            self.device.setText(f"Loading {session.settings.method}…")
        elif session.tracker:
            self.device.setText(
                f"{session.tracker.aligner.method} on {session.tracker.aligner.device}"
            )

    def _show_saved(self, path: Path) -> None:
        self._folder = path.absolute().parent
        self.saved.setText(f"Saved {path.name}")
        self.reveal.show()

    def _show_rate(self) -> None:
        times = [time for time in self._painted if time > perf_counter() - 1.5]
        result, text = self._state.result, ""
        if result:
            text = f"{result.frame.image.shape[1]}×{result.frame.image.shape[0]}"
        if len(times) > 5:
            rate = (len(times) - 1) / (times[-1] - times[0])
            text += f"   {rate:.1f} fps   {self._state.session.dropped} dropped"
        self._rate.setText(text)

"""The strips around the stage: notices and a first hint above it, and the status line below."""

from collections import deque
from enum import Enum, auto
from pathlib import Path
from time import perf_counter

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QStatusBar,
)

from lineament.drawing.canvas import size_of
from lineament_app.gui.state import State
from lineament_app.gui.widgets import label

_RATE_REFRESH_MS = 500
_RATE_SECONDS = 1.5
_FRAMES_FOR_A_RATE = 6
_SAVED_MS = 30_000
_HINT = (
    "Click a point of the face to see its response map. Press I to watch a fit step by step, "
    "P to present, and F1 for all the keys."
)


class Banner(QFrame):
    def __init__(self, kind: str, button: str) -> None:
        super().__init__()
        self.setObjectName(kind)
        self.text = label(wrap=True)
        self.button = QPushButton(button)
        self.button.clicked.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 5, 6, 5)
        layout.addWidget(self.text, 1)
        layout.addWidget(self.button)


class Hint(Banner):
    """For a first run."""

    def __init__(self) -> None:
        super().__init__("hint", "Got it")
        self.text.setText(_HINT)


class Cause(Enum):
    SETTINGS_FILE = auto()
    SOURCE = auto()
    TRACKER = auto()
    OUTPUT = auto()
    INSPECTOR = auto()


class Notice(Banner):
    """Something went wrong, and the window carries on. Each message goes when its cause has."""

    def __init__(self, state: State) -> None:
        super().__init__("notice", "Dismiss")
        self.hide()
        self._state = state
        self._messages: dict[Cause, str] = {}
        self._problems_shown = 0
        self._was_failing = False
        self._was_recording = False
        self.button.clicked.connect(self._messages.clear)
        state.failed.connect(self._say_unsaved)
        state.saved.connect(self._withdraw_unsaved)
        state.tracker_failed.connect(self._say_untracked)
        state.retried.connect(lambda: self.withdraw(Cause.TRACKER))
        state.changed.connect(self._note_recovery)
        state.arrived.connect(self._note_frame)

    def say(self, message: str, cause: Cause) -> None:
        self._messages[cause] = message
        self._show_messages()

    def withdraw(self, cause: Cause) -> None:
        if self._messages.pop(cause, None):
            self._show_messages()

    def _show_messages(self) -> None:
        self.text.setText("\n".join(self._messages.values()))
        self.setVisible(bool(self._messages))

    # Methods and not lambdas, so that Qt brings other threads' signals to this one.

    def _say_unsaved(self, message: str) -> None:
        self.say(message, Cause.OUTPUT)

    def _withdraw_unsaved(self) -> None:
        self.withdraw(Cause.OUTPUT)

    def _say_untracked(self, message: str) -> None:
        self.say(message, Cause.TRACKER)

    def _note_recovery(self) -> None:
        """Frames are tracked again, or a recording that was refused has now begun."""
        status = self._state.status
        has_recovered = self._was_failing and not status.failing
        if has_recovered or (status.recording and not self._was_recording):
            self.withdraw(Cause.TRACKER)
        self._was_failing = status.failing
        self._was_recording = status.recording is not None

    def _note_frame(self) -> None:
        status = self._state.status
        if self._state.result is None:  # another source is opening
            self._problems_shown = 0
            self.withdraw(Cause.SOURCE)
            if status.tracker:
                self.withdraw(Cause.TRACKER)
        elif status.source and len(status.source.problems) > self._problems_shown:
            self._problems_shown = len(status.source.problems)
            self.say(status.source.problems[-1], Cause.SOURCE)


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
        self._forget_saved()
        self._saved_timer = QTimer(self, singleShot=True, interval=_SAVED_MS)
        self._saved_timer.timeout.connect(self._forget_saved)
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
        parts = [f"{tracker.settings.method.upper()} on {tracker.device}"] if tracker else []
        if status.loading:
            parts.append(f"Loading {status.settings.method.upper()} for {status.settings.device}…")
        self._busy.setVisible(status.loading)
        self.device.setText(". ".join(parts))

    def _show_saved(self, path: Path) -> None:
        self._saved_folder = path.absolute().parent
        self.saved.setText(f"Saved {path.name}")
        self.reveal.show()
        self._saved_timer.start()

    def _forget_saved(self) -> None:
        self.saved.clear()
        self.reveal.hide()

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
            parts.append(f"{self._state.dropped} dropped")
        self.rate.setText("   ".join(parts))

"""What all the panels share: the session, its newest result, and how that is shown."""

import gc
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from lineament import Face, open_source
from lineament.drawing.look import Look
from lineament.errors import message_of
from lineament.pipeline.run import Report
from lineament.pipeline.session import Listener, Session
from lineament.pipeline.status import Status
from lineament.result import Result
from lineament.settings import Settings
from lineament.sources import demo
from lineament.sources.cameras import Camera, list_cameras
from lineament.sources.frames import Source
from lineament_app import desktop

_LASTING_OBJECTS = 10_000
_TIDY_AFTER_MS = 1000
_WAITING_RESULTS = 2


class State(QObject):
    """It lives on the GUI thread, and its signals arrive there."""

    arrived = Signal()
    """There is a new result, or none any more."""
    look_changed = Signal()
    changed = Signal()
    """The session's status did."""
    failed = Signal(str)
    saved = Signal(Path)
    _result_queued = Signal()
    _session_changed = Signal()

    def __init__(self, settings: Settings, look: Look) -> None:
        super().__init__()
        self.look = look
        self.result: Result | None = None
        self.spec: str | None = None
        """The source as the user named it. It may hold a password: never show or save it."""
        self.camera_mode: str | None = None
        self.chosen: dict[str, Any] = {}
        """The settings that the user has changed in this window."""
        self._main_face_rule = settings.main_face
        self._found_no_camera = False
        self._awaits_source = False
        self._fallback: Settings | None = None
        self._waiting: deque[Result] = deque(maxlen=_WAITING_RESULTS)
        self._wanting_trace: set[object] = set()
        self._result_queued.connect(self._take_result, Qt.ConnectionType.QueuedConnection)
        self._session_changed.connect(self._note_change, Qt.ConnectionType.QueuedConnection)
        listener = Listener(
            result=self._queue_result,
            changed=self._session_changed.emit,
            error=self.failed.emit,
            recorded=self.announce,
        )
        self.session = Session(settings, listener)
        self._tell_session_what_shows()
        tidy = QTimer(self, singleShot=True, interval=_TIDY_AFTER_MS)
        tidy.timeout.connect(self._tidy)
        self.changed.connect(tidy.start)

    @property
    def status(self) -> Status:
        return self.session.status()

    @property
    def face(self) -> Face | None:
        return self.result.main_face if self.result else None

    def start(self, fallback: Settings | None) -> None:
        """Load the tracker or, if that fails, one with the `fallback` settings.

        Call it once everything listens, so that no error goes unheard.
        """
        self._fallback = fallback
        self.configure()

    def configure(self, **changes: Any) -> None:
        self.chosen |= changes
        self.session.configure(replace(self.status.settings, **changes))
        self.changed.emit()

    def pick_face(self, id_: int | None) -> None:
        """Make a face the main one. None goes back to the rule that the window began with."""
        main_face = self._main_face_rule if id_ is None else id_
        if main_face != self.status.settings.main_face:
            self.configure(main_face=main_face)

    def restyle(self, **changes: Any) -> None:
        self.look = replace(self.look, **changes)
        self._tell_session_what_shows()
        self.look_changed.emit()

    def want_trace(self, panel: object, wanted: bool) -> None:
        """Fits are traced only while some panel shows the trace."""
        if wanted:
            self._wanting_trace.add(panel)
        else:
            self._wanting_trace.discard(panel)
        self._tell_session_what_shows()

    def open(self, spec: str | None) -> None:
        """None is the first camera or, without one, the demo."""
        mode = self.camera_mode
        self.spec = spec
        self._found_no_camera = False
        self._awaits_source = True

        def open_chosen() -> Source:
            chosen = spec
            if chosen is None:
                cameras = list_cameras()
                self._found_no_camera = not cameras
                chosen = cameras[0].identity if cameras else "demo"
            source = open_source(chosen, mode)
            if self.spec == spec:  # unless the user has moved on
                # Opened again, a camera's number might be that of another.
                self.spec = source.info.identity if isinstance(source, Camera) else chosen
            return source

        self.pick_face(None)
        self.session.open(open_chosen, loop=True)
        self._waiting.clear()
        self.result = None
        self.arrived.emit()

    def announce(self, report: Report, *remarks: str) -> None:
        """Name the main file that a run saved, and whatever went wrong. Any thread may call it."""
        if report.saved:
            self.saved.emit(report.saved[0])
        error = [message_of(report.error)] if report.error else []
        if messages := [*error, *report.losses, *remarks]:
            self.failed.emit(" ".join(messages))

    def _tell_session_what_shows(self) -> None:
        self.session.show(self.look, trace=bool(self._wanting_trace))

    def _tidy(self) -> None:
        """Old decoders and fitters hold much memory in few objects, so Python overlooks them."""
        if not self.status.tracker:
            return
        if gc.get_freeze_count() < _LASTING_OBJECTS:
            gc.freeze()  # numba's and Qt's, which would make every collection a visible pause
        gc.collect()
        desktop.return_freed_memory()

    def _queue_result(self, result: Result) -> None:
        self._waiting.append(result)
        self._result_queued.emit()

    def _take_result(self) -> None:
        if self._waiting:
            self.result = self._waiting.popleft()
            self.arrived.emit()

    def _note_change(self) -> None:
        status = self.status
        if self._fallback and not status.loading:
            if status.tracker is None:
                self.session.configure(self._fallback)
            self._fallback = None
        if status.source and self._awaits_source:
            self._awaits_source = False
            caption = demo.CREDIT if status.source.is_demo else ""
            if self._found_no_camera:
                caption = f"No camera found. {caption}"
            self.restyle(
                mirror=status.source.is_camera,
                caption=caption,
                zoom=Look.zoom,
                centre=Look.centre,
            )
        self.changed.emit()

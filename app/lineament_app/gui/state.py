"""What all the panels share: the session, its newest result, and how that is shown."""

import gc
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from lineament import Face, open_source
from lineament.drawing.look import Look
from lineament.drawing.renderer import selected_face
from lineament.pipeline.session import Listener, Session
from lineament.pipeline.settings import Settings
from lineament.result import Result
from lineament.sources import demo
from lineament.sources.cameras import Camera, list_cameras
from lineament.sources.frames import Source
from lineament_app import desktop

_LASTING_OBJECTS = 10_000


class State(QObject):
    """It lives on the GUI thread, and its signals arrive there."""

    arrived = Signal()
    """There is a new result, or none any more."""
    look_changed = Signal()
    changed = Signal()
    """Something about the session did: its source, tracker or recording."""
    failed = Signal(str)
    saved = Signal(Path)
    _queued = Signal()
    _session_changed = Signal()

    def __init__(self, settings: Settings, look: Look) -> None:
        super().__init__()
        self.result: Result | None = None
        self.spec: str | None = None
        """The source as the user named it. It may hold a password: never show or save it."""
        self.camera_mode: str | None = None
        self.no_camera = False
        self._waiting: deque[Result] = deque(maxlen=2)
        self._known_source: Source | None = None
        self._tracing: set[object] = set()
        self._queued.connect(self._take, Qt.ConnectionType.QueuedConnection)
        self._session_changed.connect(self._note_change, Qt.ConnectionType.QueuedConnection)
        listener = Listener(
            self._receive, self._session_changed.emit, self.failed.emit, self.saved.emit
        )
        self.session = Session(settings, listener)
        self.session.look = look
        tidy = QTimer(self, singleShot=True, interval=1000)
        tidy.timeout.connect(self._tidy)
        self.changed.connect(tidy.start)

    @property
    def look(self) -> Look:
        return self.session.look

    @property
    def source(self) -> Source | None:
        return self.session.player.source if self.session.player else None

    @property
    def face(self) -> Face | None:
        return selected_face(self.result.faces, self.look.selected) if self.result else None

    def start(self) -> None:
        """Load the tracker. Call it once everything listens, so that no error goes unheard."""
        self.configure()

    def restyle(self, **changes: Any) -> None:
        traced, self.session.look = self.look.needs_trace, replace(self.look, **changes)
        if self.look.needs_trace and not traced:
            self.session.refresh()
        self.look_changed.emit()

    def configure(self, **changes: Any) -> None:
        self.session.configure(replace(self.session.settings, **changes))
        self.changed.emit()

    def want_trace(self, who: object, wanted: bool) -> None:
        """Fits are traced only while some panel shows the trace."""
        (self._tracing.add if wanted else self._tracing.discard)(who)
        traced, self.session.trace = self.session.trace, bool(self._tracing)
        if self.session.trace and not traced:
            self.session.refresh()

    def open(self, spec: str | None) -> None:
        """None is the first camera or, without one, the demo."""
        mode, self.spec, self.no_camera = self.camera_mode, spec, False

        def opened() -> Source:
            if spec is not None:
                return open_source(spec, mode)
            cameras = list_cameras()
            self.no_camera, self.spec = not cameras, str(cameras[0].number) if cameras else "demo"
            return open_source(cameras[0].number if cameras else "demo", mode)

        self.session.open(opened, loop=True)
        self._waiting.clear()
        self.result = None
        self.arrived.emit()

    def _tidy(self) -> None:
        """Old decoders and fitters hold much memory in few objects, so Python overlooks them."""
        if not self.session.tracker:
            return
        if gc.get_freeze_count() < _LASTING_OBJECTS:
            gc.freeze()  # numba's and Qt's, which would make every collection a visible pause
        gc.collect()
        desktop.return_freed_memory()

    def _receive(self, result: Result) -> None:
        self._waiting.append(result)
        self._queued.emit()

    def _take(self) -> None:
        if self._waiting:
            self.result = self._waiting.popleft()
            self.arrived.emit()

    def _note_change(self) -> None:
        if (source := self.source) and source is not self._known_source:
            self._known_source, caption = source, ""
            if isinstance(source, demo.Demo):
                caption = f"No camera found. {demo.CREDIT}" if self.no_camera else demo.CREDIT
            mirror = isinstance(source, Camera)
            self.restyle(mirror=mirror, caption=caption, zoom=1.0, centre=(0.5, 0.5), selected=None)
        self.changed.emit()

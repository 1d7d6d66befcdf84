"""The main window: it holds the panels, and carries out the actions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from lineament.drawing.look import Look
from lineament.drawing.overlays import DEFAULT_OVERLAYS
from lineament.fitters.methods import METHODS
from lineament.pipeline.player import Playback
from lineament.settings import Settings
from lineament_app.gui import theme
from lineament_app.gui.actions import Actions
from lineament_app.gui.bars import Notice, StatusLine, Transport
from lineament_app.gui.controls import OverlayControls, SenderControls, StyleControls
from lineament_app.gui.docks import Docks
from lineament_app.gui.exporting import Exporter
from lineament_app.gui.inspector import InspectorPage
from lineament_app.gui.maps_dock import MapsDock
from lineament_app.gui.plots_dock import PlotsDock
from lineament_app.gui.preferences import REMEMBERED_SETTINGS, Preferences
from lineament_app.gui.recording import RecordingControls, default_folder
from lineament_app.gui.source_controls import SourceControls
from lineament_app.gui.stage import StageView
from lineament_app.gui.state import State
from lineament_app.gui.tracker_controls import TrackerControls
from lineament_app.gui.widgets import clock_text, column


class Window(QMainWindow):
    def __init__(self, preferences: Preferences, given: dict[str, Any]) -> None:
        """`given` are settings from the command line. They hold for this run only."""
        super().__init__()
        self.setAcceptDrops(True)
        self._preferences = preferences
        self._icons = {name: theme.icon(name) for name in ("record", "stop")}
        self._hidden_for_presenting: list[QWidget] = []
        self._problems_shown = 0
        self._resume_after_inspecting = False

        overlays = frozenset(preferences.values.get("layers", DEFAULT_OVERLAYS))
        state = State(preferences.settings(given), Look(overlays=overlays))
        self.state = state
        self.notice = Notice()
        self.stage = StageView(state)
        self.inspector = InspectorPage()
        self.maps = MapsDock(state)
        self.plots = PlotsDock(state)
        self.status_line = StatusLine(state)
        self.sources = SourceControls(state)
        self.tracking = TrackerControls(state)
        self.overlays = OverlayControls(state)
        self.styling = StyleControls(state)
        self.recording = RecordingControls(state)
        self.senders = SenderControls(state, self.recording)
        self.exporter = Exporter(state, self.recording)
        self.act = Actions(self, self._handlers())
        self._lay_out()
        self._restore(preferences.values)

        state.failed.connect(self.notice.say)
        state.changed.connect(self._sync)
        state.look_changed.connect(self._sync)
        state.arrived.connect(self._note_frame)
        self.stage.painted.connect(self.plots.add)
        self.stage.painted.connect(self.status_line.count_frame)
        self.stage.took_over.connect(lambda: self._follow(False))
        self.inspector.failed.connect(self.notice.say)
        if preferences.problem:
            self.notice.say(preferences.problem)
        state.start(preferences.fallback_settings(given))

    def _handlers(self) -> dict[str, Callable[..., object]]:
        state = self.state
        return {
            "open": self.sources.choose_file,
            "record": self._record,
            "snapshot": self.recording.snapshot,
            "export": self.exporter.choose,
            "quit": self.close,
            "play": lambda: state.session.set_paused(state.status.playback is Playback.PLAYING),
            "previous": lambda: self._step(forwards=False),
            "next": lambda: self._step(forwards=True),
            "loop": state.session.set_loop,
            "refine": lambda on: state.configure(method="gfrm" if on else "dfrm"),
            "inspect": self._inspect,
            "recentre": state.session.recentre,
            "mirror": lambda on: state.restyle(mirror=on),
            "follow": self._follow,
            "hide": lambda on: state.restyle(picture=not on),
            "whole": self._show_whole,
            "present": self._present,
            "leave": self._leave,
            "reset": self._reset,
            "shortcuts": lambda: self.act.list_shortcuts(),
        }

    def _lay_out(self) -> None:
        self.pages = QStackedWidget()
        self.pages.addWidget(self.stage)
        self.pages.addWidget(self.inspector)
        self.transport = Transport(self.state, self.act)
        self._player_bar = column(self.transport)
        middle = QWidget()
        layout = QVBoxLayout(middle)
        layout.setSpacing(0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.notice)
        layout.addWidget(self.pages, 1)
        layout.addWidget(self._player_bar)
        self.setCentralWidget(middle)
        self.setStatusBar(self.status_line)

        groups = column(
            self.sources, self.tracking, self.overlays, self.styling, self.recording, self.senders
        )
        self.docks = Docks(self, groups, self.maps, self.plots)
        view = self.act.menus["&View"]
        view.addSeparator()
        view.addActions([dock.toggleViewAction() for dock in self.docks.values()])

    def _restore(self, stored: dict[str, Any]) -> None:
        self.restoreGeometry(QByteArray.fromBase64(stored.get("geometry", "").encode()))
        self.restoreState(QByteArray.fromBase64(stored.get("layout", "").encode()))
        self.recording.folder = Path(stored.get("folder") or default_folder())
        for name, switch in self.recording.switches.items():
            switch.setChecked(name in stored.get("recording", ()))

    def _remember(self) -> None:
        """Of the settings, only those that were chosen in the window, and that took effect."""
        settings = self.state.status.settings
        chosen = {
            name: value
            for name, value in self.state.chosen.items()
            if name in REMEMBERED_SETTINGS and value == getattr(settings, name)
        }
        self._preferences.save(
            {
                **chosen,
                "layers": sorted(self.state.look.overlays),
                "recording": self.recording.switched_on,
                "folder": str(self.recording.folder),
                "geometry": self.saveGeometry().toBase64().toStdString(),
                "layout": self.saveState().toBase64().toStdString(),
            }
        )

    def _reset(self) -> None:
        self._present(False)
        self._restore({})
        self.docks.reset()
        self.state.configure(**vars(Settings()))
        self.state.restyle(**vars(self.state.look.styled()))
        self._show_whole()

    def _sync(self) -> None:
        status = self.state.status
        source = status.source
        self.act["mirror"].setChecked(self.state.look.mirror)
        self.act["hide"].setChecked(not self.state.look.picture)
        self.act["refine"].setChecked(METHODS[status.settings.method].refines)
        is_exportable = source and not source.live and not self.exporter.progress
        self.act["export"].setEnabled(bool(is_exportable))
        self.setWindowTitle(f"{Path(source.name).name} – Lineament" if source else "Lineament")

        record = self.act["record"]
        recording = status.recording
        record.setChecked(recording is not None)
        record.setIcon(self._icons["stop" if recording else "record"])
        record.setText(f"Stop  {clock_text(recording.seconds)}" if recording else "Record")
        record.setEnabled(bool(recording or (self.state.result and status.tracker)))

    def _note_frame(self) -> None:
        status = self.state.status
        has_result = self.state.result is not None
        if status.recording or self.act["record"].isEnabled() != has_result:
            self._sync()
        if not has_result:  # another source is opening
            self._problems_shown = 0
            if status.tracker:
                self.notice.hide()
            self._resume_after_inspecting = False
            self._inspect(False)
        elif status.source and len(status.source.problems) > self._problems_shown:
            self._problems_shown = len(status.source.problems)
            self.notice.say(status.source.problems[-1])

    def _record(self, _checked: bool) -> None:
        self.recording.toggle()
        self._sync()  # the button shows what is so, not what was asked

    def _step(self, forwards: bool) -> None:
        if self.pages.currentWidget() is self.inspector:
            self.inspector.step(forwards)
        else:
            self.state.session.step(forwards)

    def _follow(self, on: bool) -> None:
        self.stage.following = on
        self.act["follow"].setChecked(on)
        if on:
            self.state.session.refresh()

    def _show_whole(self) -> None:
        self._follow(False)
        self.state.restyle(zoom=Look.zoom, centre=Look.centre)

    def _inspect(self, on: bool) -> None:
        state = self.state
        status = state.status
        if on and state.result and state.face and status.tracker:
            self._resume_after_inspecting = status.playback is Playback.PLAYING
            state.session.set_paused(True)
            image = state.result.frame.image
            self.inspector.freeze(image, state.face, status.tracker, state.look.mirror)
        elif on:
            self.notice.say("There is no face in this frame to inspect.")
            on = False
        elif self._resume_after_inspecting:
            state.session.set_paused(False)
        self.act["inspect"].setChecked(on)
        self._player_bar.setVisible(not on and not self._hidden_for_presenting)
        self.pages.setCurrentWidget(self.inspector if on else self.stage)

    def _present(self, on: bool) -> None:
        """Full screen, with only the stage and the response maps."""
        if on and not self._hidden_for_presenting:
            bars = self.menuBar(), self.act.toolbar, self.status_line, self._player_bar
            chrome = *bars, self.docks["Controls"], self.docks["Plots"]
            self._hidden_for_presenting = [widget for widget in chrome if not widget.isHidden()]
        for widget in self._hidden_for_presenting:
            widget.setVisible(not on)
        if not on:
            self._hidden_for_presenting = []
        self.act["present"].setChecked(on)
        full = Qt.WindowState.WindowFullScreen
        self.setWindowState(self.windowState() | full if on else self.windowState() & ~full)

    def _leave(self) -> None:
        if self.act["inspect"].isChecked():
            self._inspect(False)
        else:
            self._present(False)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        files = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        self.state.open(files[0])

    def closeEvent(self, _event: QCloseEvent) -> None:
        self._present(False)
        self._remember()
        self.exporter.cancel()
        self.state.session.close()
        self.exporter.shut_down()
        self.recording.shut_down()
        self.inspector.shut_down()

"""The main window: it holds the panels, and carries out the actions."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from lineament.drawing.look import DEFAULT_LAYERS, Look
from lineament.pipeline import player
from lineament.pipeline.settings import Settings
from lineament_app.gui import controls, theme
from lineament_app.gui.actions import Actions
from lineament_app.gui.bars import Notice, Status, Transport
from lineament_app.gui.docks import Docks
from lineament_app.gui.inspector import InspectorPage
from lineament_app.gui.maps_dock import MapsDock
from lineament_app.gui.plots_dock import PlotsDock
from lineament_app.gui.preferences import Preferences, worth_remembering
from lineament_app.gui.recording import RecordingControls, default_folder
from lineament_app.gui.source_controls import SourceControls
from lineament_app.gui.stage import Stage, clock_text
from lineament_app.gui.state import State
from lineament_app.gui.tracker_controls import TrackerControls
from lineament_app.gui.widgets import column


class Window(QMainWindow):
    def __init__(self, preferences: Preferences, given: dict[str, Any]) -> None:
        """`given` are settings from the command line. They hold for this run only."""
        super().__init__()
        self.setAcceptDrops(True)
        self._preferences, self._given, stored = preferences, given, preferences.values
        look = Look(frozenset(stored.get("layers", DEFAULT_LAYERS)))
        self.state = state = State(preferences.settings(given), look)
        self.notice, self.stage, self.inspector = Notice(), Stage(state), InspectorPage()
        self.maps, self.plots, self.status = MapsDock(state), PlotsDock(state), Status(state)
        self.sources, self.tracking = SourceControls(state), TrackerControls(state)
        self.layers, self.senders = controls.LayerControls(state), controls.SenderControls(state)
        self.recording = RecordingControls(state)
        self.act = Actions(self, self._handlers())
        self._icons = {name: theme.icon(name) for name in ("record", "stop")}
        self._hidden: list[QWidget] = []
        self._reported, self._resume = 0, False
        self._lay_out()
        self._restore(stored)

        state.failed.connect(self.notice.say)
        for signal in (state.changed, state.look_changed):
            signal.connect(self._sync)
        state.arrived.connect(self._note_frame)
        self.stage.painted.connect(self.plots.add)
        self.stage.painted.connect(self.status.count_frame)
        self.stage.took_over.connect(lambda: self._follow(False))
        if preferences.problem:
            self.notice.say(preferences.problem)
        state.start()

    def _handlers(self) -> dict[str, Callable[..., object]]:
        state = self.state
        return {
            "open": self.sources.choose_file,
            "record": self._record,
            "snapshot": self.recording.snapshot,
            "export": self.recording.choose_export,
            "quit": self.close,
            "play": self._toggle_pause,
            "previous": lambda: self._step(False),
            "next": lambda: self._step(True),
            "loop": self._loop,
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
        self.pages, self.transport = QStackedWidget(), Transport(self.state, self.act)
        self.pages.addWidget(self.stage)
        self.pages.addWidget(self.inspector)
        self._player_bar, middle = column(self.transport), QWidget()
        layout = QVBoxLayout(middle)
        layout.setSpacing(0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.notice)
        layout.addWidget(self.pages, 1)
        layout.addWidget(self._player_bar)
        self.setCentralWidget(middle)
        self.setStatusBar(self.status)

        groups = column(self.sources, self.tracking, self.layers, self.recording, self.senders)
        self.docks = Docks(self, groups, self.maps, self.plots)
        view = self.act.menus["&View"]
        view.addSeparator()
        view.addActions([dock.toggleViewAction() for dock in self.docks.values()])

    def _restore(self, stored: dict[str, Any]) -> None:
        self.restoreGeometry(QByteArray.fromBase64(stored.get("geometry", "").encode()))
        self.restoreState(QByteArray.fromBase64(stored.get("layout", "").encode()))
        self.recording.folder = Path(stored.get("folder") or default_folder())
        for name, box in self.recording.options.items():
            box.setChecked(name in stored.get("recording", ()))

    def _reset(self) -> None:
        self._present(False)
        self._given = {}
        self._restore({})
        self.docks.reset()
        self.state.configure(**asdict(Settings()))
        self.state.restyle(layers=DEFAULT_LAYERS, picture=True)
        self._show_whole()

    def _sync(self) -> None:
        state, act, source = self.state, self.act, self.state.source
        take = state.session.take
        act["mirror"].setChecked(state.look.mirror)
        act["hide"].setChecked(not state.look.picture)
        act["refine"].setChecked(state.session.settings.method.startswith("gfrm"))
        act["record"].setChecked(take is not None)
        act["record"].setIcon(self._icons["stop" if take else "record"])
        act["record"].setText(f"Stop  {clock_text(take.seconds)}" if take else "Record")
        act["record"].setEnabled(bool(take or (state.result and state.session.tracker)))
        act["export"].setEnabled(bool(source and not source.live and not self.recording.progress))
        self.setWindowTitle(f"{Path(source.name).name} – Lineament" if source else "Lineament")

    def _note_frame(self) -> None:
        state, source = self.state, self.state.source
        if state.session.take or self.act["record"].isEnabled() != bool(state.result):
            self._sync()
        if state.result is None:
            self._reported = 0
            if state.session.tracker:
                self.notice.hide()
            self._resume = False
            self._inspect(False)
        elif source and len(source.problems) > self._reported:
            self._reported = len(source.problems)
            self.notice.say(source.problems[-1])

    def _record(self, _checked: bool) -> None:
        self.recording.toggle()
        self._sync()  # the button shows what is so, not what was asked

    def _toggle_pause(self) -> None:
        if playing := self.state.session.player:
            playing.set_paused(playing.state is player.State.PLAYING)

    def _step(self, forwards: bool) -> None:
        if self.pages.currentWidget() is self.inspector:
            self.inspector.step(forwards)
        elif self.state.session.player:
            self.state.session.player.step(forwards)

    def _loop(self, on: bool) -> None:
        if self.state.session.player:
            self.state.session.player.loop = on

    def _follow(self, on: bool) -> None:
        self.stage.following = on
        self.act["follow"].setChecked(on)
        if on:
            self.state.session.refresh()

    def _show_whole(self) -> None:
        self._follow(False)
        self.state.restyle(zoom=1.0, centre=(0.5, 0.5))

    def _inspect(self, on: bool) -> None:
        state, playing = self.state, self.state.session.player
        face, tracker = state.face, state.session.tracker
        if on and state.result and face and tracker and playing:
            self._resume = playing.state is player.State.PLAYING
            playing.set_paused(True)
            self.inspector.freeze(
                state.result.frame.image, face, tracker.aligner, state.look.mirror
            )
        elif on:
            self.notice.say("There is no face in this frame to inspect.")
            on = False
        elif playing and self._resume:
            playing.set_paused(False)
        self.act["inspect"].setChecked(on)
        self._player_bar.setVisible(not on and not self._hidden)
        self.pages.setCurrentWidget(self.inspector if on else self.stage)

    def _present(self, on: bool) -> None:
        """Full screen, with only the stage and the response maps."""
        if on and not self._hidden:
            bars = self.menuBar(), self.act.toolbar, self.status, self._player_bar
            chrome = *bars, self.docks["Controls"], self.docks["Plots"]
            self._hidden = [widget for widget in chrome if not widget.isHidden()]
        for widget in self._hidden:
            widget.setVisible(not on)
        self._hidden = self._hidden if on else []
        self.act["present"].setChecked(on)
        full = Qt.WindowState.WindowFullScreen
        self.setWindowState(self.windowState() | full if on else self.windowState() & ~full)

    def _leave(self) -> None:
        (self._inspect if self.act["inspect"].isChecked() else self._present)(False)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        files = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        self.state.open(files[0])

    def closeEvent(self, _event: QCloseEvent) -> None:
        self._present(False)
        recording = [name for name, box in self.recording.options.items() if box.isChecked()]
        self._preferences.save(
            {
                **worth_remembering(self.state.session.settings, self._given),
                "layers": sorted(self.state.look.layers),
                "recording": recording,
                "folder": str(self.recording.folder),
                "geometry": self.saveGeometry().toBase64().toStdString(),
                "layout": self.saveState().toBase64().toStdString(),
            }
        )
        self.state.session.close()
        self.recording.shut_down()
        self.inspector.shut_down()

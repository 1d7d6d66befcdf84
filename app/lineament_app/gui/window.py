"""The main window: it lays the panels out, and ties the actions to them."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QDockWidget,
    QFormLayout,
    QMainWindow,
    QScrollArea,
    QStackedWidget,
    QToolBar,
    QVBoxLayout,
    QWidget,
)  # fmt: skip

from lineament.drawing.look import DEFAULT_LAYERS, Look
from lineament.pipeline import player
from lineament.pipeline.settings import Settings
from lineament_app.gui import controls, theme
from lineament_app.gui.bars import Notice, Status, Transport
from lineament_app.gui.inspector import InspectorPage
from lineament_app.gui.maps_dock import MapsDock
from lineament_app.gui.plots_dock import PlotsDock
from lineament_app.gui.preferences import Preferences
from lineament_app.gui.recording import RecordingControls, default_folder
from lineament_app.gui.stage import Stage, clock_text
from lineament_app.gui.state import State
from lineament_app.gui.widgets import label

_REMEMBERED = ("method", "model", "device", "max_faces", "smoothing")
Area = Qt.DockWidgetArea


class Window(QMainWindow):
    def __init__(self, preferences: Preferences, given: dict[str, Any]) -> None:
        """`given` are settings from the command line. They hold for this run only."""
        super().__init__()
        self.setAcceptDrops(True)
        self._preferences, self._given, stored = preferences, given, preferences.values
        remembered = {name: stored[name] for name in _REMEMBERED if name in stored}
        if given.keys() & {"method", "model", "device"}:  # they must go together
            remembered = {
                name: remembered[name] for name in remembered.keys() & {"max_faces", "smoothing"}
            }
        look = Look(frozenset(stored.get("layers", DEFAULT_LAYERS)))
        self.state = state = State(Settings(**remembered | given), look)
        self.notice, self.stage, self.inspector = Notice(), Stage(state), InspectorPage()
        self.maps, self.plots, self.status = MapsDock(state), PlotsDock(state), Status(state)
        self.sources, self.tracking = (
            controls.SourceControls(state),
            controls.TrackerControls(state),
        )
        self.layers, self.senders = controls.LayerControls(state), controls.SenderControls(state)
        self.recording = RecordingControls(state)
        self.act: dict[str, QAction] = {}
        self._hidden: list[QWidget] = []
        self._reported, self._resume = 0, False
        self._add_actions()
        self._lay_out()
        self._restore(stored)

        state.failed.connect(self.notice.say)
        for signal in (state.changed, state.look_changed):
            signal.connect(self._sync)
        state.arrived.connect(self._note_frame)
        self.stage.painted.connect(self.plots.add)
        self.stage.painted.connect(self.status.count_frame)
        self.stage.took_over.connect(lambda: self._follow(False))
        state.start()

    def _add_actions(self) -> None:
        state, menus = self.state, {}

        def add(
            menu: str,
            name: str,
            text: str,
            keys: str,
            call: Callable[..., object],
            toggle: bool = False,
        ) -> None:
            action = self.act[name] = QAction(text, self, checkable=toggle)
            action.setShortcuts([QKeySequence(key) for key in keys.split()])
            action.setToolTip(f"{text} ({keys.split()[0]})" if keys else text)
            action.triggered.connect(lambda: call(action.isChecked()) if toggle else call())
            if menu not in menus:
                menus[menu] = self.menuBar().addMenu(menu)
            menus[menu].addAction(action)
            self.addAction(action)  # so that it works with the menus hidden

        add("&File", "open", "Open…", "Ctrl+O", self.sources.choose_file)
        add(
            "&File",
            "record",
            "Record",
            "R",
            self._record,
            True,
        )
        add("&File", "snapshot", "Snapshot", "S", self.recording.snapshot)
        add("&File", "export", "Export…", "Ctrl+E", self.recording.choose_export)
        add("&File", "quit", "Quit", "Ctrl+Q", self.close)
        add("&Play", "play", "Play or pause", "Space", self._toggle_pause)
        add("&Play", "previous", "Step back", "Left", lambda: self._step(False))
        add("&Play", "next", "Step on", "Right", lambda: self._step(True))
        add("&Play", "loop", "Loop", "L", self._loop, True)
        add(
            "&Track",
            "refine",
            "Refine with GFRM",
            "G",
            lambda on: state.configure(method="gfrm" if on else "dfrm"),
            True,
        )
        add("&Track", "inspect", "Inspect the fit", "I", self._inspect, True)
        add("&Track", "recentre", "Recentre pose", "C", state.session.recentre)
        add("&View", "mirror", "Mirror", "M", lambda on: state.restyle(mirror=on), True)
        add("&View", "follow", "Follow the face", "F", self._follow, True)
        add(
            "&View", "hide", "Hide the picture", "H", lambda on: state.restyle(picture=not on), True
        )
        add("&View", "whole", "Whole frame", "0", self._show_whole)
        add("&View", "present", "Present", "F11 P", self._present, True)
        add("&View", "leave", "Leave the inspector or presentation", "Esc", self._leave)
        add("&View", "reset", "Reset settings and layout", "", self._reset)
        add("&Help", "shortcuts", "Shortcuts", "F1 ?", self._list_shortcuts)
        self._view_menu = menus["&View"]
        self._icons = {name: theme.icon(name) for name in ("record", "stop", "previous", "next")}
        for name in ("previous", "next"):
            self.act[name].setIcon(self._icons[name])

    def _lay_out(self) -> None:
        self._toolbar = bar = QToolBar("Tools", movable=False)
        bar.setObjectName("tools")
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for group in (
            ("open",),
            ("record", "snapshot", "export"),
            ("refine", "inspect"),
            ("mirror", "follow", "hide", "present"),
        ):
            bar.addActions([self.act[name] for name in group])
            bar.addSeparator()
        bar.widgetForAction(self.act["record"]).setObjectName("record")
        self.addToolBar(bar)
        self.setStatusBar(self.status)

        self.pages, self.transport, middle = (
            QStackedWidget(),
            Transport(self.state, self.act),
            QWidget(),
        )
        self.pages.addWidget(self.stage)
        self.pages.addWidget(self.inspector)
        self._player_bar = controls.column(self.transport)
        layout = QVBoxLayout(middle)
        layout.setSpacing(0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.notice)
        layout.addWidget(self.pages, 1)
        layout.addWidget(self._player_bar)
        self.setCentralWidget(middle)

        panel = QScrollArea(widgetResizable=True)
        panel.setFrameShape(QScrollArea.Shape.NoFrame)
        groups = controls.column(
            self.sources, self.tracking, self.layers, self.recording, self.senders
        )
        panel.setWidget(groups)
        panel.setMinimumWidth(groups.minimumSizeHint().width() + 18)
        self.setCorner(Qt.Corner.BottomLeftCorner, Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        self.docks: dict[str, QDockWidget] = {}
        self._view_menu.addSeparator()
        for title, widget, area in (
            ("Controls", panel, Area.LeftDockWidgetArea),
            ("Response maps", self.maps, Area.RightDockWidgetArea),
            ("Plots", self.plots, Area.BottomDockWidgetArea),
        ):
            dock = self.docks[title] = QDockWidget(title)
            dock.setObjectName(title)
            dock.setWidget(widget)
            self.addDockWidget(area, dock)
            self._view_menu.addAction(dock.toggleViewAction())
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 860)))
        self._size_docks()
        self._first_layout = self.saveState()

    def _size_docks(self) -> None:
        sides = [self.docks["Controls"], self.docks["Response maps"]]
        self.resizeDocks(sides, [240, self.width() // 4], Qt.Orientation.Horizontal)
        self.resizeDocks([self.docks["Plots"]], [170], Qt.Orientation.Vertical)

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
        self.restoreState(self._first_layout)
        self._size_docks()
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
            chrome = (
                self.menuBar(),
                self._toolbar,
                self.status,
                self._player_bar,
                self.docks["Controls"],
                self.docks["Plots"],
            )
            self._hidden = [widget for widget in chrome if not widget.isHidden()]
        for widget in self._hidden:
            widget.setVisible(not on)
        self._hidden = self._hidden if on else []
        self.act["present"].setChecked(on)
        full = Qt.WindowState.WindowFullScreen
        self.setWindowState(self.windowState() | full if on else self.windowState() & ~full)

    def _leave(self) -> None:
        (self._inspect if self.act["inspect"].isChecked() else self._present)(False)

    def _list_shortcuts(self) -> None:
        dialog = QDialog(self)
        dialog.setWindowTitle("Shortcuts")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        form = QFormLayout(dialog, horizontalSpacing=24)
        keys = {
            ", ".join(key.toString() for key in a.shortcuts()): a.text()
            for a in self.act.values()
            if a.shortcuts()
        }
        for key, text in (
            keys | {"Wheel, drag": "Zoom, pan", "Click": "Pick a face and a landmark"}
        ).items():
            form.addRow(label(key, muted=True), label(text))
        dialog.show()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.state.open(
            next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())
        )

    def closeEvent(self, _event: QCloseEvent) -> None:
        self._present(False)
        settings = asdict(self.state.session.settings)
        self._preferences.save(
            {
                **{
                    name: settings[name]
                    for name in _REMEMBERED
                    if settings[name] != self._given.get(name)
                },
                "layers": sorted(self.state.look.layers),
                "recording": [
                    name for name, box in self.recording.options.items() if box.isChecked()
                ],
                "folder": str(self.recording.folder),
                "geometry": self.saveGeometry().toBase64().toStdString(),
                "layout": self.saveState().toBase64().toStdString(),
            }
        )
        self.state.session.close()
        self.recording.shut_down()
        self.inspector.shut_down()

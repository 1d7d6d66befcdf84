"""Everything that a key, a menu or the toolbar can ask for, by name."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QMainWindow, QMenu, QToolBar

from lineament.drawing.overlays import OVERLAYS
from lineament_app.gui import icons
from lineament_app.gui.widgets import label


class _Entry(NamedTuple):
    text: str
    keys: str = ""
    toggle: bool = False
    short: str = ""
    """Its text on the toolbar, if that differs."""
    tip: str = ""


_LAYER_KEYS = "123456789-="
_LAYERS = {
    f"layer {overlay.name}": _Entry(
        overlay.label, _LAYER_KEYS[index : index + 1], toggle=True, tip=overlay.summary
    )
    for index, overlay in enumerate(OVERLAYS.values())
}
_MENUS = {
    "&File": {
        "open": _Entry("Open…", "Ctrl+O"),
        "record": _Entry("Record", "R", toggle=True),
        "snapshot": _Entry("Snapshot", "S"),
        "export": _Entry("Export…", "Ctrl+E"),
        "quit": _Entry("Quit", "Ctrl+Q"),
    },
    "&Play": {
        "play": _Entry("Play or pause", "Space"),
        "previous": _Entry("Step back", "Left"),
        "next": _Entry("Step on", "Right"),
        "loop": _Entry("Loop", "L", toggle=True),
        "slower": _Entry("Slower", "["),
        "faster": _Entry("Faster", "]"),
    },
    "&Track": {
        "refine": _Entry("Refine with GFRM", "G", toggle=True, short="GFRM"),
        "inspect": _Entry("Inspect the fit", "I", toggle=True, short="Inspect"),
        "recentre": _Entry("Recentre pose", "C"),
    },
    "&Layers": _LAYERS,
    "&View": {
        "mirror": _Entry("Mirror", "M", toggle=True),
        "follow": _Entry("Follow the face", "F", toggle=True, short="Follow"),
        "hide": _Entry("Hide the picture", "H", toggle=True, short="Hide"),
        "whole": _Entry("Whole frame", "0"),
        "present": _Entry("Present", "F11 P", toggle=True),
        "leave": _Entry("Leave the inspector or presentation", "Esc"),
        "reset": _Entry("Reset settings and layout"),
        "timeline": _Entry("Timeline", "T", toggle=True),
    },
    "&Help": {"shortcuts": _Entry("Shortcuts", "F1 ?")},
}
_TOOLBAR = (
    ("open",),
    ("record", "snapshot", "export"),
    ("refine", "inspect"),
    ("mirror", "follow", "hide", "present"),
)
_GESTURES = {
    "Wheel, drag": "Zoom, pan",
    "Click": "Pick a face and a landmark",
    "Drag on the timeline": "Choose a range",
}
_SHORTCUTS_PER_COLUMN = 20


class Actions(dict[str, QAction]):
    """It gives a window its menus and its toolbar. A toggle's handler is told the new state."""

    def __init__(self, window: QMainWindow, handlers: Mapping[str, Callable[..., object]]) -> None:
        self._window = window
        self.menus: dict[str, QMenu] = {}
        for title, entries in _MENUS.items():
            self.menus[title] = window.menuBar().addMenu(title)
            for name, entry in entries.items():
                self[name] = self._action(entry, handlers[name])
                self.menus[title].addAction(self[name])
        for name in self.keys() & icons.NAMES:
            self[name].setIcon(icons.icon(name))

        self.toolbar = QToolBar("Tools", movable=False)
        self.toolbar.setObjectName("tools")
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for group in _TOOLBAR:
            self.toolbar.addActions([self[name] for name in group])
            self.toolbar.addSeparator()
        self.toolbar.widgetForAction(self["record"]).setObjectName("record")
        window.addToolBar(self.toolbar)

    def _action(self, entry: _Entry, handler: Callable[..., object]) -> QAction:
        keys = entry.keys.split()
        action = QAction(entry.text, self._window, checkable=entry.toggle)
        action.setShortcuts([QKeySequence(key) for key in keys])
        tip = entry.tip or entry.text
        action.setToolTip(f"{tip} ({keys[0]})" if keys else tip)
        action.setIconText(entry.short)
        action.setIconVisibleInMenu(False)
        if entry.toggle:
            action.triggered.connect(lambda: handler(action.isChecked()))
        else:
            action.triggered.connect(lambda: handler())
        self._window.addAction(action)  # so that it works with the menus hidden
        return action

    def list_shortcuts(self) -> None:
        dialog = QDialog(self._window)
        dialog.setWindowTitle("Shortcuts")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        grid = QGridLayout(dialog)
        grid.setHorizontalSpacing(24)
        rows = {
            ", ".join(key.toString() for key in action.shortcuts()): action.text()
            for action in self._window.actions()
            if action.shortcuts()
        }
        for index, (keys, text) in enumerate((rows | _GESTURES).items()):
            column, row = divmod(index, _SHORTCUTS_PER_COLUMN)
            grid.addWidget(label(keys, muted=True), row, 2 * column)
            grid.addWidget(label(text), row, 2 * column + 1)
        dialog.show()

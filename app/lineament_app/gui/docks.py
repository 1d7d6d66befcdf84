"""Where the panels lie around the stage."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QScrollArea, QWidget

Area = Qt.DockWidgetArea


class Docks(dict[str, QDockWidget]):
    """By title. Make it last: it sizes the window, and remembers that layout for `reset`."""

    def __init__(
        self, window: QMainWindow, controls: QWidget, maps: QWidget, plots: QWidget
    ) -> None:
        self._window = window
        scrolling = QScrollArea(widgetResizable=True)
        scrolling.setFrameShape(QScrollArea.Shape.NoFrame)
        scrolling.setWidget(controls)
        scrolling.setMinimumWidth(controls.minimumSizeHint().width() + 18)
        window.setCorner(Qt.Corner.BottomLeftCorner, Area.LeftDockWidgetArea)
        window.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        for title, widget, area in (
            ("Controls", scrolling, Area.LeftDockWidgetArea),
            ("Response maps", maps, Area.RightDockWidgetArea),
            ("Plots", plots, Area.BottomDockWidgetArea),
        ):
            dock = self[title] = QDockWidget(title)
            dock.setObjectName(title)
            dock.setWidget(widget)
            window.addDockWidget(area, dock)
        window.resize(window.screen().availableSize().boundedTo(QSize(1440, 860)))
        self._share_room()
        self._first_layout = window.saveState()

    def reset(self) -> None:
        self._window.restoreState(self._first_layout)
        self._share_room()

    def _share_room(self) -> None:
        window, sides = self._window, [self["Controls"], self["Response maps"]]
        window.resizeDocks(sides, [240, window.width() // 4], Qt.Orientation.Horizontal)
        window.resizeDocks([self["Plots"]], [170], Qt.Orientation.Vertical)

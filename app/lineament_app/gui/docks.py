"""Where the panels lie around the stage."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QScrollArea, QWidget

Area = Qt.DockWidgetArea

_FIRST_SIZE = QSize(1440, 860)
_CONTROLS_WIDTH = 240
_PLOTS_HEIGHT = 170
_SCROLL_BAR_WIDTH = 18


class Docks(dict[str, QDockWidget]):
    """By title. Make it last: it sizes the window, and remembers that layout for `reset`."""

    def __init__(
        self, window: QMainWindow, controls: QWidget, maps: QWidget, plots: QWidget
    ) -> None:
        self._window = window
        scrolling = QScrollArea(widgetResizable=True)
        scrolling.setFrameShape(QScrollArea.Shape.NoFrame)
        scrolling.setWidget(controls)
        scrolling.setMinimumWidth(controls.minimumSizeHint().width() + _SCROLL_BAR_WIDTH)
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
        window.resize(window.screen().availableSize().boundedTo(_FIRST_SIZE))
        self._share_room()
        self._first_layout = window.saveState()

    def reset(self) -> None:
        self._window.restoreState(self._first_layout)
        self._share_room()

    def _share_room(self) -> None:
        window = self._window
        sides = [self["Controls"], self["Response maps"]]
        window.resizeDocks(sides, [_CONTROLS_WIDTH, window.width() // 4], Qt.Orientation.Horizontal)
        window.resizeDocks([self["Plots"]], [_PLOTS_HEIGHT], Qt.Orientation.Vertical)

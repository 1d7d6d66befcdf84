"""Full screen, with no bars, and with text that reads from the back of a room."""

from collections.abc import Sequence

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QMainWindow, QWidget

from lineament_app.gui.docks import Docks

_LINES_OF_TEXT = 54  # in the screen's height


class Presentation:
    """Of the docks only the response maps stay, until their keys bring others back."""

    def __init__(self, window: QMainWindow, docks: Docks, bars: Sequence[QWidget]) -> None:
        self._window = window
        self._docks = docks
        self._bars = bars
        self._layout_before: QByteArray | None = None

    @property
    def is_on(self) -> bool:
        return self._layout_before is not None

    def switch(self, on: bool) -> None:
        if on == self.is_on:
            return
        window = self._window
        screen = window.screen().size()
        layout = self._layout_before
        self._layout_before = window.saveState() if on else None
        for bar in self._bars:
            bar.setVisible(not on)
        large_text = f"* {{ font-size: {screen.height() // _LINES_OF_TEXT}px; }}"
        for title, dock in self._docks.items():
            if replaced := dock.titleBarWidget():
                replaced.deleteLater()
            dock.setTitleBarWidget(QWidget() if on else None)  # type: ignore[arg-type]
            if title != "Controls":
                dock.setStyleSheet(large_text if on else "")
            if on and title != "Response maps":
                dock.hide()
        full = Qt.WindowState.WindowFullScreen
        window.setWindowState(window.windowState() | full if on else window.windowState() & ~full)
        if layout is None:
            self._docks.share_room(screen)
        else:
            window.restoreState(layout)

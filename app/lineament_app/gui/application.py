"""Starting and stopping Qt."""

import os
import signal
import sys
from pathlib import Path
from typing import Any

import cv2
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from lineament_app import desktop
from lineament_app.cli.console import say
from lineament_app.gui import preferences, theme
from lineament_app.gui.window import Window


def tune_threads() -> None:
    cv2.setNumThreads(1)  # its pool spins, and our own threads need the cores
    sys.setswitchinterval(0.0005)  # the tracker waits for the interpreter after every kernel


def forget_opencvs_qt() -> None:
    """On Linux, importing `opencv-python` points Qt at its own Qt 5 plugins and fonts."""
    for variable in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if Path(os.environ.get(variable, "")).is_relative_to(Path(cv2.__file__).parent):
            del os.environ[variable]


def run(source: str | None, camera_mode: str | None, given: dict[str, Any]) -> int:
    tune_threads()
    forget_opencvs_qt()
    application = QApplication(["lineament"])
    application.setDesktopFileName("lineament")
    theme.apply(application)
    window = Window(preferences.Preferences(preferences.default_path()), given)
    window.state.camera_mode = camera_mode
    # Direct, so that a recording which closing the window finishes is still named.
    window.state.saved.connect(
        lambda path: say(f"Saved {path}"), Qt.ConnectionType.DirectConnection
    )
    for failed in (window.state.failed, window.state.tracker_failed):
        failed.connect(lambda message: say(message, "red"), Qt.ConnectionType.DirectConnection)
    window.show()
    window.state.open(source)
    for number in desktop.stop_signals():
        # The status line's timer gives Python the turn in which it runs this.
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    return application.exec()

import cv2
import numpy as np
import pytest

from fake_sources import make_video
from helpers import scene
from lineament.sources import cameras
from lineament_app.gui import theme
from lineament_app.gui.preferences import Preferences
from lineament_app.gui.window import Window


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=60000)


@pytest.fixture
def launch(qapp, until, tmp_path, monkeypatch):
    monkeypatch.setattr(cameras, "enumerate_cameras", lambda _: [])
    theme.apply(qapp)
    windows = []

    def open_window(source="demo", face=True, timeline=False, size=(1280, 720), **given):
        window = Window(Preferences(tmp_path / "settings.json"), given)
        windows.append(window)
        window.recording.folder = tmp_path / "out"
        window.saved = []
        window.state.saved.connect(window.saved.append)
        window.transport.timeline.show_lanes(timeline)  # they track every file a second time
        if size:
            window.resize(*size)
        window.show()
        window.state.open(source and str(source))
        if face:
            until(lambda: window.state.face)
        return window

    yield open_window
    for window in windows:
        window.close()
        window.deleteLater()


@pytest.fixture
def clip(tmp_path):
    return make_video(tmp_path / "clip.mp4", np.arange(60) / 30, beep_at=1.5)


@pytest.fixture
def still(tmp_path):
    cv2.imwrite(str(tmp_path / "two.png"), scene((170, 240, 1.8), (470, 240, 1.4)))
    return tmp_path / "two.png"

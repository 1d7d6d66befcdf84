import os
from pathlib import Path

import cv2

from lineament_app.gui.application import forget_opencvs_qt


def test_qt_is_kept_from_opencvs_plugins_but_not_from_the_users(monkeypatch, tmp_path):
    opencvs_plugins = Path(cv2.__file__).parent / "qt" / "plugins"
    monkeypatch.setenv("QT_QPA_PLATFORM_PLUGIN_PATH", str(opencvs_plugins))
    monkeypatch.setenv("QT_QPA_FONTDIR", str(tmp_path))
    forget_opencvs_qt()
    assert "QT_QPA_PLATFORM_PLUGIN_PATH" not in os.environ
    assert os.environ["QT_QPA_FONTDIR"] == str(tmp_path)

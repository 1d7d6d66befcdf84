"""Draw the manual's pictures and the icon again. Run it on a screen of 1440 x 860 or more."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

import lineament
from lineament.drawing.canvas import BACKGROUND, BLUE, GREEN, SKY, VERMILION, Canvas, blank
from lineament.drawing.marks import outline
from lineament.drawing.overlays import DEFAULT_OVERLAYS
from lineament.evaluation.figures import chosen_features
from lineament.sources.demo import PORTRAIT_BOX, portrait
from lineament.training.data.pictures import Picture
from lineament_app.gui import theme
from lineament_app.gui.application import tune_threads
from lineament_app.gui.preferences import Preferences
from lineament_app.gui.window import Window

HERE = Path(__file__).parent


def axes(head: np.ndarray) -> None:
    canvas = Canvas(blank((960, 260), BACKGROUND), unit=1.1)
    origin = np.array([60.0, 90.0])
    for name, way, colour in (
        ("x", (110, 0), VERMILION),
        ("y", (0, 100), GREEN),
        ("z, away", (50, -40), BLUE),
    ):
        canvas.lines(np.array([origin, origin + way]), colour, 3)
        canvas.text(name, *(origin + way + (8, 6)))
    for index, name in enumerate(("yaw", "pitch", "roll")):
        turn = lineament.Pose(*25 * np.eye(3)[index], (0, 0, 0)).rotation
        middle = 350 + 240 * index
        outline(canvas, 150 * (head @ turn.T)[:, :2] + (middle, 112), SKY, 2)
        canvas.text(f"{name} +25", middle - 40, 238)
    cv2.imwrite(str(HERE / "axes.png"), canvas.image)


def screenshot() -> None:
    tune_threads()
    application = QApplication([])
    theme.apply(application)
    theme.logo(512).save(str(HERE / "icon.png"))
    with tempfile.TemporaryDirectory() as scratch:
        window = Window(Preferences(Path(scratch, "settings.json")), {})
        window.state.restyle(overlays=frozenset({*DEFAULT_OVERLAYS, "timings"}))
        window.show()
        window.state.open("demo")
        QTimer.singleShot(
            11000, lambda: (window.grab().save(str(HERE / "window.png")), window.close())
        )
        application.exec()


aligner = lineament.Aligner(device="cpu")
axes(aligner.model.shape_model.mean)
face = Picture(portrait(), aligner.fit(portrait(), PORTRAIT_BOX).points)
(multi_scale,) = (scorer for scorer in aligner.model.pct_scorers if scorer.method == "ms-pct-ram")
(HERE / "pct-features.png").write_bytes(chosen_features(multi_scale, aligner.model, [face]))
screenshot()

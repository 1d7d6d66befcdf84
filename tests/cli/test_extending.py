"""One class or row, and no other edit, reaches the command line, the window and the tables."""

import re
import subprocess
import sys
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "architecture.md"

THE_OTHER_THREE = """
from dataclasses import replace
from lineament.drawing.overlays import OVERLAYS, Overlay
from lineament.fitters.methods import METHODS
from lineament.outputs.base import Sink
from lineament.outputs.table import OUTPUTS, Kind, Output

def whiten(canvas, face):
    canvas.image[:] = 255

class Counts(Sink):
    def write(self, entry):
        self.target.path.write_text(str(len(entry.result.faces)))

OVERLAYS["white"] = Overlay(name="white", label="White", summary="", draw="__main__:whiten")
METHODS["twin"] = replace(METHODS["dfrm"], name="twin")
OUTPUTS["face-counts"] = Output(
    name="face-counts", label="Counts", summary="", kind=Kind.FILE, sink="__main__:Counts", suffixes=(".txt",)
)
"""

USE = """
import cv2
from PySide6.QtWidgets import QApplication
from doors import command, rows_of
from helpers import frames_of, scene, wait_until
from lineament_app.gui.preferences import Preferences
from lineament_app.gui.window import Window
from pathlib import Path

cv2.imwrite("head.png", scene((320, 240, 1.5)))
outputs = "--csv t.csv --video v.mp4 --face-counts n.txt --jsonl"
status, said = command(*f"track head.png {outputs} --overlays white --method twin".split())
assert status == 0, said
assert list(rows_of("t.csv")[0])[-1] == "mouth_width"
assert 0.5 < float(rows_of("t.csv")[0]["mouth_width"]) < 0.9
assert frames_of("v.mp4")[0].image.min() > 250
assert Path("n.txt").read_text() == "1"

application = QApplication([])
window = Window(Preferences(Path("settings.json")), {})
try:
    window.show()
    window.state.open("demo")
    wait_until(lambda: application.processEvents() or (window.state.face and window.plots.rows))
    assert window.plots.rows[-1]["mouth_width"] == window.state.face.mouth_width
    assert window.plots.tabText(window.plots.count() - 1) == "Smile, eye spans"
    assert window.overlays.switches["white"].isVisible()
    assert window.recording.switches["face-counts"].isVisibleTo(window.recording)
    assert window.method.method.findData("twin") >= 0
finally:
    window.close()
"""


def test_a_new_measure_overlay_method_and_output(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    find_helpers = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})\n"
    code = find_helpers + example + THE_OTHER_THREE + USE
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert '"mouth_width":0.' in done.stdout

"""Build the wheel, install it outside the checkout, and run it: `check_install.py [PYTHON ...]`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_BYTES = 35_000_000
OPEN_THE_WINDOW = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from lineament_app.gui.preferences import Preferences
from lineament_app.gui.window import Window

application = QApplication([])
window = Window(Preferences(Path("settings.json")), {})
window.stage.painted.connect(lambda result, _: result.faces and application.exit(0))
QTimer.singleShot(90000, lambda: application.exit(1))
window.show()
window.state.open("demo")
status = application.exec()
window.close()
sys.exit(status)
"""

with tempfile.TemporaryDirectory() as scratch:
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}

    def run(*command: object) -> None:
        subprocess.run(list(map(str, command)), cwd=scratch, env=environment, check=True)

    run("uv", "build", "--quiet", "--wheel", "--out-dir", scratch, ROOT)
    (wheel,) = Path(scratch).glob("*.whl")
    print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB", flush=True)
    if wheel.stat().st_size > MOST_BYTES:
        sys.exit("The wheel is too large.")
    for number, python in enumerate(sys.argv[1:] or [sys.executable]):
        programs = Path(scratch, str(number), "Scripts" if os.name == "nt" else "bin")
        run("uv", "venv", "--quiet", "--python", python, programs.parent)
        run("uv", "pip", "install", "--quiet", "--python", programs.parent, wheel)
        run(
            programs / "lineament",
            "track",
            "demo",
            "--csv",
            f"{number}.csv",
            "--video",
            f"{number}.mp4",
        )
        run(programs / "python", "-c", OPEN_THE_WINDOW)
        print(f"The installed wheel tracks and opens its window on {python}.", flush=True)

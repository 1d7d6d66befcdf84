"""Whole processes, beside a MediaPipe script: `uv run tests/benchmarks/commands.py`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import made_clip
from peers import DATA, HERE, LINEAMENT, mediapipe_python, run_process


def measure(title, *command, rounds=1, **variables):
    seconds, megabytes = sorted(run_process(*command, **variables) for _ in range(rounds))[
        rounds // 2
    ]
    print(f"{title:44} {seconds:6.2f} s {megabytes:5.0f} MB", flush=True)


WATCHED_WINDOW = """
import sys, time
from PySide6.QtCore import QTimer
from lineament_app.cli.main import main
from lineament_app.gui.stage import StageView

paint, seen = StageView.paint_over, {}
def watched(stage, painter):
    paint(stage, painter)
    seen.setdefault("landmarks" if stage._state.face else "window", time.time() - float(sys.argv[1]))
    if "landmarks" in seen:
        print(*(f"start to {name}: {seconds:.2f} s" for name, seconds in seen.items()), sep="; ", flush=True)
        StageView.paint_over = paint
        QTimer.singleShot(0, stage.window().close)
StageView.paint_over = watched
main(["demo"])
"""

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    photograph = DATA / "awkward" / "derived_face_exif6.jpg"
    track = LINEAMENT, "track", "--overwrite", "--csv", folder / "out.csv"
    measure("import lineament", sys.executable, "-c", "import lineament", rounds=5)
    measure("lineament --help", LINEAMENT, "--help", rounds=5)
    measure(
        "one photograph, first ever run", *track, photograph, NUMBA_CACHE_DIR=str(folder / "cache")
    )
    measure("one photograph", *track, photograph, rounds=5)
    if os.environ.get("DISPLAY"):
        subprocess.run(
            [sys.executable, "-c", WATCHED_WINDOW, str(time.time())],
            env=os.environ | {"XDG_CONFIG_HOME": scratch},
        )
    script = mediapipe_python(), HERE / "mediapipe_csv.py"
    measure("MediaPipe, starting", *script, photograph, folder / "theirs.csv", 4, rounds=3)
    for seconds in (12, 120):
        clip = made_clip(folder, "720p, moving", seconds)
        decode = f"import lineament\nfor _ in lineament.open_source({str(clip)!r}): pass"
        measure(f"720p, {seconds} s: track --csv", *track, clip, rounds=3)
        measure(f"720p, {seconds} s: MediaPipe", *script, clip, folder / "theirs.csv", 4, rounds=3)
        measure(f"720p, {seconds} s: decoding alone", sys.executable, "-c", decode)

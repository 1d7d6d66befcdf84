"""Whole processes, beside a MediaPipe script: `uv run tests/benchmarks/commands.py`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import made_clip
from peers import DATA, HERE, MEDIAPIPE_PYTHON

LINEAMENT = Path(sys.executable).with_name("lineament")


def measure(title, *command, rounds=1, **variables):
    runs = []
    for _ in range(rounds):
        began = time.perf_counter()
        process = subprocess.Popen(
            command,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | variables,
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, title
        runs.append((time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6))
    seconds, megabytes = sorted(runs)[rounds // 2]
    print(f"{title:44} {seconds:6.2f} s {megabytes:5.0f} MB", flush=True)


WATCHED_WINDOW = """
import sys, time
from PySide6.QtCore import QTimer
from lineament_app.cli.main import main
from lineament_app.gui.stage import Stage

paint, seen = Stage.paint_over, {}
def watched(stage, painter):
    paint(stage, painter)
    seen.setdefault("landmarks" if stage._state.face else "window", time.time() - float(sys.argv[1]))
    if "landmarks" in seen:
        print(*(f"start to {name}: {seconds:.2f} s" for name, seconds in seen.items()), sep="; ", flush=True)
        Stage.paint_over = paint
        QTimer.singleShot(0, stage.window().close)
Stage.paint_over = watched
main(["demo"])
"""

with tempfile.TemporaryDirectory() as scratch:
    folder, photograph = Path(scratch), DATA / "awkward" / "derived_face_exif6.jpg"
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
    script = *MEDIAPIPE_PYTHON, HERE / "mediapipe_csv.py"
    measure("MediaPipe, starting", *script, photograph, folder / "theirs.csv", rounds=3)
    for height, seconds in ((720, 12), (720, 120), (240, 60), (2160, 9)):
        clip = made_clip(folder, height, 30, seconds)
        measure(f"{height}p, {seconds} s: track --csv", *track, clip)
        measure(f"{height}p, {seconds} s: MediaPipe", *script, clip, folder / "theirs.csv")
        decode = f"import lineament\nfor _ in lineament.open_source({str(clip)!r}): pass"
        measure(f"{height}p, {seconds} s: decoding alone", sys.executable, "-c", decode)

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from fake_sources import make_video
from helpers import distance, run_command, scene
from lineament.sources.labels import read_pts
from lineament.training.data.datasets import read_dataset
from lineament_app import desktop
from lineament_app.cli.main import main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def lineament(capsys, tmp_path, monkeypatch):
    """Runs the command in a scratch folder, and returns its status, its output and its messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def clip(tmp_path):
    return make_video(tmp_path / "clip.mp4", np.arange(12) / 30)


def test_track_writes_a_table_json_and_its_settings(lineament, clip):
    status, out, _ = lineament("track", clip, "--csv", "t.csv", "--jsonl", "--model", "hog")
    rows, lines = (
        list(csv.DictReader(Path("t.csv").read_text().splitlines())),
        list(map(json.loads, out.splitlines())),
    )
    assert (status, len(rows), len(lines)) == (0, 12, 12)
    assert lines[-1]["faces"][0]["points"][30] == [float(rows[-1]["x_30"]), float(rows[-1]["y_30"])]
    record = json.loads(Path("t.csv.json").read_text())
    assert (record["settings"]["model"], record["finished"]) == ("hog", True)


def test_outputs_are_not_overwritten_unasked_and_inputs_never(lineament, clip):
    before = clip.read_bytes()
    Path("mine.csv").write_text("mine")
    Path("other.csv.json").write_text("mine")
    os.link(clip, "alias.mp4")
    for arguments, message in (
        (["--csv", "mine.csv", "--video", "new.mp4"], "exists already"),
        (["--csv", "other.csv"], "not Lineament's"),
        (["--video", clip, "--overwrite"], "is an input"),
        (["--video", "alias.mp4", "--overwrite"], "is an input"),
        (["--video", "out.avi"], "must end in"),
        (["--pts", "labels"], "still images"),
    ):
        status, _, said = lineament("track", clip, *arguments)
        assert (status, message in said) == (1, True), said
    assert (clip.read_bytes(), Path("mine.csv").read_text(), Path("new.mp4").exists()) == (
        before,
        "mine",
        False,
    )
    assert lineament("track", clip, "--csv", "mine.csv", "--overwrite")[0] == 0


def test_a_batch_gets_past_a_bad_file_and_a_rerun_does_only_what_is_left(lineament, clip):
    Path("in").mkdir()
    for name in ("a.mp4", "a.mov", "[red]b.mp4"):
        shutil.copy(clip, f"in/{name}")
    Path("in/bad.mp4").write_text("no video")
    cv2.imwrite("in/photo.png", scene((300, 240, 1.5)))
    status, _, said = lineament("track", "in", "--csv", "out", "--jobs", 2)
    assert (status, "4 done, 1 failed." in said, "[red]b.mp4" in said) == (1, True, True)
    assert sorted(path.name for path in Path("out").glob("*.csv")) == [
        "[red]b.csv",
        "in-a.mov.csv",
        "in-a.mp4.csv",
        "in.csv",
    ]

    Path("in/bad.mp4").unlink()
    cut_short = Path("out/in.csv.json")
    cut_short.write_text(cut_short.read_text().replace('"finished": true', '"finished": false'))
    status, _, said = lineament("track", "in", "--csv", "out")
    assert (status, "1 done, 3 skipped." in said, Path("out/in.unfinished.csv").exists()) == (
        0,
        True,
        True,
    )
    assert lineament("track", "in", "--csv", "out", "--model", "hog")[0] == 1, (
        "other settings are other work"
    )


def test_labels_of_stills_read_back_as_a_dataset(lineament):
    Path("in").mkdir()
    cv2.imwrite("in/a & b.png", scene((150, 240, 1.8), (450, 240, 1.2)))
    assert lineament("track", "in", "--pts", "in", "--xml", "labels/set.xml")[0] == 0
    faces = read_dataset(Path("labels/set.xml"))
    assert faces[0].image.samefile("in/a & b.png")
    for face, name in zip(faces, ("a & b.pts", "a & b_2.pts"), strict=True):
        assert distance(face.points, read_pts(Path("in") / name)) < 0.5


def test_train_then_evaluate(lineament, tiny_dataset):
    Path("r.toml").write_text(
        "pictures = 100\nshape_modes = 2\n[[stages]]\nface_width = 32\nmodes = 8\nrepeat = 2"
    )
    assert lineament("train", tiny_dataset, "--recipe", "r.toml", "--out", "m.npz")[0] == 0
    assert "exists already" in lineament("train", tiny_dataset, "--out", "m.npz")[2]
    status, out, _ = lineament(
        "evaluate", tiny_dataset, "--model", "m.npz", "--method", "dfrm,rlms", "--out", "results"
    )
    methods = json.loads(Path("results/accuracy.json").read_text())["methods"]
    assert (status, f"{methods['rlms']['mean']:.2f}" in out) == (0, True)
    assert methods["dfrm"]["mean"] < 5
    assert cv2.imread("results/accuracy-worst.png").shape == (440, 1760, 3)
    assert cv2.imread("results/accuracy-curves.png").std() > 0


def test_the_conditions_and_variants_of_an_evaluation(lineament, tiny_dataset):
    def errors(*arguments):
        assert lineament("evaluate", tiny_dataset, "--out", "r", "--overwrite", *arguments)[0] == 0
        return [
            found["mean"]
            for found in json.loads(Path("r/accuracy.json").read_text())["methods"].values()
        ]

    (plain,) = errors()
    assert plain < errors("--occluder", 0.5)[0] < 10
    assert plain < errors("--face-width", 24)[0] < 10
    assert errors("--tracked-frames", 3)[0] == pytest.approx(plain, abs=0.3)
    assert len(set(errors("--method", "gfrm,gfrm-unfused,gfrm-alone,pct-start"))) == 4


def test_the_papers_studies(lineament, tiny_dataset, monkeypatch):
    from lineament.evaluation import convergence

    small = convergence.PctRecipe(rankers=10, candidates=4, modes=3)
    monkeypatch.setattr(convergence, "PctRecipe", lambda: small)
    for study in ("reconstruction", "convergence"):
        assert (
            lineament(
                "evaluate", tiny_dataset, "--study", study, "--seen", tiny_dataset, "--out", "r"
            )[0]
            == 0
        )
    curve = json.loads(Path("r/reconstruction.json").read_text())["errors"]["response maps"]
    assert curve == sorted(curve, reverse=True)
    assert json.loads(Path("r/convergence.json").read_text())["curves"]["pct-ram, seen"][0] > 50
    assert len(list(Path("r").glob("*.png"))) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("track missing.mp4", "no file, folder or camera"),
        ("track demo --model nope", "no model nope"),
        ("track demo --method nope", "no method 'nope'"),
        ("track demo --overlays hats", "no overlay 'hats'"),
        ("track demo demo --csv a.csv", "Two sources"),
        ("train nowhere --out m.npz", "no dataset"),
        ("evaluate .", "no labelled faces"),
    ],
)
def test_mistakes_get_one_line(lineament, arguments, message):
    status, _, said = lineament(*arguments.split())
    assert status == 1
    assert message in said.splitlines()[-1]


def test_missing_qt_libraries_give_the_install_command(lineament, monkeypatch):
    monkeypatch.setattr(desktop, "missing_packages", lambda: ["libegl1"])
    monkeypatch.setattr(desktop, "has_display", lambda: True)
    assert "sudo apt-get install libegl1" in lineament("demo")[2]
    status, out, _ = lineament("doctor")
    assert (status, "apt-get install libegl1" in out, "Tracking: works" in out) == (1, True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_the_demo_runs_in_the_terminal():
    bare = {
        name: value
        for name, value in os.environ.items()
        if "DISPLAY" not in name and "QT_" not in name
    }
    done = run_command(env=bare)
    assert done.returncode == 0
    assert re.search(r"no display.*300 of 300 frames.*fit \d", done.stderr, re.DOTALL)


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import lineament, lineament_app.cli.main", "numpy numba cv2 PySide6 cupy torch"),
        (
            "import lineament; lineament.Tracker(device='cpu').warm_up()",
            "PySide6 cupy torch av pydantic",
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, absent):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not set(absent.split()) & set(loaded.split())


def test_tracking_leaves_nothing_in_the_home_folder(tmp_path):
    """No library may keep a device id or a queue of telemetry there."""
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in ("CI", "ORT_DISABLE_TELEMETRY")
    }
    assert run_command("track", "demo", env=environment | home).returncode == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("page", ["README.md", "docs/library.md"])
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL
    )
    assert examples
    exec("\n".join(examples), {})

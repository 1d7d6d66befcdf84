"""What a second `lineament track` makes of the files of a first."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

import lineament_models
from doors import command, names_in, rows_of, sidecar_of, times_of
from fake_sources import make_video
from helpers import scene
from lineament.pipeline import sidecar
from lineament.pipeline.batch import Batch
from lineament.pipeline.run import Run

STORED = Path(__file__).with_name("stored")
FRAMES = 12


@pytest.fixture(autouse=True)
def videos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    make_video(Path("in/a.mp4"), np.arange(FRAMES) / 30)
    shutil.copy("in/a.mp4", "in/b.mp4")


def track(*arguments):
    return command("track", *arguments, "--device", "cpu")


def track_until_ctrl_c(monkeypatch, *arguments):
    batches = []
    run = Batch.run
    write = Run.write

    def stop_midway(self, result):
        if result.frame.index == FRAMES // 2:
            batches[0].stop()
        write(self, result)

    with monkeypatch.context() as patch:
        patch.setattr(Batch, "run", lambda self, jobs: batches.append(self) or run(self, jobs))
        patch.setattr(Run, "write", stop_midway)
        assert track(*arguments)[0] == 130


def test_a_batch_gets_past_a_bad_file_and_a_rerun_skips_what_is_finished():
    shutil.copy("in/a.mp4", "in/a.mov")
    Path("in/b.mp4").rename("in/[red]b.mp4")
    Path("in/bad.mp4").write_text("no video")
    Path("in/scan.xyz").write_text("who knows")
    cv2.imwrite("in/photo.png", scene((300, 240, 1.5)))
    status, said = track("in", "--csv", "out", "--jobs", 2)
    assert status == 1
    for words in ("4 done, 1 failed.", "[red]b.mp4", "Skipped in/scan.xyz"):
        assert words in said
    tables = [name for name in names_in("out") if not name.endswith(".json")]
    assert tables == ["[red]b.csv", "in-a.mov.csv", "in-a.mp4.csv", "in.csv"]

    Path("in/bad.mp4").unlink()
    assert "4 skipped." in track("in", "--csv", "out")[1]


def test_what_was_cut_short_is_set_aside_and_done_again(monkeypatch):
    track_until_ctrl_c(monkeypatch, "in", "--csv", "out")
    assert not sidecar_of("out/a.csv")["finished"]
    status, said = track("in", "--csv", "out")
    assert status == 0
    assert "2 done." in said
    assert len(rows_of("out/a.unfinished.csv")) < len(rows_of("out/a.csv")) == FRAMES


@pytest.mark.parametrize(("option", "name"), [("--video", "a.mp4"), ("--csv", "a.csv")])
def test_an_interrupted_redo_keeps_the_old_file_and_is_taken_up(monkeypatch, option, name):
    assert track("in", option, "out")[0] == 0
    output = Path("out", name)
    old = output.read_bytes()
    track_until_ctrl_c(monkeypatch, "in/a.mp4", option, output, "--overwrite")
    assert output.read_bytes() == old
    assert "1 done, 1 skipped." in track("in", option, "out")[1]
    assert len(times_of(output) if option == "--video" else rows_of(output)) == FRAMES
    assert "2 skipped." in track("in", option, "out")[1]


def retrain(monkeypatch):
    shutil.copy(lineament_models.weights_path("paper"), "mine.npz")


def upgrade(monkeypatch):
    newer = sidecar._versions() | {"lineament": "99"}
    monkeypatch.setattr(sidecar, "_versions", lambda: newer)


def edit_the_table(monkeypatch):
    text = Path("t.csv").read_text()
    Path("t.csv").write_text(text.replace("0.0333", "0.0334"))


def replace_the_source(monkeypatch):
    make_video(Path("in/a.mp4"), np.arange(5) / 30)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (retrain, "model that has changed"),
        (upgrade, "another version"),
        (edit_the_table, "has changed since it was made"),
        (replace_the_source, "another source"),
    ],
)
def test_finished_means_this_model_this_version_and_these_files(monkeypatch, change, cause):
    shutil.copy(lineament_models.weights_path("hog"), "mine.npz")
    arguments = "in/a.mp4", "--csv", "t.csv", "--model", "mine.npz"
    track(*arguments)
    assert "skipped" in track(*arguments)[1]
    change(monkeypatch)
    before = Path("t.csv").read_bytes()
    status, said = track(*arguments)
    assert status == 1
    assert cause in said
    assert Path("t.csv").read_bytes() == before
    assert track(*arguments, "--overwrite")[0] == 0
    assert "skipped" in track(*arguments)[1]


def test_other_settings_are_other_work():
    track("in/a.mp4", "--csv", "t.csv")
    assert "other settings" in track("in/a.mp4", "--csv", "t.csv", "--smoothing", 0)[1]


def test_an_output_that_was_deleted_is_made_again():
    arguments = "in/a.mp4", "--csv", "t.csv", "--video", "v.mp4"
    track(*arguments)
    Path("v.mp4").unlink()
    assert track(*arguments)[0] == 0
    assert len(times_of("v.mp4")) == FRAMES
    assert names_in(".") == ["in", "t.csv", "t.csv.json", "v.mp4"]


def test_a_finished_table_does_not_silence_the_json(capsys):
    track("in/a.mp4", "--csv", "t.csv")
    assert track("in/a.mp4", "--csv", "t.csv", "--jsonl")[0] == 0
    assert len(capsys.readouterr().out.splitlines()) == FRAMES


@pytest.mark.parametrize("destination", ["tables/", "tables.d/", "deep/tables/"])
def test_a_closing_slash_means_a_folder(destination):
    assert track("in/a.mp4", "--csv", destination, "--video", destination)[0] == 0
    assert names_in(destination) == ["a.csv", "a.csv.json", "a.mp4"]


@pytest.mark.parametrize("finished", [True, False])
def test_a_table_of_release_0_2_0_keeps_its_columns_and_is_never_lost(finished):
    cv2.imwrite("head.png", scene((320, 240, 1.5)))
    table = Path(shutil.copy(STORED / "table-0.2.0.csv", "."))
    record = sidecar_of(STORED / table.name)
    record |= {"finished": finished, "source_stamp": sidecar._stamp([Path("head.png")])}
    Path(f"{table}.json").write_text(json.dumps(record))
    status, said = track("head.png", "--csv", table)
    if finished:
        assert status == 1
        assert "another version" in said
    else:
        assert status == 0
        columns = [*rows_of(STORED / table.name)[0], "shot"]
        assert list(rows_of(table)[0])[: len(columns)] == columns
    kept = table if finished else Path("table-0.2.0.unfinished.csv")
    assert kept.read_bytes() == (STORED / table.name).read_bytes()

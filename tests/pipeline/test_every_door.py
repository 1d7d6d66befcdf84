"""What must hold for the command line, the window's recording and its export alike."""

import os
import time
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

import lineament
from doors import DOORS, export, names_in, rows_of, sidecar_of, times_of, tracker_info
from fake_sources import flash_and_beep, make_video
from helpers import distance, scene
from lineament.outputs import video_writer
from lineament.pipeline.request import Request
from lineament.pipeline.run import Run
from lineament.training.data.datasets import read_dataset

UNEVEN = [n / 30 for n in range(40) if n % 7 not in (3, 4) and not 10 < n < 18]
TABLE = Path("out.csv")
VIDEO = Path("out.mp4")
BOTH = {"csv": TABLE, "video": VIDEO}

pytestmark = pytest.mark.parametrize("door", DOORS)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("video") / "uneven.mp4", UNEVEN, beep_at=0.7)


@pytest.fixture
def crowd():
    heads = [(100 + 150 * column, 130 + 220 * row, 1) for row in range(2) for column in range(3)]
    cv2.imwrite("crowd.png", scene(*heads))
    return Path("crowd.png")


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
def test_times_and_sound_carry_over(door, uneven, suffix):
    out = VIDEO.with_suffix(suffix)
    assert not door(uneven, {"video": out}).failed
    assert times_of(out) == pytest.approx(UNEVEN, abs=0.002)
    flash, beep = flash_and_beep(out)
    assert beep == pytest.approx(flash, abs=0.01)
    with av.open(str(out)) as container:
        assert container.duration / 1e6 == pytest.approx(UNEVEN[-1] + 1 / 30, abs=1 / 30)
        assert container.streams.video[0].format.name == "yuv420p"
    assert names_in(".") == [out.name]


def test_a_slow_encoder_loses_no_frame_of_a_file(door, tmp_path, monkeypatch):
    times = np.arange(70) / 240
    clip = make_video(tmp_path / "fast.mp4", times)
    write = video_writer.VideoWriter.write_picture
    monkeypatch.setattr(
        video_writer.VideoWriter, "write_picture", lambda *call: (time.sleep(0.015), write(*call))
    )
    assert not door(clip, BOTH).failed
    rows = rows_of(TABLE)
    assert [int(row["frame"]) for row in rows] == list(range(1, 71))
    assert [float(row["timestamp"]) for row in rows] == pytest.approx(times_of(VIDEO), abs=1e-3)
    account = sidecar_of(TABLE)
    assert [account[key] for key in ("finished", "frames", "dropped", "problems")] == [
        True,
        70,
        0,
        [],
    ]


def test_constant_rate_fills_the_gaps(door, uneven):
    door(uneven, {"video": VIDEO}, constant_rate=True)
    assert times_of(VIDEO) == pytest.approx(np.arange(round(30 * UNEVEN[-1]) + 1) / 30, abs=1e-3)
    assert np.ptp(flash_and_beep(VIDEO)) < 0.01


def test_every_face_is_kept_by_default_and_a_cap_that_bites_is_reported(door, crowd):
    assert "limit" not in door(crowd, {"csv": TABLE}).said
    assert len(rows_of(TABLE)) == 6
    assert "limit" not in door(crowd, {"csv": Path("six.csv")}, max_faces=6).said
    ended = door(crowd, {"csv": Path("two.csv")}, max_faces=2)
    assert not ended.failed
    assert len(rows_of("two.csv")) == 2
    assert "limit of 2" in ended.said
    assert "limit of 2" in sidecar_of("two.csv")["notes"][0]


def test_all_labels_read_back(door, crowd):
    assert not door(crowd, {"pts": Path("labels"), "xml": Path("sets/crowd.xml")}).failed
    from_pts = read_dataset(Path("labels"))
    from_xml = read_dataset(Path("sets/crowd.xml"))
    assert len(from_pts) == len(from_xml) == 6
    for face in from_pts:
        assert face.image.samefile(crowd)
        assert min(distance(face.points, other.points) for other in from_xml) < 0.5


def test_nothing_is_overwritten_unasked_and_an_input_never(door, uneven):
    before = uneven.read_bytes()
    TABLE.write_text("mine")
    Path("other.csv.json").write_text("mine")
    os.link(uneven, "alias.mp4")
    for paths, overwrite, message in (
        (BOTH, False, "exists already"),
        ({"csv": Path("other.csv")}, False, "not Lineament's"),
        ({"video": uneven}, True, "is an input"),
        ({"video": Path("alias.mp4")}, True, "is an input"),
        ({"video": Path("out.avi")}, False, "must end in"),
        ({"csv": VIDEO, "video": VIDEO}, False, "same name"),
        ({"pts": Path("labels")}, False, "still images"),
    ):
        ended = door(uneven, paths, overwrite=overwrite)
        assert ended.failed
        assert message in ended.said
    assert uneven.read_bytes() == before
    assert TABLE.read_text() == "mine"
    assert names_in(".") == ["alias.mp4", "other.csv.json", "out.csv"]


def test_overwriting_keeps_links_and_permissions_and_leaves_no_draft(door, crowd):
    Path("real.csv").write_text("old")
    Path("real.csv").chmod(0o600)
    TABLE.symlink_to("real.csv")
    assert not door(crowd, {"csv": TABLE}, overwrite=True).failed
    assert len(rows_of("real.csv")) == 6
    assert Path("real.csv").stat().st_mode & 0o777 == 0o600
    assert names_in(".") == ["crowd.png", "out.csv", "out.csv.json", "real.csv"]


def test_a_second_run_is_refused_while_the_first_has_the_file(door, crowd):
    first = Run(lineament.open_source(crowd), tracker_info(), Request(paths=BOTH))
    for overwrite in (False, True):
        assert "Another run is writing" in door(crowd, {"video": VIDEO}, overwrite=overwrite).said
    first.close(whole=False)
    assert not door(crowd, {"video": VIDEO}).failed


@pytest.mark.parametrize("had_old_files", [False, True])
def test_a_full_disk_costs_no_old_file_and_is_not_finished(
    door, uneven, monkeypatch, had_old_files
):
    if had_old_files:
        TABLE.write_text("old")
        VIDEO.write_text("old")
    checks = count()
    monkeypatch.setattr(
        video_writer.shutil,
        "disk_usage",
        lambda _: SimpleNamespace(free=1e12 if next(checks) < 2 else 0),
    )
    ended = door(uneven, BOTH, overwrite=had_old_files)
    assert ended.failed
    assert "disk is full" in ended.said
    if had_old_files:
        assert TABLE.read_text() == VIDEO.read_text() == "old"
    if door is export:
        assert names_in(".") == (["out.csv", "out.mp4"] if had_old_files else [])
        return
    stem = "out.unfinished" if had_old_files else "out"
    assert lineament.open_source(f"{stem}.mp4").frame_count == len(times_of(f"{stem}.mp4")) > 5
    account = sidecar_of(f"{stem}.csv")
    assert not account["finished"]
    assert "disk is full" in account["problems"][0]


def test_an_unexpected_error_in_an_output_is_one_message(door, uneven, monkeypatch):
    monkeypatch.setattr("lineament.outputs.csv_table.channel_numbers", lambda _: 1 / 0)
    ended = door(uneven, BOTH)
    assert ended.failed
    assert "ZeroDivisionError" in ended.said
    assert "Traceback" not in ended.said

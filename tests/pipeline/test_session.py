"""The session and its player, with no window."""

import subprocess
import sys
import threading
import time

import cv2
import numpy as np
import pytest

import lineament
from doors import ON_CPU, names_in, rows_of, sidecar_of, times_of, watched_session
from fake_sources import ScriptedCamera, make_video
from helpers import scene, wait_until
from lineament.errors import DeviceError
from lineament.outputs import threaded, video_writer
from lineament.pipeline import fitter_loader
from lineament.pipeline.player import Playback
from lineament.pipeline.request import Request
from lineament.settings import Settings


@pytest.fixture
def watched():
    with watched_session() as watched:
        yield watched


@pytest.fixture
def clip(tmp_path):
    return make_video(tmp_path / "clip.mp4", np.arange(30) / 30)


@pytest.fixture
def rolled(tmp_path):
    cv2.imwrite(str(tmp_path / "rolled.png"), scene((480, 240, 1.5, 25)))
    return tmp_path / "rolled.png"


@pytest.fixture
def request_both(tmp_path):
    return Request(paths={"video": tmp_path / "out/v.mp4", "csv": tmp_path / "out/t.csv"})


def test_it_needs_no_qt():
    code = "import sys, lineament.pipeline.session; sys.exit('PySide6' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", code]) == 0


def test_stepping_seeking_looping_and_the_end(watched, clip):
    session = watched.session
    watched.open_paused(clip)
    watched.seek(0.51)
    for forwards, index in ((True, 16), (True, 17), (False, 16), (False, 15)):
        assert watched.after(lambda on=forwards: session.step(on)).frame.index == index
    watched.seek(0.9)
    session.set_loop(True)
    session.set_paused(False)
    wait_until(lambda: watched.results[-1].frame.time < 0.9)
    session.set_loop(False)
    wait_until(lambda: watched.status.playback is Playback.PAUSED)
    watched.settle()
    assert watched.results[-1].frame.index == 29


def test_slow_motion_stretches_the_wait_for_each_frame(watched, clip):
    watched.open_paused(clip)
    watched.seek(0.8)
    watched.session.set_speed(0.25)
    began = time.perf_counter()
    watched.session.set_paused(False)
    wait_until(lambda: watched.status.playback is Playback.PAUSED)
    assert time.perf_counter() - began > 4 * 0.15  # a slow machine only makes it longer


@pytest.mark.parametrize("when", ["opening", "playing"])
def test_an_unexpected_error_of_a_source_is_a_message(watched, when):
    def broken(*_):
        raise KeyError("odd")

    source = lineament.open_source("demo")
    source.frames = broken
    watched.session.open(broken if when == "opening" else lambda: source)
    wait_until(lambda: watched.status.playback is Playback.FAILED)
    assert "KeyError" in watched.status.error


def test_an_error_in_every_frame_is_told_once_and_can_pass(watched, monkeypatch):
    failures = []

    def fail(*_):
        failures.append(None)
        raise DeviceError("the GPU failed")

    with monkeypatch.context() as patch:
        patch.setattr("lineament.pipeline.session.track_frame", fail)
        watched.session.open(lambda: lineament.open_source("demo"), loop=True)
        wait_until(lambda: len(failures) > 5)
    wait_until(lambda: watched.results)
    assert watched.errors == ["the GPU failed"]


def test_every_setting_applies_while_it_runs(watched, rolled):
    watched.open_paused(rolled)
    near = watched.results[-1].faces[0].pose.position[2]
    settings = Settings(device="cpu", max_faces=3, smoothing=2, focal_length=2000, search_effort=9)
    result = watched.after(lambda: watched.session.configure(settings))
    assert result.faces[0].pose.position[2] == pytest.approx(4 * near, rel=0.01)
    assert watched.status.tracker.settings == watched.session._tracker.settings == settings


def test_recentring_lasts_through_a_seek_but_not_into_another_source(watched, rolled):
    watched.open_paused(rolled)
    first = watched.results[-1].faces[0].pose
    assert watched.after(watched.session.recentre).faces[0].pose.roll == pytest.approx(0, abs=0.1)
    watched.seek(0)
    assert watched.results[-1].faces[0].pose.roll == pytest.approx(0, abs=0.1)
    watched.open_paused(rolled)
    assert watched.results[-1].faces[0].pose == first


def test_a_fitter_that_cannot_load_leaves_the_old_one(watched):
    watched.session.configure(Settings(device="cpu", model="missing.npz", smoothing=3))
    wait_until(lambda: watched.errors)
    assert watched.status.settings == Settings(device="cpu", smoothing=3)
    assert not watched.status.loading


@pytest.mark.parametrize("gpu_works", [True, False])
def test_the_cpu_tracks_while_a_gpu_gets_ready(watched, clip, monkeypatch, gpu_works):
    compiled = threading.Event()
    load = fitter_loader.load_tracker

    def load_slowly(settings, compiling):
        if settings.device == "cpu":
            return load(settings)
        compiled.wait(60)
        if not gpu_works:
            raise DeviceError("no good")
        tracker, info = load(Settings(model="hog", device="cpu"))
        return tracker, type(info)(**vars(info) | {"settings": settings})

    monkeypatch.setattr(fitter_loader.driver, "require_cuda", lambda: None)
    monkeypatch.setattr(fitter_loader, "load_tracker", load_slowly)
    watched.session.configure(Settings(model="hog", device="cuda"))
    wait_until(lambda: watched.status.tracker.settings.model == "hog")
    watched.open_paused(clip)
    assert watched.results[-1].faces
    assert watched.status.loading
    compiled.set()
    wait_until(lambda: not watched.status.loading)
    assert watched.status.settings.device == ("cuda" if gpu_works else "cpu")
    assert watched.status.tracker.settings == watched.status.settings


def test_recording_while_paused_saves_the_frame_that_shows(watched, clip, request_both):
    watched.open_paused(clip)
    watched.seek(0.5)
    watched.after(lambda: watched.session.start_recording(request_both))
    table = request_both.paths["csv"]
    assert not sidecar_of(table)["finished"]
    watched.after(lambda: watched.session.configure(Settings(device="cpu", smoothing=0)))
    assert watched.stop_recording().saved == tuple(request_both.paths.values())
    assert len(times_of(request_both.paths["video"])) == len(rows_of(table)) == 1
    assert sidecar_of(table)["finished"]
    assert sidecar_of(table)["notes"] == ["From 0 s on, smoothing was 0.0."]


def test_recording_a_camera_that_sends_nothing_gives_a_reason(watched, monkeypatch, request_both):
    script = ScriptedCamera(monkeypatch, scene())
    watched.session.open(lambda: lineament.open_source(0))
    wait_until(lambda: watched.results)
    script.plugged = False
    wait_until(lambda: watched.status.source.trouble)
    watched.settle()
    watched.session.start_recording(request_both)
    assert "Nothing was recorded" in str(watched.stop_recording().error)
    assert names_in(request_both.paths["csv"].parent) == []


def test_a_cameras_losses_are_counted_and_its_rows_match_its_frames(
    watched, monkeypatch, request_both
):
    ScriptedCamera(monkeypatch, scene((320, 240, 1.5))).fps = 100
    write = video_writer.VideoWriter.write_picture
    monkeypatch.setattr(threaded, "_LIVE_BACKLOG", 2)
    monkeypatch.setattr(
        video_writer.VideoWriter, "write_picture", lambda *call: (time.sleep(0.1), write(*call))
    )
    watched.session.open(lambda: lineament.open_source(0))
    wait_until(lambda: watched.results)
    before = watched.status.dropped
    watched.session.start_recording(request_both)
    wait_until(lambda: (recording := watched.status.recording) and recording.seconds > 0.7)
    assert watched.status.recording.dropped > 10
    assert watched.status.dropped - before > 10
    (loss,) = watched.stop_recording().losses
    table = request_both.paths["csv"]
    assert sidecar_of(table)["problems"] == [loss]
    assert sidecar_of(table)["dropped"] > 10
    rows = rows_of(table)
    assert [int(row["frame"]) for row in rows] == list(range(1, len(rows) + 1))
    times = [float(row["timestamp"]) for row in rows]
    assert times == pytest.approx(times_of(request_both.paths["video"]), abs=0.004)


def test_with_no_source_there_is_a_reason(request_both):
    with watched_session(ON_CPU) as watched:
        watched.session.start_recording(request_both)
        wait_until(lambda: watched.errors)
    assert "nothing to record" in watched.errors[0]

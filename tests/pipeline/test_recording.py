import os
import shutil
import subprocess
import threading

import av
import cv2
import numpy as np
import pytest

import lineament
from doors import sidecar_of, times_of, tracker_info
from fake_sources import ScriptedCamera, flash_and_beep, make_video, mjpeg_server
from helpers import COMMAND, frames_of, scene, tracker, wait_until
from lineament.drawing.layout import PANELS, Layout
from lineament.drawing.look import Look
from lineament.outputs.base import Options
from lineament.pipeline.job import run_job
from lineament.pipeline.request import Request
from lineament.pipeline.run import Run
from lineament.result import Result

HEAD = scene((160, 120, 1), size=(320, 240))


def record(source, listen=lambda _: None, look=None, layout=None, **paths):
    request = Request(paths=paths, options=Options(look=look or Look(), layout=layout or Layout()))
    return run_job(Run(source, tracker_info(), request), tracker(), listen, threading.Event())


def test_a_finished_mp4_is_an_ordinary_one_with_true_colours(tmp_path):
    clip = make_video(tmp_path / "clip.mp4", np.arange(40) / 30)
    out = tmp_path / "out.mp4"
    record(lineament.open_source(clip), video=out, look=Look(overlays=frozenset()))
    with av.open(str(out)) as container:
        assert container.streams.video[0].frames == 40, "only an indexed file states this"
    before, after = (frames_of(path, 1)[0].image.astype(int) for path in (clip, out))
    assert np.abs((after - before).mean(axis=(0, 1))).max() < 3


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
def test_frames_that_come_in_a_burst_are_all_kept(tmp_path, suffix):
    times = [0, 0.1, 0.1001, 0.1001, 0.2]
    out = tmp_path / f"out{suffix}"
    run = Run(lineament.open_source("demo"), tracker_info(), Request(paths={"video": out}))
    for time in times:
        run.write(Result(lineament.Frame(HEAD, time)))
    run.close(whole=True)
    assert times_of(out) == pytest.approx(times, abs=0.004)


def test_panels_and_frames_of_odd_and_changing_size(tmp_path):
    for number, size in enumerate([(321, 241), (200, 400), (1, 1)]):
        cv2.imwrite(str(tmp_path / f"{number}.png"), cv2.resize(HEAD, size))
    out = tmp_path / "out.mp4"
    layout = Layout(panels=frozenset(PANELS), follow=True, side_by_side=True)
    record(lineament.open_source(tmp_path), video=out, layout=layout)
    assert [frame.image.shape for frame in frames_of(out)] == [(242, 322, 3)] * 3


def test_a_camera_that_goes_leaves_whole_files_that_say_so(tmp_path, monkeypatch):
    script = ScriptedCamera(monkeypatch, HEAD)
    camera = lineament.open_source(0)
    camera.patience = 1
    seen = []

    def unplug_soon(result):
        seen.append(result)
        script.plugged = len(seen) < 15

    report = record(camera, unplug_soon, video=tmp_path / "out.mp4", csv=tmp_path / "out.csv")
    assert "is gone" in str(report.error)
    assert len(times_of(tmp_path / "out.mp4")) == len(seen)
    assert "is gone" in sidecar_of(tmp_path / "out.csv")["problems"][-1]


@pytest.fixture
def null_microphone(tmp_path):
    """A private PulseAudio whose only source hears what is played into its only sink."""
    if not (shutil.which("pulseaudio") and shutil.which("pacat")):
        pytest.skip("needs pulseaudio, libportaudio2 and libasound2-plugins")
    socket = tmp_path / "pulse"
    environment = os.environ | {
        "HOME": str(tmp_path),
        "XDG_RUNTIME_DIR": str(tmp_path),
        "PULSE_SERVER": f"unix:{socket}.socket",
    }
    modules = [
        "-L",
        "module-null-sink norewinds=1",
        "-L",
        f"module-native-protocol-unix auth-anonymous=1 socket={socket}.socket",
    ]
    server = subprocess.Popen(
        ["pulseaudio", "-n", "--exit-idle-time=-1", *modules],
        env=environment,
        stderr=subprocess.DEVNULL,
    )
    try:
        wait_until((tmp_path / "pulse.socket").exists)
        yield environment
    finally:
        server.terminate()
        server.wait()


def test_a_microphone_is_recorded_with_a_live_source(tmp_path, null_microphone):
    video = tmp_path / "out.mp4"
    table = tmp_path / "out.csv"

    def rows():
        return table.read_text().splitlines()[1:] if table.exists() else []

    with mjpeg_server([HEAD]) as host:
        arguments = [
            "track",
            f"http://{host}/",
            "--video",
            video,
            "--csv",
            table,
            "--microphone",
            "pulse",
        ]
        process = subprocess.Popen([*COMMAND, *arguments], env=null_microphone)
        wait_until(lambda: len(rows()) > 30)
        played_at = float(rows()[-1].split(",")[2])
        tone = 20000 * np.sin(np.arange(22050) / 8)
        subprocess.run(
            ["pacat", "--channels=1", "--latency-msec=20"],
            input=tone.astype("<i2").tobytes(),
            env=null_microphone,
            check=True,
        )
        heard = len(rows())
        wait_until(lambda: len(rows()) > heard + 15)
        process.terminate()
        assert process.wait() == 0
    assert flash_and_beep(video)[1] == pytest.approx(played_at, abs=0.4)
    with av.open(str(video)) as container:
        assert np.ptp([float(s.duration * s.time_base) for s in container.streams]) < 0.05

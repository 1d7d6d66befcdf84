import csv
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import av
import numpy as np
import pytest

import lineament
from fake_sources import ScriptedCamera, flash_and_beep, make_video, mjpeg_server
from helpers import COMMAND, frames_of, scene, tracker, wait_until
from lineament.drawing.look import Look
from lineament.errors import OutputError, SourceError
from lineament.outputs import video_writer
from lineament.outputs.recorder import Recorder
from lineament.pipeline.jobs import Outputs, run_job
from lineament.result import Result

SUFFIXES = [".mp4", ".mkv", ".webm"]
UNEVEN = [n / 30 for n in range(75) if n % 7 not in (3, 4) and not 20 < n < 32]
HEAD = scene((160, 120, 1), size=(320, 240))


def record(source, listen=lambda _: None, **outputs):
    source = lineament.open_source(source) if not hasattr(source, "frames") else source
    run_job(source, tracker(), Outputs(**outputs), listen, threading.Event())


def times_of(path):
    return [frame.time for frame in lineament.open_source(path)]


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("video") / "uneven.mp4", UNEVEN, beep_at=1.4)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_times_and_sound_carry_over(tmp_path, uneven, suffix):
    out = tmp_path / f"out{suffix}"
    record(uneven, video=out)
    assert times_of(out) == pytest.approx(UNEVEN, abs=0.002)
    flash, beep = flash_and_beep(out)
    assert beep == pytest.approx(flash, abs=0.01)
    with av.open(str(out)) as container:
        assert container.duration / 1e6 == pytest.approx(UNEVEN[-1] + 1 / 30, abs=1 / 30)
        assert container.streams.video[0].format.name == "yuv420p"


def test_a_finished_mp4_is_an_ordinary_one_with_true_colours(tmp_path, uneven):
    record(uneven, video=tmp_path / "out.mp4", look=Look(frozenset()))
    with av.open(str(tmp_path / "out.mp4")) as container:
        assert container.streams.video[0].frames == len(UNEVEN), "only an indexed file states this"
    before, after = (
        frames_of(path, 1)[0].image.astype(int) for path in (uneven, tmp_path / "out.mp4")
    )
    assert np.abs((after - before).mean(axis=(0, 1))).max() < 3


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_frames_that_come_in_a_burst_are_all_kept(tmp_path, suffix):
    times = [0, 0.1, 0.1001, 0.1001, 0.2]
    with closing(Recorder(tmp_path / f"out{suffix}", Look(), 30)) as recorder:
        for time in times:
            recorder.write(Result(lineament.Frame(HEAD, time), [], {}))
    assert times_of(tmp_path / f"out{suffix}") == pytest.approx(times, abs=0.004)


def test_constant_rate_fills_the_gaps(tmp_path, uneven):
    record(uneven, video=tmp_path / "out.mp4", constant_rate=True)
    assert times_of(tmp_path / "out.mp4") == pytest.approx(
        np.arange(round(30 * UNEVEN[-1]) + 1) / 30, abs=1e-3
    )
    assert np.ptp(flash_and_beep(tmp_path / "out.mp4")) < 0.01


def test_panels_and_frames_of_odd_and_changing_size(tmp_path):
    import cv2

    for number, size in enumerate([(321, 241), (200, 400), (1, 1)]):
        cv2.imwrite(str(tmp_path / f"{number}.png"), cv2.resize(HEAD, size))
    record(tmp_path, video=tmp_path / "out.mp4", look=Look(panels=frozenset({"maps", "timings"})))
    assert [frame.image.shape for frame in frames_of(tmp_path / "out.mp4")] == [(242, 468, 3)] * 3


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize(
    ("suffix", "how"),
    [*((suffix, "SIGKILL") for suffix in SUFFIXES), (".mp4", "SIGINT"), (".mp4", "SIGTERM")],
)
def test_a_recording_survives_its_process(tmp_path, suffix, how):
    video, table = tmp_path / f"out{suffix}", tmp_path / "out.csv"
    with mjpeg_server([HEAD]) as host:
        arguments = ["track", f"http://me:SECRET@{host}/", "--video", video, "--csv", table]
        process = subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True)
        wait_until(lambda: table.exists() and table.read_text().count("\n") > 75)
        process.send_signal(getattr(signal, how))
        said = process.communicate()[1]
    header, *rows = csv.reader(table.read_text().splitlines())
    assert {len(row) for row in rows} == {len(header)}
    lost = float(rows[-1][2]) - float(rows[0][2]) - times_of(video)[-1]
    assert lost < (2 if how == "SIGKILL" else 0.01)
    assert how == "SIGKILL" or (process.returncode == 0 and f"Saved {video}" in said)
    assert "SECRET" not in said + (tmp_path / "out.csv.json").read_text()


def test_a_disk_that_fills_leaves_a_finished_file(tmp_path, monkeypatch):
    checks = count()
    monkeypatch.setattr(
        video_writer.shutil,
        "disk_usage",
        lambda _: SimpleNamespace(free=0 if next(checks) > 3 else 1e12),
    )
    with pytest.raises(OutputError, match="disk is full"):
        record("demo", video=tmp_path / "out.mp4")
    assert (
        lineament.open_source(tmp_path / "out.mp4").frame_count
        == len(times_of(tmp_path / "out.mp4"))
        > 25
    )


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX limits")
@pytest.mark.parametrize("option", ["out.mp4", "out.mkv", "out.csv"])
def test_a_write_that_fails_without_warning_keeps_what_was_written(tmp_path, option):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (250000, 250000))"
    code = (
        f"import lineament; lineament.Tracker().warm_up(); {limit}; import lineament_app.__main__"
    )
    out, flag = tmp_path / option, "--csv" if option.endswith("csv") else "--video"
    done = subprocess.run(
        [sys.executable, "-c", code, "track", "demo", flag, out], capture_output=True, text=True
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert f"Cannot write {out}" in done.stderr
    assert out.read_text().endswith(",\n") if flag == "--csv" else len(times_of(out)) > 10


def test_a_camera_that_goes_leaves_a_finished_file(tmp_path, monkeypatch):
    script, camera, seen = ScriptedCamera(monkeypatch, HEAD), lineament.open_source(0), []
    camera.patience = 1

    def unplug_soon(result):
        seen.append(result)
        script.plugged = len(seen) < 15

    with pytest.raises(SourceError, match="is gone"):
        record(camera, unplug_soon, video=tmp_path / "out.mp4")
    assert len(times_of(tmp_path / "out.mp4")) == len(seen)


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
    video, table = tmp_path / "out.mp4", tmp_path / "out.csv"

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
        played_at, tone = float(rows()[-1].split(",")[2]), 20000 * np.sin(np.arange(22050) / 8)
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

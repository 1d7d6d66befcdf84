import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from unittest.mock import MagicMock

import cv2
import pytest

import lineament
from fake_sources import ScriptedCamera
from helpers import frames_of, scene, wait_until
from lineament.errors import SourceError
from lineament.sources import cameras, live, v4l2

GREY = scene(size=(64, 48))
BLACK = 0 * GREY


@pytest.fixture
def twins(monkeypatch):
    """Two cameras of one model, numbered by their order, as on Windows and macOS."""
    first = ScriptedCamera(monkeypatch, GREY, name="Twin", path="usb#1")
    return first, ScriptedCamera(monkeypatch, BLACK, beside=first, name="Twin", path="usb#2")


def test_a_camera_that_stalls_changes_size_and_vanishes(monkeypatch):
    script = ScriptedCamera(monkeypatch, scene())
    camera = lineament.open_source("scripted <B>cam</b>", "1920x1080@60")
    frames = iter(camera)
    first = next(frames)
    assert script.asked[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*"MJPG")
    assert script.asked[cv2.CAP_PROP_FRAME_WIDTH] == 1920
    assert camera.granted == "640x480@30 YUYV"

    time.sleep(0.4)
    assert next(frames).index > first.index + 1, "only the newest frame is kept"
    script.stalled = True
    time.sleep(0.2)
    script.image = scene(size=(320, 200))
    script.stalled = False
    assert list(islice(frames, 3))[-1].image.shape == (200, 320, 3)
    assert camera.problems == []

    script.plugged = False
    camera.patience = 0.3
    with pytest.raises(SourceError, match="is gone"):
        list(frames)


@pytest.mark.parametrize("chosen", [0, 1])
def test_a_twin_never_stands_in_and_the_gap_is_reported(twins, chosen):
    ours = twins[chosen]
    camera = lineament.open_source(chosen)
    frames = iter(camera)
    seen = [next(frames)]
    ours.plugged = False
    wait_until(lambda: "unplugged" in camera.trouble)
    assert re.fullmatch(r"Twin sent no frames after \S+ s\.", *camera.problems)

    twins[1 - chosen].plugged = False  # so that ours comes back as number 0
    ours.plugged = True
    seen += islice(frames, 3)
    frames.close()
    assert all((frame.image == ours.image).all() for frame in seen)
    assert twins[1 - chosen].asked == {}, "the twin was never opened"
    assert re.fullmatch(r"Twin sent no frames from \S+ s to \S+ s\.", *camera.problems)


def test_a_twin_that_takes_the_number_during_opening_is_not_read(twins, monkeypatch):
    def unplug_then_open(*_):
        twins[0].plugged = False
        return twins[1]

    monkeypatch.setattr(cameras.cv2, "VideoCapture", unplug_then_open)
    with pytest.raises(SourceError, match="unplugged"):
        frames_of(0, 1)


def test_twins_are_chosen_by_identity_and_not_by_name(twins):
    with pytest.raises(SourceError, match="by number, 0 or 1"):
        lineament.open_source("twin")
    first, second = cameras.list_cameras()
    twins[0].plugged = False
    assert not frames_of(second.identity, 1)[0].image.any()
    with pytest.raises(SourceError, match="There is no"):
        lineament.open_source(first.identity)


def test_a_stall_is_reported(monkeypatch):
    monkeypatch.setattr(live, "_STALL_SECONDS", 0.5)
    monkeypatch.setattr(live, "_STALL_RATIO", 2)
    script = ScriptedCamera(monkeypatch, GREY)
    camera = lineament.open_source(0)
    frames = iter(camera)
    list(islice(frames, 3))
    script.stalled = True
    wait_until(lambda: camera.stalled)
    script.stalled = False
    list(islice(frames, 3))
    assert "sent no frames from" in camera.problems[0]

    wait_until(lambda: not camera.stalled)
    time.sleep(0.6)
    assert not camera.stalled, "frames that nobody takes in time still count"
    frames.close()


def test_a_busy_camera_says_so(monkeypatch):
    ScriptedCamera(monkeypatch, GREY).busy = True
    with pytest.raises(SourceError, match="another program"):
        frames_of(0)


def test_a_camera_may_take_several_timeouts_to_wake(monkeypatch):
    monkeypatch.setattr(cameras, "_TIMED_OUT_SECONDS", 0.02)
    script = ScriptedCamera(monkeypatch, GREY)
    grabs = iter([False, False, False])

    def slow_grab():
        time.sleep(0.03)
        return next(grabs, True)

    script.grab = slow_grab
    assert len(frames_of(0, 2)) == 2


def test_opencv_keeps_its_warnings_to_itself(monkeypatch, capfd):
    absent = MagicMock(index=977, path="")
    absent.name = "Absent"
    monkeypatch.setattr(cameras, "enumerate_cameras", lambda _: [absent])
    with pytest.raises(SourceError, match="Cannot start"):
        frames_of("Absent")
    assert capfd.readouterr().err == ""
    cv2.VideoCapture(977, cv2.CAP_V4L2)
    assert "WARN" in capfd.readouterr().err, "a program's own captures warn as before"


def test_the_windows_switch_is_set_before_opencv_is_imported():
    code = """if True:
        import os, sys
        os.environ.pop("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", None)
        import lineament_app.cli.main
        print("cv2" in sys.modules, os.environ["OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS"])
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False 0\n"


def test_cameras_come_by_number_with_infrared_last(monkeypatch, tmp_path):
    listed = []
    for number, name in [(10, "Iris"), (0, "Laptop"), (4, "Laptop IR Camera"), (2, "Laptop")]:
        listed.append(MagicMock(index=number, path=str(tmp_path / f"video{number}")))
        listed[-1].name = name
    monkeypatch.setattr(cameras, "enumerate_cameras", lambda _: listed)
    monkeypatch.setattr(cameras, "_PLATFORM", "linux")
    monkeypatch.setattr(v4l2, "_DEVICES", tmp_path / "sys")
    monkeypatch.setattr(
        v4l2, "_pixel_formats", lambda path: {b"GREY"} if path[-2:] == "o0" else {b"GREY", b"MJPG"}
    )
    assert [camera.number for camera in cameras.list_cameras()] == [2, 10, 0, 4]
    assert cameras.find_camera("laptop").number == 2
    assert cameras.find_camera(0).infrared

    (tmp_path / "video10").touch()
    (tmp_path / "usb-Iris-video-index0").symlink_to("video10")
    assert cameras.find_camera(str(tmp_path / "usb-Iris-video-index0")).number == 10


def test_a_linux_camera_is_known_by_its_port_and_serial_number(monkeypatch, tmp_path):
    monkeypatch.setattr(v4l2, "_DEVICES", tmp_path)

    def identity(node, port, serial):
        interface = tmp_path / "usb" / port / f"{port}:1.0"
        interface.mkdir(parents=True, exist_ok=True)
        (interface.parent / "serial").write_text(serial)
        (tmp_path / node).mkdir()
        (tmp_path / node / "device").symlink_to(interface)
        return v4l2.identity(f"/dev/{node}")

    ours = identity("video0", "1-1", "A")
    assert identity("video2", "1-1", "A") == ours
    assert identity("video4", "1-2", "A") != ours, "cheap twins share a serial number"
    assert identity("video6", "1-1", "B") != ours


class Mac:
    """AVFoundation with one camera, whose user has not been asked yet."""

    def __init__(self, monkeypatch):
        self.asked = threading.Event()
        self.ids = {"video": ["b"], "muxed": []}
        self.module = MagicMock(
            AVAuthorizationStatusNotDetermined=0,
            AVAuthorizationStatusAuthorized=3,
            AVMediaTypeVideo="video",
            AVMediaTypeMuxed="muxed",
        )
        devices = self.module.AVCaptureDevice
        devices.authorizationStatusForMediaType_.return_value = 0
        devices.requestAccessForMediaType_completionHandler_ = self._ask
        devices.devicesWithMediaType_ = self._devices
        self.camera = ScriptedCamera(monkeypatch, GREY, path="b")
        monkeypatch.setitem(sys.modules, "AVFoundation", self.module)
        monkeypatch.setattr(cameras, "_PLATFORM", "darwin")

    def _ask(self, _kind, handler):
        self.answer = handler
        self.asked.set()

    def _devices(self, kind):
        return [MagicMock(**{"uniqueID.return_value": each}) for each in self.ids[kind]]


@pytest.mark.parametrize("answer", ["allow", "deny", "close"])
def test_macos_is_asked_and_its_user_may_take_their_time(monkeypatch, answer):
    mac = Mac(monkeypatch)
    camera = lineament.open_source(0)
    with ThreadPoolExecutor(1) as worker, camera:
        camera.patience = 0.1
        frames = worker.submit(list, islice(camera, 1))
        assert mac.asked.wait(60)
        time.sleep(0.3)
        assert mac.camera.asked == {}, "the camera is not opened yet"
        camera.patience = 60
        if answer == "allow":
            mac.answer(True)
            assert len(frames.result()) == 1
        elif answer == "deny":
            mac.answer(False)
            assert "System Settings" in str(frames.exception())
        else:
            camera.close()
            assert frames.result() == []


def test_an_earlier_refusal_on_macos_says_how_to_undo_it(monkeypatch):
    mac = Mac(monkeypatch)
    mac.module.AVCaptureDevice.authorizationStatusForMediaType_.return_value = 2
    with pytest.raises(SourceError, match="System Settings"):
        frames_of(0, 1)
    assert not mac.asked.is_set()


def test_cameras_on_macos_have_opencvs_numbers(monkeypatch):
    Mac(monkeypatch).ids["muxed"] = ["a"]
    assert [camera.number for camera in cameras.list_cameras()] == [1]

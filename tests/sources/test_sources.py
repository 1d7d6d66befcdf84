import logging
import time
from itertools import islice

import av
import cv2
import numpy as np
import PIL.Image
import pytest

import lineament
from fake_sources import ScriptedCamera, make_video, mjpeg_server
from helpers import frames_of, scene, wait_until
from lineament.errors import SourceError
from lineament.sources.demo import portrait
from lineament.sources.network_streams import without_secrets

TIMES = [0, 0.1, 0.133, 0.3, 0.333, 0.4]


def test_a_video_keeps_its_own_times_and_seeks_by_them(tmp_path):
    source = lineament.open_source(make_video(tmp_path / "a: 100%d.mp4", TIMES))
    assert [frame.time for frame in source] == pytest.approx(TIMES)
    assert next(source.frames(0.31)).time == pytest.approx(0.3)
    assert source.problems == []


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_every_display_matrix_is_applied(tmp_path, degrees, mirrored):
    stored = portrait()[:96, :160]
    with av.open(str(tmp_path / "turned.mp4"), "w") as container:
        stream = container.add_stream("libx264", 30, width=160, height=96)
        stream.set_display_rotation(degrees, hflip=mirrored)
        container.mux(
            [
                *stream.encode(av.VideoFrame.from_ndarray(stored.copy(), "bgr24")),
                *stream.encode(None),
            ]
        )
    expected = np.rot90(stored, degrees // 90)[:, :: -1 if mirrored else 1]
    assert np.abs(frames_of(tmp_path / "turned.mp4")[0].image - expected.astype(int)).mean() < 8


@pytest.mark.parametrize("suffix", [".mkv", ".avi", ".ts"])
@pytest.mark.parametrize("damage", ["cut", "holed"])
def test_damaged_video_gives_what_decodes_and_says_so(tmp_path, suffix, damage):
    path = make_video(tmp_path / f"whole{suffix}", np.arange(90) / 30)
    whole = path.read_bytes()
    middle = len(whole) // 2 + 77
    path.write_bytes(
        whole[:middle] + (b"" if damage == "cut" else bytes(3000) + whole[middle + 3000 :])
    )
    source = lineament.open_source(path)
    assert len(list(source)) > 30
    assert source.problems


def test_unusable_sources_get_one_clear_message(tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "folder").mkdir()
    PIL.Image.new("1", (12000, 9000)).save(tmp_path / "huge.png")
    cases = {
        "text.mp4": "not a video",
        "empty.jpg": "not an image",
        "folder": "no images",
        "huge.png": "too large",
        "gone.mp4": "no file",
    }
    for name, message in cases.items():
        with pytest.raises(SourceError, match=message):
            frames_of(tmp_path / name)
    with pytest.raises(SourceError, match="no camera '99'"):
        lineament.open_source(99)


def test_awkward_files_come_upright_and_in_proportion(data):
    sizes = {
        "iphone_dolbyvision_10bit_rot90.MOV": (720, 1280), "derived_face_rot90_tag.mp4": (640, 480),
        "rotate_and_reflect_tag.mp4": (720, 1080), "non_square_pixels.mp4": (512, 512),
        "odd_161x121_vp9.webm": (161, 121), "derived_face_exif6.jpg": (360, 300),
    }  # fmt: skip
    for path in (data / "awkward").iterdir():
        source = lineament.open_source(path)
        image = next(iter(source)).image
        assert (image.dtype, image.shape[2]) == (np.uint8, 3)
        assert image.shape[1::-1] == sizes.get(path.name, image.shape[1::-1])
        assert image.std() > 5, path
        assert sum(1 for _ in source) > 0
        assert source.problems == []


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://me:SECRET@cam/live",
        "http://me:SE/CR@ET@cam:80/",
        "http://cam/v.cgi?user=a&pwd=SECRET",
        "rtsp://cam/user=a_password=SECRET",
        "http://cam/?pwd=x@SECRET",
        "http://me:12/SECRET@cam",
    ],
)
def test_urls_lose_their_secrets(url):
    assert not {"SE", "CR", "ET"} & {without_secrets(url)[n : n + 2] for n in range(len(url))}


def test_a_stream_reconnects_and_never_shows_its_password(caplog):
    with (
        caplog.at_level(logging.DEBUG),
        mjpeg_server([scene((150, 120, 1), size=(320, 240))], 100, 40) as host,
    ):
        source = lineament.open_source(f"http://me:SECRET@{host}/video")
        for frame in source:
            if frame.index > 60:
                break
        with pytest.raises(SourceError, match="404") as failure:
            frames_of(f"http://me:SECRET@{host}/missing")
    assert frame.image.shape == (240, 320, 3)
    assert "Trying again" in caplog.text
    assert "SECRET" not in caplog.text + source.name + str(
        failure.getrepr(chain=True, style="no").reprcrash
    )
    assert failure.value.__cause__ is None


def test_a_camera_that_stalls_changes_size_and_vanishes(monkeypatch):
    script = ScriptedCamera(monkeypatch, scene())
    camera = lineament.open_source("scripted <B>cam</b>", "1920x1080@60")
    frames = iter(camera)
    first = next(frames)
    assert script.asked[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*"MJPG")
    assert (script.asked[cv2.CAP_PROP_FRAME_WIDTH], camera.granted) == (1920, "640x480@30 YUYV")

    time.sleep(0.4)
    assert next(frames).index > first.index + 1, "only the newest frame is kept"
    script.stalled = True
    time.sleep(0.2)
    script.image, script.stalled = scene(size=(320, 200)), False
    assert list(islice(frames, 3))[-1].image.shape == (200, 320, 3)

    script.plugged = False
    wait_until(lambda: "unplugged" in camera.trouble)
    script.plugged = True
    assert len(list(islice(frames, 3))) == 3
    script.plugged, camera.patience = False, 0.3
    with pytest.raises(SourceError, match="is gone"):
        list(frames)


def test_a_busy_camera_says_so(monkeypatch):
    ScriptedCamera(monkeypatch, scene()).busy = True
    with pytest.raises(SourceError, match="another program"):
        frames_of(0)

"""Lineament on real V4L2 devices, in an emulated machine. docs/installing.md has the command.

It leaves its tables, its videos and a picture of the window in the folder that it runs in.
"""

import csv
import json
import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import guest
import numpy as np
from PySide6.QtWidgets import QApplication

import lineament
import lineament_app.cli.track_run  # noqa: F401 (so that each forked command inherits it)
from lineament.sources.cameras import list_cameras
from lineament_app.gui import theme
from lineament_app.gui.preferences import Preferences
from lineament_app.gui.window import Window

CLIP = str(Path(os.environ["LINEAMENT_DATA"], "clips", "webcam_head_turns.avi"))
PATIENCE_SECONDS = 300
FOLLOWED_FRAMES = 15

WEBCAM = "/dev/video0"
INFRARED = "/dev/video1"
COLOUR = "/dev/video2"
TWIN = "/dev/video8"  # after the camera that can be unplugged, which `guest` finds by name
# The twin bears the name of the one camera that can be unplugged.
NAMES = "Webcam", "Laptop", "Laptop", "vivid-000-vid-cap"


def add_cameras():
    """`guest.add_loopbacks` starts at number 4, and we need a camera 0."""
    labels = f"card_label={','.join(NAMES)}"
    guest._load(
        "v4l2loopback", "max_buffers=8", "video_nr=0,1,2,8", labels, "exclusive_caps=1,1,1,1"
    )


@contextmanager
def playing(device, pixel_format):
    feeder = guest.feed(device, CLIP, pixel_format, fps=3)
    yield
    guest.stop(feeder)


def wait_until(condition, meanwhile=lambda: time.sleep(0.5)):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        meanwhile()


def rows_of(table):
    if not Path(table).exists():
        return []
    return list(csv.DictReader(Path(table).read_text().splitlines(), skipinitialspace=True))


def successes(table):
    return [row["success"] == "1" for row in rows_of(table)]


def track_follows_a_face():
    with playing(WEBCAM, "MJPG"):
        command = guest.start("track", "0", "--csv", "webcam.csv", "--video", "webcam.mp4")
        wait_until(lambda: sum(successes("webcam.csv")) >= FOLLOWED_FRAMES)
        assert guest.stop(command, signal.SIGINT) == 0
    found = successes("webcam.csv")
    assert all(found[found.index(True) :])
    frames = sum(1 for _ in lineament.open_source("webcam.mp4"))
    assert frames == len(found)
    print(f"track 0: a face in {sum(found)} of {len(found)} rows, and {frames} frames of video")


def a_twin_is_never_recorded():
    """The chosen camera shows a test pattern, and its twin a face."""
    with playing(TWIN, "YUYV"):
        chosen = guest.add_vivid(metadata_node=True)
        assert [camera.name for camera in list_cameras()] == [NAMES[3]] * 2
        outputs = "--csv", "twin.csv", "--video", "twin.mp4", "--overlays", "none"
        command = guest.start("track", chosen, "--camera-mode", "640x360@10", *outputs)
        wait_until(lambda: len(rows_of("twin.csv")) >= 5)
        guest.unplug()
        time.sleep(5)
        before = len(rows_of("twin.csv"))
        time.sleep(5)
        assert len(rows_of("twin.csv")) == before, "nothing is tracked while it is unplugged"
        guest.replug()
        wait_until(lambda: len(rows_of("twin.csv")) >= before + 5)
        guest.stop(command, signal.SIGINT)
        guest.unplug()
    assert not any(successes("twin.csv"))
    images = [frame.image for frame in lineament.open_source("twin.mp4")]
    assert max(np.abs(image - images[0].astype(int)).mean() for image in images) < 15
    problems = json.loads(Path("twin.csv.json").read_text())["problems"]
    assert any("sent no frames from" in problem for problem in problems)
    print(f"twins: all {len(images)} frames are the chosen camera's. {problems}")


def a_link_names_a_camera():
    link = Path("/dev/v4l/by-id/usb-Laptop-video-index0")  # udev would make it
    link.parent.mkdir(parents=True)
    link.symlink_to("../../video2")
    with lineament.open_source(str(link)) as camera:
        assert camera.info.path == COLOUR
        next(iter(camera))
    print(f"{link}: {camera.granted}")


def the_window_follows_a_face_on_the_colour_camera():
    application = QApplication(["lineament", "-platform", "offscreen"])
    theme.apply(application)
    window = Window(Preferences(Path("settings.json")), {})
    faces = {}  # by the index of each frame that was painted
    window.stage.painted.connect(
        lambda result, _: faces.update({result.frame.index: len(result.faces)})
    )
    window.resize(1280, 720)
    window.show()
    window.state.open(None)

    def run_briefly():
        application.processEvents()
        time.sleep(0.05)

    wait_until(
        lambda: list(faces.values())[-FOLLOWED_FRAMES:] == [1] * FOLLOWED_FRAMES, run_briefly
    )
    window.grab().save("window.png")
    granted = window.state.status.source.camera_mode
    window.close()
    assert granted.endswith("YUYV")
    print(f"window: a face in the last {FOLLOWED_FRAMES} of {len(faces)} frames, from {granted}")


def main():
    add_cameras()
    lineament.Tracker(device="cpu").warm_up()
    track_follows_a_face()
    a_twin_is_never_recorded()
    with playing(INFRARED, "GREY"), playing(COLOUR, "YUYV"):
        assert [camera.path for camera in list_cameras()] == [COLOUR, INFRARED]
        a_link_names_a_camera()
        the_window_follows_a_face_on_the_colour_camera()  # last: nothing may fork after Qt starts


if __name__ == "__main__":
    main()

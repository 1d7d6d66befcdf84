"""The virtual camera on real V4L2 devices, in an emulated machine. docs/installing.md has the command.

It leaves the frame that it read back in the folder that it runs in.
"""

import signal
import time

import cv2
import guest

import lineament
import lineament_app.cli.track_run  # noqa: F401 (so that each forked command inherits it)
from lineament.sources.cameras import list_cameras

PATIENCE_SECONDS = 400
LEAST_MARKED_PIXELS = 1000


def magenta_pixels(image):
    return cv2.countNonZero(cv2.inRange(image, (180, 0, 180), (255, 80, 255)))


def frames_come_back_with_their_overlay(webcam, virtual):
    look = "--style", "bold", "--colour", "magenta"
    command = guest.start("track", webcam, "--virtual-camera", *look)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while virtual not in [camera.path for camera in list_cameras()]:
        assert time.monotonic() < deadline, "the virtual camera did not appear"
        time.sleep(1)
    with lineament.open_source(virtual) as camera:
        for frame in camera:
            assert time.monotonic() < deadline, "no frame had an overlay"
            if magenta_pixels(frame.image) > LEAST_MARKED_PIXELS:
                break
    assert guest.stop(command, signal.SIGINT) == 0
    assert frame.image.shape == (720, 1280, 3)
    assert frame.image.std() > 30, "the picture is there too"
    cv2.imwrite("virtual.png", frame.image)
    print(f"{virtual}: {camera.granted}, with {magenta_pixels(frame.image)} pixels of overlay")


def main():
    webcam, virtual = guest.add_loopbacks("Webcam", "Lineament")
    lineament.Tracker(device="cpu").warm_up()
    feeder = guest.feed(webcam, fps=1, frames=3)
    assert guest.run("track", webcam, "--virtual-camera", "--virtual-device", webcam) == 1
    frames_come_back_with_their_overlay(webcam, virtual)
    guest.stop(feeder)


if __name__ == "__main__":
    main()

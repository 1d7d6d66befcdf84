"""Cameras, through OpenCV."""

import logging
import os
import re
import sys
from time import perf_counter
from typing import NamedTuple

import cv2
from cv2_enumerate_cameras import enumerate_cameras

from lineament.errors import InputError, SourceError
from lineament.sources.live import Images, LiveSource

_log = logging.getLogger(__name__)
_API = {"win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
# Without this, some cameras take 20 s to open on Windows.
os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")


class CameraInfo(NamedTuple):
    number: int
    name: str
    path: str


class Mode(NamedTuple):
    width: int = 1280
    height: int = 720
    fps: float = 30

    def __str__(self) -> str:
        return f"{self.width}x{self.height}@{self.fps:g}"

    @staticmethod
    def parse(text: str) -> "Mode":
        if not (
            match := re.fullmatch(
                r"(\d{2,5})[x×](\d{2,5})(?:@([1-9]\d{0,2}(?:\.\d+)?))?", text.strip()
            )
        ):
            raise InputError(f"A camera mode looks like 1280x720@30, not {text!r}.")
        return Mode(int(match[1]), int(match[2]), float(match[3] or 30))


def list_cameras() -> list[CameraInfo]:
    return [
        CameraInfo(found.index, found.name, found.path or "") for found in enumerate_cameras(_API)
    ]


def find_camera(wanted: int | str) -> CameraInfo | None:
    """By number, by device path, or by its whole name in any case."""
    for camera in list_cameras():
        if str(wanted).casefold() in (
            str(camera.number),
            camera.name.casefold(),
            camera.path.casefold(),
        ):
            return camera
    return None


class Camera(LiveSource):
    patience = 30.0

    def __init__(self, camera: CameraInfo, mode: Mode | None = None) -> None:
        super().__init__(camera.name)
        self._camera, self._mode = camera, mode or Mode()
        self.granted = ""
        """The mode and pixel format that the camera gave, once it is open."""

    def _connect(self) -> Images:
        # A camera that is plugged in again may come back under another number.
        namesakes = [camera for camera in list_cameras() if camera.name == self.name]
        if not namesakes:
            raise SourceError(f"The camera {self.name} is unplugged.")
        camera = self._camera if self._camera in namesakes else namesakes[0]
        if camera.path.startswith("/dev/") and not os.access(camera.path, os.R_OK | os.W_OK):
            raise SourceError(
                f"No permission to use {camera.path}: join the group `video`, and log in again."
            )
        capture = cv2.VideoCapture(camera.number, _API)
        try:
            # Uncompressed HD does not fit through USB 2 at 30 fps.
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._mode.width)
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._mode.height)
            capture.set(cv2.CAP_PROP_FPS, self._mode.fps)
            working = False
            while capture.grab():
                began = perf_counter()
                decoded, image = capture.retrieve()
                if decoded and not working:
                    working = True
                    self._note_mode(capture, image.shape[1], image.shape[0])
                if decoded:
                    yield image, perf_counter() - began
        finally:
            capture.release()
        if working:
            raise SourceError(f"The camera {self.name} stopped sending frames.")
        raise SourceError(
            f"Cannot start the camera {self.name}: another program is using it, or the system's "
            "privacy settings deny access."
        )

    def _note_mode(self, capture: cv2.VideoCapture, width: int, height: int) -> None:
        rate, code = capture.get(cv2.CAP_PROP_FPS), int(capture.get(cv2.CAP_PROP_FOURCC))
        self.fps = rate if rate > 0 else self._mode.fps
        letters = (code % 2**32).to_bytes(4, "little").decode("ascii", "ignore")
        self.granted = (
            f"{Mode(width, height, self.fps)} {letters if letters.isalnum() else ''}".strip()
        )
        _log.info("%s: asked for %s MJPG, got %s.", self.name, self._mode, self.granted)

"""Cameras, through OpenCV."""

import logging
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any, NamedTuple

import cv2
from cv2_enumerate_cameras import enumerate_cameras

from lineament.arrays import Image
from lineament.errors import InputError, SourceError
from lineament.sources import avfoundation, v4l2
from lineament.sources.frames import Frame
from lineament.sources.live import Images, LiveSource

_log = logging.getLogger(__name__)

BACKENDS = {"win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION, "linux": cv2.CAP_V4L2}
"""What we ask of OpenCV, by `sys.platform`."""

_PLATFORM = sys.platform
_INFRARED_NAME = re.compile(r"\b(IR|infrared)\b", re.IGNORECASE)
_MODE = re.compile(r"(?P<width>\d{2,5})[x×](?P<height>\d{2,5})(@(?P<fps>[1-9]\d{0,2}(\.\d+)?))?")
_LOG_LEVEL_SILENT = 0
_WAKE_SECONDS = 10.0  # how long a camera may take over its first frame
_TIMED_OUT_SECONDS = 0.5  # a grab that fails sooner was refused, and did not merely time out


class CameraInfo(NamedTuple):
    number: int
    """OpenCV's. It may pass to another camera whenever one is plugged in or out."""
    name: str
    path: str
    identity: str
    """Tells this camera from all others, twins too. `open_source` takes it."""
    infrared: bool


class Mode(NamedTuple):
    width: int = 1280
    height: int = 720
    fps: float = 30

    def __str__(self) -> str:
        return f"{self.width}x{self.height}@{self.fps:g}"

    @staticmethod
    def parse(text: str) -> "Mode":
        match = _MODE.fullmatch(text.strip())
        if not match:
            raise InputError(f"A camera mode looks like 1280x720@30, not {text!r}.")
        return Mode(int(match["width"]), int(match["height"]), float(match["fps"] or Mode().fps))


def list_cameras() -> list[CameraInfo]:
    """By number, with infrared cameras last. The first is the default."""
    cameras = []
    for found in enumerate_cameras(_backend()):
        path = found.path or ""
        identity = path or str(found.index)
        infrared = _INFRARED_NAME.search(found.name) is not None
        if _PLATFORM == "linux" and path:
            identity = v4l2.identity(path)
            infrared = infrared or v4l2.is_colourless(path)
        cameras.append(
            CameraInfo(
                number=found.index, name=found.name, path=path, identity=identity, infrared=infrared
            )
        )
    if _PLATFORM == "darwin":
        numbers = avfoundation.opencv_numbers()
        cameras = [
            each._replace(number=numbers[each.path]) for each in cameras if each.path in numbers
        ]
    return sorted(cameras, key=lambda camera: (camera.infrared, camera.number))


def find_camera(wanted: int | str) -> CameraInfo | None:
    """By number, identity, device path or a link to it, or by its whole name in any case."""
    text = str(wanted)
    if not text:
        return None
    device = os.path.realpath(text) if _PLATFORM == "linux" and os.path.exists(text) else text
    cameras = list_cameras()
    for camera in cameras:
        if text in (str(camera.number), camera.identity) or device == camera.path:
            return camera
    named = [camera for camera in cameras if camera.name.casefold() == text.casefold()]
    # A laptop's infrared camera often bears the name of its colour camera.
    named = [camera for camera in named if not camera.infrared] or named
    if len(named) > 1:
        numbers = " or ".join(str(camera.number) for camera in named)
        raise SourceError(f"Several cameras are called {text}: choose one by number, {numbers}.")
    return named[0] if named else None


class Camera(LiveSource):
    """One camera. If that is unplugged it is awaited, and no other stands in for it."""

    patience = 30.0

    def __init__(self, camera: CameraInfo, mode: Mode | None = None) -> None:
        super().__init__(camera.name)
        self.info = camera
        self.granted = ""
        """The mode and pixel format that the camera gave, once it is open."""
        self._mode = mode or Mode()

    def frames(self, start: float = 0.0) -> Iterator[Frame]:
        if _PLATFORM == "darwin":
            avfoundation.wait_for_permission(self._closed)
        yield from super().frames(start)

    def _connect(self) -> Images:
        camera = self._locate()
        if camera.path.startswith("/dev/") and not os.access(camera.path, os.R_OK | os.W_OK):
            raise SourceError(
                f"No permission to use {camera.path}: join the group `video`, and log in again."
            )
        with _OPENCV_LOG.silenced():
            capture = cv2.VideoCapture(camera.number, _backend())
            try:
                if self._locate().number != camera.number:
                    raise SourceError(f"The cameras changed while {self.name} was being opened.")
                self._ask_for_mode(capture)
                yield from self._images(capture)
            except cv2.error as error:
                raise SourceError(f"The camera {self.name} failed: {error.err}.") from error
            finally:
                capture.release()

    def _locate(self) -> CameraInfo:
        """Our camera as it is listed now: plugged in again, it may have another number."""
        for camera in list_cameras():
            if camera.identity == self.info.identity and camera.name == self.info.name:
                return camera
        raise SourceError(f"The camera {self.name} is unplugged: put it back in the same port.")

    def _ask_for_mode(self, capture: cv2.VideoCapture) -> None:
        # Uncompressed HD does not fit through USB 2 at 30 fps.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._mode.width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._mode.height)
        capture.set(cv2.CAP_PROP_FPS, self._mode.fps)

    def _images(self, capture: cv2.VideoCapture) -> Images:
        if not self._grab_first(capture):
            raise SourceError(
                f"Cannot start the camera {self.name}: another program is using it, or the "
                "system's privacy settings deny access."
            )
        mode_noted = False
        while not self._closed.is_set():
            began = perf_counter()
            decoded, image = capture.retrieve()
            seconds = perf_counter() - began
            if decoded:
                if not mode_noted:
                    self._note_mode(capture, image)
                    mode_noted = True
                yield image, seconds
            if not capture.grab():
                raise SourceError(f"The camera {self.name} stopped sending frames.")

    def _grab_first(self, capture: cv2.VideoCapture) -> bool:
        """On macOS a grab times out after a second, and many cameras take longer to wake."""
        deadline = perf_counter() + _WAKE_SECONDS
        while not self._closed.is_set() and perf_counter() < deadline:
            began = perf_counter()
            if capture.grab():
                return True
            if perf_counter() - began < _TIMED_OUT_SECONDS:
                break
        return False

    def _note_mode(self, capture: cv2.VideoCapture, image: Image) -> None:
        rate = capture.get(cv2.CAP_PROP_FPS)
        self.fps = rate if rate > 0 else self._mode.fps
        height, width = image.shape[:2]
        fourcc = int(capture.get(cv2.CAP_PROP_FOURCC)) % 2**32
        pixel_format = fourcc.to_bytes(4, "little").decode("ascii", "ignore")
        self.granted = str(Mode(width, height, self.fps))
        if pixel_format.isalnum():
            self.granted += f" {pixel_format}"
        _log.info("%s: asked for %s MJPG, got %s.", self.name, self._mode, self.granted)


def _backend() -> int:
    return BACKENDS.get(_PLATFORM, cv2.CAP_V4L2)


class _OpenCvLog:
    """OpenCV's log, which goes straight to the terminal. Our own messages say what went wrong."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cameras = 0
        self._level = 0

    @contextmanager
    def silenced(self) -> Iterator[None]:
        """Until the last camera closes, unless the user has set OPENCV_LOG_LEVEL."""
        log: Any = getattr(cv2.utils, "logging", cv2)  # it moved in OpenCV 4.13
        with self._lock:
            if self._cameras == 0:
                self._level = log.getLogLevel()
                if "OPENCV_LOG_LEVEL" not in os.environ:
                    log.setLogLevel(_LOG_LEVEL_SILENT)
            self._cameras += 1
        try:
            yield
        finally:
            with self._lock:
                self._cameras -= 1
                if self._cameras == 0:
                    log.setLogLevel(self._level)


_OPENCV_LOG = _OpenCvLog()

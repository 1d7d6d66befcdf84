"""The annotated picture as a webcam, for calls and OBS, through pyvirtualcam."""

import logging
import os
import sys
import threading
from contextlib import closing
from typing import Any

from lineament.drawing.canvas import Size
from lineament.drawing.composer import Composer
from lineament.errors import OutputError, message_of
from lineament.outputs.base import Entry, Sink, Target
from lineament.outputs.mailbox import Mailbox
from lineament.sources.cameras import Camera
from lineament.sources.frames import USUAL_FPS, Source

_log = logging.getLogger(__name__)

SIZE = (1280, 720)
"""Unless the layout has one. Calls expect it, and it outlasts a change of source."""

_REPEAT_SECONDS = 0.1  # readers give up on a camera that sends nothing
_CLOSING_SECONDS = 2
_INSTALL = 'install the extra `virtual-camera`, as in `pip install ".[virtual-camera]"`'
_DRIVERS = {
    "linux": "install v4l2loopback (on Debian and Ubuntu, `v4l2loopback-dkms`), and run "
    "`sudo modprobe v4l2loopback exclusive_caps=1 card_label=Lineament`",
    "darwin": "install OBS 30 or later, start and stop its virtual camera once, and allow "
    "its extension in System Settings",
    "win32": "install OBS 26 or later, and leave its own virtual camera stopped",
}


def driver_advice() -> str:
    """What this platform needs besides the extra."""
    return _DRIVERS.get(sys.platform, _DRIVERS["linux"])


def require_library() -> Any:
    try:
        import pyvirtualcam
    except ImportError as error:
        raise OutputError(f"For a virtual camera, {_INSTALL}; {driver_advice()}.") from error
    return pyvirtualcam


class VirtualCamera(Sink):
    """It shows the newest frame. A device that stalls loses frames, and holds nothing up."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._size = target.options.layout.size or SIZE
        self._composer = Composer(target.options.layout)
        self._camera = _open(target.source, target.options.virtual_device, self._size)
        _log.info("The virtual camera is %s.", self._camera.device)
        self._failure: OutputError | None = None
        self._mailbox = Mailbox[Entry]()
        self._thread = threading.Thread(target=self._run, name="lineament-camera", daemon=True)
        self._thread.start()

    def write(self, entry: Entry) -> None:
        if self._failure:
            raise self._failure
        self._mailbox.put(entry)

    def close(self) -> None:
        self._mailbox.close()
        self._thread.join(_CLOSING_SECONDS)
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        image = None
        try:
            with closing(self._camera):
                while (entry := self._mailbox.take(_REPEAT_SECONDS)) or not self._mailbox.is_closed:
                    if entry:
                        self._composer.note(entry.result, entry.time)
                        image = self._composer.compose(entry.result, entry.look, self._size)
                    if image is not None:
                        self._camera.send(image)
        except Exception as error:
            self._failure = OutputError(f"The virtual camera failed. {message_of(error)}")


def _open(source: Source, device: str | None, size: Size) -> Any:
    library = require_library()
    if device:  # before opening it, which would change the format that is being read
        _refuse_to_read(source, device)
        device = os.path.realpath(device) if os.path.exists(device) else device
    try:
        camera = library.Camera(*size, USUAL_FPS, fmt=library.PixelFormat.BGR, device=device)
    except RuntimeError as error:
        reason = " ".join(str(error).split())
        raise OutputError(
            f"Cannot start a virtual camera: {driver_advice()}. Its library says: {reason}"
        ) from error
    try:
        _refuse_to_read(source, camera.device)
    except OutputError:
        camera.close()
        raise
    return camera


def _refuse_to_read(source: Source, device: str) -> None:
    """Linux knows a device by its path, and the other platforms by its name."""
    if not isinstance(source, Camera):
        return
    if device == source.info.name or os.path.realpath(device) == source.info.path:
        raise OutputError(
            f"{device} cannot be both the source and the virtual camera: choose another source."
        )

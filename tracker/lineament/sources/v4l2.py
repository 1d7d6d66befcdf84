"""What Linux knows about a camera beyond its name."""

import itertools
import os
import struct
import sys
from pathlib import Path

_DEVICES = Path("/sys/class/video4linux")

# From linux/videodev2.h.
_VIDIOC_ENUM_FMT = 0xC0405602
_BUF_TYPE_VIDEO_CAPTURE = 1
_FMTDESC = struct.Struct("II36x4s16x")  # index, type, pixelformat
_COLOURLESS_FORMATS = frozenset(
    [b"GREY", b"Y8I ", b"Y10 ", b"Y10B", b"Y10P", b"Y12 ", b"Y12I", b"Y14 ", b"Y16 ", b"Z16 "]
)


def identity(path: str) -> str:
    """A camera's port, model and serial number, which outlast its /dev/video number.

    A virtual camera has none of these, and is known by its path.
    """
    node = _DEVICES / Path(path).name
    if not os.path.exists(node / "device"):
        return path
    port = (node / "device").resolve()
    usb_facts = [_read(port.parent / name) for name in ("idVendor", "idProduct", "serial")]
    return ":".join([port.name, *filter(None, usb_facts), _read(node / "index")])


def is_colourless(path: str) -> bool:
    """Whether it offers only grey or depth, as the infrared camera of a laptop does."""
    formats = _pixel_formats(path)
    return bool(formats) and formats <= _COLOURLESS_FORMATS


def _pixel_formats(path: str) -> set[bytes]:
    assert sys.platform != "win32"
    import fcntl

    formats = set()
    try:
        with Path(path).open("rb", buffering=0) as device:
            for index in itertools.count():
                question = _FMTDESC.pack(index, _BUF_TYPE_VIDEO_CAPTURE, b"")
                answer = fcntl.ioctl(device, _VIDIOC_ENUM_FMT, question)
                formats.add(_FMTDESC.unpack(answer)[-1])
    except OSError:  # which is also how the list ends
        pass
    return formats


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""

"""Live output over UDP, of the face with the lowest id: FaceOSC and opentrack."""

import contextlib
import math
import socket
import struct
from abc import ABC, abstractmethod

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

from lineament.errors import OutputError
from lineament.measures.face import Face
from lineament.result import Result
from lineament.shapes.similarity import FaceSpace

LOOPBACK = "127.0.0.1"
_UNITS_PER_FACE = 40
# In FaceOSC's 66 points, which are ours without the inner corners of the mouth.
_GESTURES = {
    "mouth/width": (48, 54),
    "mouth/height": (61, 64),
    "eyebrow/left": (38, 20),
    "eyebrow/right": (43, 23),
    "eye/left": (38, 41),
    "eye/right": (43, 46),
    "jaw": (33, 8),
    "nostrils": (31, 35),
}


class _Sender(ABC):
    def __init__(self, host: str, port: int) -> None:
        try:
            addresses = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise OutputError(f"Cannot send to {host}: there is no such host.") from error
        family, kind, _, _, address = min(addresses, key=lambda found: found[0])  # IPv4 first
        self._socket, self._address = socket.socket(family, kind), address
        self._socket.setblocking(False)

    @abstractmethod
    def _datagram(self, face: Face | None) -> bytes | None: ...

    def write(self, result: Result) -> None:
        if datagram := self._datagram(result.faces[0] if result.faces else None):
            with contextlib.suppress(OSError):  # a receiver that is not there yet stops nothing
                self._socket.sendto(datagram, self._address)

    def close(self) -> None:
        self._socket.close()


class FaceOsc(_Sender):
    def __init__(self, frame: FaceSpace, host: str = LOOPBACK, port: int = 8338) -> None:
        super().__init__(host, port)
        self._frame = frame

    def _datagram(self, face: Face | None) -> bytes:
        messages: dict[str, list[float]] = {"/found": [int(face is not None)]}
        if face:
            points, pose = np.delete(face.points, [60, 64], axis=0), face.pose
            scale = float(self._frame.width(face.points)) / _UNITS_PER_FACE
            messages["/pose/position"] = points.mean(axis=0).tolist()
            messages["/pose/scale"] = [scale]
            messages["/pose/orientation"] = [
                math.radians(a) for a in (pose.pitch, pose.yaw, pose.roll)
            ]
            for name, (one, other) in _GESTURES.items():
                messages[f"/gesture/{name}"] = [math.dist(points[one], points[other]) / scale]
            messages["/raw"] = points.ravel().tolist()
        bundle = OscBundleBuilder(IMMEDIATELY)
        for address, values in messages.items():
            message = OscMessageBuilder(address)
            for value in values:
                message.add_arg(value)
            bundle.add_content(message.build())
        return bundle.build().dgram


class Opentrack(_Sender):
    def __init__(self, host: str = LOOPBACK, port: int = 4242) -> None:
        super().__init__(host, port)

    def _datagram(self, face: Face | None) -> bytes | None:
        if face is None:  # opentrack holds the last pose
            return None
        turn, (x, y, z) = face.pose.rotation, face.pose.position
        # Its angles are those of Ry Rx Rz; its y and its pitch point up.
        yaw, pitch = math.atan2(turn[0, 2], turn[2, 2]), math.asin(max(-1, min(1, turn[1, 2])))
        roll = math.atan2(turn[1, 0], turn[1, 1])
        return struct.pack("<6d", x / 10, -y / 10, z / 10, *map(math.degrees, (yaw, pitch, roll)))

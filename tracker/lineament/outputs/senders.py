"""Live output over UDP, of the main face: FaceOSC and opentrack."""

import contextlib
import math
import socket
import struct
from abc import abstractmethod

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

from lineament.errors import OutputError
from lineament.measures.face import Face
from lineament.outputs.base import Entry, Sink, Target

_FACEOSC_UNITS_PER_FACE = 40
_INNER_MOUTH_CORNERS = [60, 64]  # FaceOSC's 66 points are ours without these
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
"""Each is the distance between two of FaceOSC's points."""
_MILLIMETRES_PER_CENTIMETRE = 10
_PIVOT_BEHIND_FACE_MM = 100  # opentrack wants the point that a turn of the head leaves in place


class _Sender(Sink):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        host = target.options.host
        try:
            addresses = socket.getaddrinfo(host, target.port, type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise OutputError(f"Cannot send to {host}: there is no such host.") from error
        family, kind, _, _, address = min(addresses, key=lambda found: found[0])  # IPv4 first
        self._address = address
        self._socket = socket.socket(family, kind)
        self._socket.setblocking(False)

    @abstractmethod
    def _datagram(self, face: Face | None) -> bytes | None: ...

    def write(self, entry: Entry) -> None:
        if datagram := self._datagram(entry.result.main_face):
            with contextlib.suppress(OSError):  # a receiver that is not there yet stops nothing
                self._socket.sendto(datagram, self._address)

    def close(self) -> None:
        self._socket.close()


class FaceOsc(_Sender):
    def _datagram(self, face: Face | None) -> bytes:
        messages = self._messages(face) if face else {"/found": [0]}
        bundle = OscBundleBuilder(IMMEDIATELY)
        for address, values in messages.items():
            message = OscMessageBuilder(address)
            for value in values:
                message.add_arg(value)
            bundle.add_content(message.build())
        return bundle.build().dgram

    def _messages(self, face: Face) -> dict[str, list[float]]:
        points = np.delete(face.points, _INNER_MOUTH_CORNERS, axis=0)
        scale = float(self.target.face_space.width(face.points)) / _FACEOSC_UNITS_PER_FACE
        angles = face.pose.pitch, face.pose.yaw, face.pose.roll
        messages = {
            "/found": [1],
            "/pose/position": points.mean(axis=0).tolist(),
            "/pose/scale": [scale],
            "/pose/orientation": [math.radians(angle) for angle in angles],
        }
        for name, (one, other) in _GESTURES.items():
            messages[f"/gesture/{name}"] = [math.dist(points[one], points[other]) / scale]
        messages["/raw"] = points.ravel().tolist()
        return messages


class Opentrack(_Sender):
    def _datagram(self, face: Face | None) -> bytes | None:
        if face is None:  # opentrack holds the last pose
            return None
        # Its angles are those of Ry Rx Rz; its y and its pitch point up.
        rotation = face.pose.rotation
        yaw = math.atan2(rotation[0, 2], rotation[2, 2])
        pitch = math.asin(max(-1, min(1, rotation[1, 2])))
        roll = math.atan2(rotation[1, 0], rotation[1, 1])
        pivot = face.pose.position + _PIVOT_BEHIND_FACE_MM * rotation[:, 2]
        x, y, z = np.divide(pivot, _MILLIMETRES_PER_CENTIMETRE)
        return struct.pack("<6d", x, -y, z, *map(math.degrees, (yaw, pitch, roll)))

"""Live output over UDP, of the main face: FaceOSC and opentrack."""

import math
import struct

import numpy as np

from lineament.measures.face import Face
from lineament.measures.pose import CameraPose
from lineament.outputs.base import Entry
from lineament.outputs.udp import Message, Sender, osc_bundle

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


class FaceOsc(Sender):
    def _datagram(self, entry: Entry) -> bytes:
        face = entry.result.main_face
        messages = self._messages(face) if face else {"/found": [0]}
        return osc_bundle(Message(address, values) for address, values in messages.items())

    def _messages(self, face: Face) -> dict[str, list[float]]:
        points = np.delete(face.points, _INNER_MOUTH_CORNERS, axis=0)
        scale = float(self.target.face_space.width(face.points)) / _FACEOSC_UNITS_PER_FACE
        angles = CameraPose.numbers(face.pose)[3:]  # of Rx Ry Rz, as OpenFace's are
        messages = {
            "/found": [1],
            "/pose/position": points.mean(axis=0).tolist(),
            "/pose/scale": [scale],
            "/pose/orientation": list(angles),
        }
        for name, (one, other) in _GESTURES.items():
            messages[f"/gesture/{name}"] = [math.dist(points[one], points[other]) / scale]
        messages["/raw"] = points.ravel().tolist()
        return messages


class Opentrack(Sender):
    def _datagram(self, entry: Entry) -> bytes | None:
        face = entry.result.main_face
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

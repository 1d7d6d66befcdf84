"""The main face for avatar programs, in the Virtual Motion Capture protocol.

Unity's axes are the avatar's right, up and forward. Each is the opposite of one of a head's own,
so a rotation has the same matrix in both.
"""

import math

import cv2
import numpy as np

from lineament.measures.blendshapes import BLENDSHAPES
from lineament.measures.face import Face
from lineament.outputs.base import Entry, Target
from lineament.outputs.udp import Message, Sender, osc_bundle
from lineament.shapes.gaze import Gaze
from lineament.shapes.model3d import rotation

# A message cannot leave out a bone's place on its parent, so these are a typical avatar's, in m.
_BONES = {
    "Head": (0.0, 0.075, 0.01),
    "LeftEye": (-0.015, 0.06, 0.02),
    "RightEye": (0.015, 0.06, 0.02),
}
_MODEL_LOADED = 1
_CALIBRATED = 3
_NORMAL_MODE = 0

_VRM_SHAPES = ("A", "I", "U", "E", "O", "Blink_L", "Blink_R")
# Between these opennesses an avatar's lid closes. Above them it is still, and does not flutter.
_LID_SHUT = 0.3
_LID_OPEN = 0.75
_OPEN_VOWEL = 0.35  # the mouth's openness at which U has become O, and I has become E


class Vmc(Sender):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._eye_turn = Gaze(0.0, 0.0)

    def _datagram(self, entry: Entry) -> bytes:
        """While the face is lost, the head stays as it was, and the expression relaxes."""
        face = entry.result.main_face
        state = _MODEL_LOADED, _CALIBRATED, _NORMAL_MODE, int(face is not None)
        messages = [Message("/VMC/Ext/OK", state), Message("/VMC/Ext/T", [float(entry.time)])]
        if face:
            self._eye_turn = face.eye_turn or self._eye_turn  # shut eyes stay as they were
            messages += [
                _bone("Head", face.pose.yaw, face.pose.pitch, face.pose.roll),
                _bone("LeftEye", self._eye_turn.yaw, self._eye_turn.pitch),
                _bone("RightEye", self._eye_turn.yaw, self._eye_turn.pitch),
            ]
        for name, value in self._shapes(face).items():
            messages.append(Message("/VMC/Ext/Blend/Val", [name, float(value)]))
        messages.append(Message("/VMC/Ext/Blend/Apply"))
        return osc_bundle(messages)

    def _shapes(self, face: Face | None) -> dict[str, float]:
        kind = self.target.options.vmc_shapes
        shapes: dict[str, float] = {}
        if kind != "vrm":
            measured = face.blendshapes if face else {}
            shapes |= {name[0].upper() + name[1:]: measured.get(name, 0) for name in BLENDSHAPES}
        if kind != "perfect-sync":
            shapes |= _vrm_shapes(face) if face else dict.fromkeys(_VRM_SHAPES, 0)
        return shapes


def _bone(name: str, yaw: float, pitch: float, roll: float = 0.0) -> Message:
    axis = cv2.Rodrigues(rotation(np.radians([pitch, yaw, roll])))[0].ravel()
    angle = math.hypot(*axis)
    x, y, z = (axis * np.sinc(angle / math.tau) / 2).tolist()  # of length sin(angle / 2)
    return Message("/VMC/Ext/Bone/Pos", [name, *_BONES[name], x, y, z, math.cos(angle / 2)])


def _vrm_shapes(face: Face) -> dict[str, float]:
    """The vowels share one mouth, so they add up to at most 1."""
    shapes = face.blendshapes
    rounded = max(shapes.get("mouthPucker", 0), shapes.get("mouthFunnel", 0))
    smile = (shapes.get("mouthSmileLeft", 0) + shapes.get("mouthSmileRight", 0)) / 2
    spread = smile * (1 - rounded)
    opened = min(1, face.mouth_openness / _OPEN_VOWEL)
    # The eye on the image's left is the person's right one.
    right, left = np.interp(face.eye_openness, (_LID_SHUT, _LID_OPEN), (1, 0)).tolist()
    return {
        "A": face.mouth_openness * (1 - rounded - spread),
        "I": spread * (1 - opened),
        "U": rounded * (1 - opened),
        "E": spread * opened,
        "O": rounded * opened,
        "Blink_L": left,
        "Blink_R": right,
    }

"""Faces and pictures made from formulae, which no change of a model can move."""

from types import SimpleNamespace

import numpy as np

from lineament import Face, Frame, Pose
from lineament.measures.blendshapes import BLENDSHAPES
from lineament.result import Result
from lineament.shapes.gaze import Gaze

SIZE = (640, 360)
FOCAL_LENGTH = 500


def _arc(x, y, across, down, first, last, count):
    """Points of an ellipse, at degrees clockwise from its left end."""
    angles = np.radians(np.linspace(first, last, count))
    return np.column_stack([x - across * np.cos(angles), y - down * np.sin(angles)])


def _head():
    """`(68, 3)` millimetres, facing the camera."""
    flat = np.vstack(
        [
            _arc(0, -25, 72, -100, 0, 180, 17),
            _arc(-34, -42, 26, 12, 20, 160, 5),
            _arc(34, -42, 26, 12, 20, 160, 5),
            np.linspace((0, -30), (0, 3), 4),
            _arc(0, 12, 15, -6, 0, 180, 5),
            _arc(-31, -28, 14, 5, 0, 300, 6),
            _arc(31, -28, 14, 5, 0, 300, 6),
            _arc(0, 40, 27, 12, 0, 330, 12),
            _arc(0, 40, 20, 4, 0, 315, 8),
        ]
    )
    depth = 0.013 * flat[:, 0] ** 2 - 15
    depth[27:36] -= [2, 9, 16, 24, 6, 9, 11, 9, 6]
    return np.column_stack([flat, depth])


HEAD = _head()


def face(x=0, yaw=0, pitch=0, roll=0, distance=450, id=0, **values):
    pose = Pose(yaw=yaw, pitch=pitch, roll=roll, position=(x, 0, distance))
    solid = HEAD @ pose.rotation.T + pose.position
    points = (FOCAL_LENGTH * solid[:, :2] / distance + np.divide(SIZE, 2)).astype(np.float32)
    cells = np.indices((9, 9))[None] - (3 + np.arange(136).reshape(68, 2, 1, 1) % 3)
    maps = np.exp(-(cells**2).sum(axis=1) / 4).astype(np.float32)
    usual = {
        "points": points,
        "points3d": solid,
        "point_confidence": np.ones(68, np.float32),
        "pose": pose,
        "camera_pose": pose,
        "eye_openness": (1.0, 1.0),
        "eye_states": ("open", "open"),
        "blinking": False,
        "mouth_openness": 0.2,
        "pupils": points[36:48].reshape(2, 6, 2).mean(axis=1),
        "eye_turn": Gaze(0.0, 0.0),
        "gaze": Gaze(yaw, pitch),
        "camera_gaze": Gaze(yaw, pitch),
        "blendshapes": {name: len(name) % 7 / 10 for name in BLENDSHAPES},
    }
    fit = SimpleNamespace(
        points=points, confidence=0.98, steps=(), shown_step=SimpleNamespace(maps=maps)
    )
    return Face(id=id, is_main=id == 0, fit=fit, values=usual | values)


def _picture():
    """Bands from the palest skin to the darkest, with a bright corner to tell its sides apart."""
    shades = np.linspace((200, 220, 250), (25, 35, 60), 8).astype(np.uint8)
    picture = np.tile(shades.repeat(SIZE[0] // 8, axis=0), (SIZE[1], 1, 1))
    picture[-60:, -60:] = 60, 160, 90
    return picture


PICTURE = _picture()


def result(*faces, time=0.0, shot=0):
    timings = {"capture": 0.002, "detect": 0.001, "fit": 0.0005}
    return Result(Frame(PICTURE, time, round(30 * time)), list(faces), timings, shot)

import copy
import json
import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import distance, frames_of, model, portrait_fit, scene, tracker
from lineament.measures.base import Context
from lineament.measures.measurer import Measurer
from lineament.measures.smoothing import smoothed
from lineament.settings import Settings
from lineament.shapes.pose import default_focal_length
from lineament.shapes.scheme import LOWER_LIDS, UPPER_LIDS
from lineament.shapes.spot import Spot
from lineament.tracking.observation import Observation, Sightings


def new_measurer():
    return Measurer(Context(settings=Settings(), pose_solver=model("default").pose_solver()))


@given(st.floats(-80, 80), st.sampled_from([1 / 15, 1 / 30, 1 / 60]))
def test_smoothing_never_trails_far(shift, seconds):
    face = portrait_fit().points
    assert distance(smoothed(face, face + np.float32(shift), seconds, 1), face + shift) < 0.5


def test_a_blink_passes_through_smoothing_and_a_wink_is_no_blink():
    face = portrait_fit().points
    shut = face.copy()
    shut[UPPER_LIDS] = face[LOWER_LIDS]
    wink = face.copy()
    wink[UPPER_LIDS[:2]] = face[LOWER_LIDS[:2]]
    assert np.abs(smoothed(face, shut, 1 / 30, 1) - shut).max() < 0.3
    measurer = new_measurer()
    seen = []
    for index, shape in enumerate((face, wink, face, shut, face)):
        fit = replace(portrait_fit(), points=shape)
        observation = Observation(0, fit, Spot.of(shape), (512, 512), index / 30, 1 / 30)
        (measured,) = measurer.update(Sightings([observation], index / 30, 0, False))
        seen.append((*map(round, measured.eye_openness), measured.blinking))
    assert seen == [(1, 1, False), (0, 1, False), (1, 1, False), (0, 0, True), (1, 1, False)]


def test_kept_observations_measure_as_they_did_live():
    frames = frames_of("demo", 20)
    observer = tracker()
    kept = [observer.observe(frame.image, frame.time, trace=False) for frame in frames]
    live = tracker()
    measurer = new_measurer()
    for frame, observations in zip(frames, kept, strict=True):
        (face,) = live.update(frame.image, frame.time)
        assert measurer.update(observations)[0].to_dict() == face.to_dict()


@pytest.mark.parametrize("pan", [-20, 20])
def test_openfaces_angles_turn_with_the_camera_and_ignore_recentring(pan):
    """Panning a camera moves a face across the frame, and turns it by as much in its axes."""
    size = 1280, 720
    focal = default_focal_length(*size)
    lens = np.array([[focal, 0, 639.5], [0, focal, 359.5], [0, 0, 1]])
    turn = cv2.Rodrigues(np.radians([0.0, pan, 0.0]))[0]
    ahead = scene((640, 360, 2), size=size)
    aside = cv2.warpPerspective(ahead, lens @ turn @ np.linalg.inv(lens), size)
    before = tracker().update(ahead)[0].to_dict()
    following = tracker()
    after = following.update(aside)[0].to_dict()
    assert np.degrees(after["pose_Ry"] - before["pose_Ry"]) == pytest.approx(pan, abs=3)
    assert after["yaw"] == pytest.approx(before["yaw"], abs=3)

    following.recentre()
    recentred = following.update(aside)[0].to_dict()
    assert recentred["yaw"] == pytest.approx(0, abs=0.5)
    for name in ("pose_Ry", "pose_Tz"):
        assert recentred[name] == pytest.approx(after[name], rel=0.03)


def test_a_face_can_be_copied_and_flattened():
    (face,) = tracker().update(scene((300, 240, 1.5)))
    flat = json.loads(json.dumps(face.to_dict()))
    assert (flat["x_30"], flat["y_30"]) == pytest.approx(face.points[30])
    assert flat["eye_open_right"] == face.eye_openness[1]
    assert pickle.loads(pickle.dumps(face)).pose == copy.deepcopy(face).pose == face.pose
    assert not hasattr(face, "hat")

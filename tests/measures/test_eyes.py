"""Pupils, gaze, the eyes' states and blendshapes. Frame numbers are from 1, and model-labelled."""

import functools

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lineament
from helpers import frames_of, model, scene, tracker
from lineament.fitters.methods import supported_methods
from lineament.measures.blendshapes import BLENDSHAPES
from lineament.responses.expressions import ExpressionReader
from lineament.responses.reading import GAP, SHUT
from lineament.shapes.blendshapes import opposite
from lineament.shapes.gaze import Gaze, gaze_of
from lineament.shapes.pose import Pose
from lineament.shapes.scheme import LEFT_EYE, RIGHT_EYE, eye_span, mirror

HEAD = scene((320, 240, 2.2))
EYES = (LEFT_EYE, RIGHT_EYE)
angles = st.floats(-40, 40)


@functools.cache
def shared_tracker(name="default"):
    return lineament.Tracker(model=model(name), device="cpu", max_faces=1)


def fresh(name="default"):
    following = shared_tracker(name)
    following.reset()
    return following


@functools.cache
def tracked(path, limit=None):
    following = fresh()
    return [following.update(frame.image, frame.time)[0] for frame in frames_of(path, limit)]


def runs(flags):
    return (np.flatnonzero(np.diff([0, *flags, 0])).reshape(-1, 2) + (1, 0)).tolist()


def blinks_with_lids(*frames, slide=0):
    """Runs of `blinking` in a face whose eyes' gaps are these shares of their own. 0 is shut."""
    following = fresh()
    sightings = following.observe(HEAD, 0, trace=False)
    (seen,) = sightings.observations
    blinking = []
    for index, gap in enumerate(frames):
        eyes = seen.reading.eyes.copy()
        eyes[:, GAP] *= gap
        eyes[:, SHUT] = np.equal(gap, 0)
        reading = seen.reading._replace(eyes=eyes, pupils=seen.reading.pupils + (slide * index, 0))
        now = seen._replace(clock=index / 30, seconds=(index > 0) / 30, reading=reading)
        (face,) = following.measure(sightings._replace(observations=[now], clock=now.clock))
        blinking.append(face.blinking)
    return runs(blinking)


@pytest.mark.parametrize(
    ("lids", "expected"),
    [
        pytest.param([1, 0.5, 0, 0, 0.5, 1], [[3, 4]], id="a blink"),
        pytest.param([1, 0, 1, 1, 0, 1], [[2, 2], [5, 5]], id="two blinks"),
        pytest.param([1, (0, 1), (0, 1), 1], [], id="a wink"),
        pytest.param([1, 0.7, 0.4, 0.4, 0.7, 1], [[5, 5]], id="a partial blink"),
        pytest.param([1, *[0.4] * 15, 0.7, 1], [], id="a look down"),
        pytest.param([*[0] * 20, 1, *[0] * 20], [[1, 41]], id="a closure with a flicker"),
    ],
)
def test_what_counts_as_a_blink(lids, expected):
    assert blinks_with_lids(*lids) == expected


def test_lids_that_dip_with_a_glance_are_no_blink():
    assert blinks_with_lids(1, 0.7, 0.4, 0.4, 0.7, 1, slide=2) == []


def test_glances_are_not_blinks(data):
    faces = tracked(data / "clips/webcam_head_turns.avi", 360)
    ((first, last),) = runs([face.blinking for face in faces])
    assert 125 < first <= last < 160


def test_one_closure_behind_a_hand_is_one_run(data):
    faces = tracked(data / "clips/hands_over_face.mp4", 135)
    assert len(runs([face.blinking for face in faces[20:]])) == 1
    assert all(face.gaze is None for face in faces if face.blinking)


def test_squeezed_eyes_are_shut(data):
    faces = tracked(data / "clips/squeezed_eyes.mp4")
    assert not faces[0].blinking
    assert sum(face.blinking for face in faces[10:50]) >= 36


@pytest.mark.parametrize("name", ["default", "hog"])
def test_eyes_that_are_shut_for_a_minute_stay_shut(data, name):
    frames = frames_of(data / "clips/eye_movements.mp4", 19)
    following = fresh(name)
    for frame in frames:
        following.update(frame.image, frame.time)
    for step in range(150):
        (face,) = following.update(frames[-1].image, 1 + 0.4 * step)
    assert face.blinking
    assert max(face.eye_openness) < 0.4


def test_eyes_behind_sunglasses_are_hidden_and_do_not_blink():
    following = fresh()
    (bare,) = following.update(HEAD)
    shaded = HEAD.copy()
    for eye in EYES:
        centre = bare.points[eye].mean(axis=0).astype(int).tolist()
        cv2.ellipse(shaded, centre, (36, 27), 0, 0, 360, (20, 20, 20), -1)
    faces = [following.update(shaded)[0] for _ in range(5)]
    assert bare.eye_states == ("open", "open")
    assert {(face.eye_states, face.blinking, face.gaze) for face in faces} == {
        (("hidden", "hidden"), False, None)
    }


def test_gaze_and_look_shapes_go_the_way_that_the_pupils_do(data):
    faces = [face for face in tracked(data / "clips/eye_movements.mp4") if face.gaze]
    offsets = np.array(
        [face.pupils.mean(0) - face.points[[36, 39, 42, 45]].mean(0) for face in faces]
    )
    assert np.corrcoef(-offsets[:, 0], [face.eye_turn.yaw for face in faces])[0, 1] > 0.85
    assert np.corrcoef(offsets[:, 1], [face.eye_turn.pitch for face in faces])[0, 1] > 0.5
    leftmost = min(faces, key=lambda face: -face.gaze.yaw)
    assert leftmost.gaze.yaw > 10
    assert leftmost.to_dict()["gaze_angle_x"] < 0  # OpenFace's is positive to the image's right
    shapes = leftmost.blendshapes
    assert min(shapes["eyeLookOutRight"], shapes["eyeLookInLeft"]) > 0.5


def test_a_mirror_swaps_the_sides(data):
    for frame in frames_of(data / "clips/puckers_and_glances.mp4", 120)[::28]:
        (face,) = fresh().update(frame.image)
        (mirrored,) = fresh().update(frame.image[:, ::-1])
        assert mirrored.gaze == pytest.approx((-face.gaze.yaw, face.gaze.pitch), abs=5)
        back = np.abs(mirrored.pupils[::-1] - (frame.image.shape[1] - 1, 0))
        assert np.abs(back - face.pupils).max() < 0.015 * eye_span(face.points)
        changes = [
            face.blendshapes[name] - mirrored.blendshapes[opposite(name)] for name in BLENDSHAPES
        ]
        assert np.abs(changes).mean() < 0.04


def test_each_map_peaks_at_its_pupil():
    (face,) = fresh().update(scene((320, 240, 2.2, 25)))
    maps = face.pupil_maps
    for cells, centre, pupil in zip(maps.maps, maps.centres, face.pupils, strict=True):
        mean = [np.average(axis, weights=cells) for axis in np.indices(cells.shape)[::-1]]
        place = centre + (np.array(mean) - (len(cells) - 1) / 2) * maps.spacing
        assert maps.to_image(place) == pytest.approx(pupil, abs=0.05)
        assert cells.max() > 0.8


@pytest.mark.parametrize("method", supported_methods(model("default")))
def test_every_method_finds_the_pupils_and_the_smile(method):
    (expected,) = fresh().update(HEAD)
    (face,) = tracker(method=method, max_faces=1).update(HEAD)
    assert np.abs(face.pupils - expected.pupils).max() < 0.02 * eye_span(face.points)
    assert face.blendshapes["mouthSmileLeft"] > 0.5


def test_recentring_takes_the_face_as_neutral_until_a_reset():
    following = fresh()
    smiling = following.update(HEAD)[0].blendshapes
    for _ in range(5):
        following.update(HEAD)
    following.recentre()
    (face,) = following.update(HEAD)
    assert max(face.blendshapes.values()) < 0.05 < 0.5 < max(smiling.values())
    assert face.gaze == pytest.approx((0, 0), abs=1)
    assert fresh().update(HEAD)[0].blendshapes == smiling


def test_a_model_without_the_networks_borrows_none():
    (face,) = fresh("hog").update(HEAD)
    assert (face.pupils, face.pupil_maps, face.gaze, face.blendshapes) == (None, None, None, {})
    assert face.eye_states == ("open", "open")
    assert face.to_dict()["jawOpen"] is None


@given(angles, angles, angles, angles, angles)
def test_the_eyes_turn_on_top_of_the_head(yaw, pitch, roll, eye_yaw, eye_pitch):
    head = Pose(yaw=yaw, pitch=pitch, roll=roll, position=(0, 0, 500))
    eyes = Pose(yaw=eye_yaw, pitch=eye_pitch, roll=0, position=(0, 0, 0))
    expected = head.rotation @ eyes.rotation @ (0, 0, -1)
    assert gaze_of(head, Gaze(eye_yaw, eye_pitch)).direction == pytest.approx(expected, abs=1e-5)


@functools.cache
def reader():
    return ExpressionReader(model("default").expressions)


@given(st.sampled_from([0, 1e-3, 1, 1e4, 1e30, np.nan]), st.floats(-2000, 2000), st.integers(1, 60))
def test_any_shape_in_any_image_reads_as_shares(scale, shift, side):
    points = np.float32(scale * mirror(model("default").face_space.mean) + shift)
    reading = reader().read(
        np.ascontiguousarray(HEAD[200 : 200 + side, :side]), np.ascontiguousarray(points)
    )
    for values in (reading.eyes, reading.shapes, reading.maps):
        assert ((values >= 0) & (values <= 1)).all()

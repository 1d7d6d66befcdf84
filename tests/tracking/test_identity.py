"""An id stays with its person, and the main face is the one that a user would mean."""

import cv2
import numpy as np
import pytest

import lineament
from helpers import distance, scene, tracker
from lineament.sources.images import read_image
from lineament.training.data.datasets import read_dataset

ROOM = scene()
PORTRAIT = (560, 90, 0.65)
USER = (250, 260, 2)


def follow(images, **settings):
    following = tracker(**settings)
    return [following.update(image) for image in images]


def ids_in(frames):
    return {face.id for faces in frames for face in faces}


def main_x(faces):
    return next((face.points[30, 0] for face in faces if face.is_main), None)


@pytest.fixture(scope="module")
def people(data):
    """Photographs of different people, with their faces at one place and size."""
    placed = []
    for face in read_dataset(data / "300w" / "common")[::14]:
        scale = 160 / np.ptp(face.points[:, 0])
        move = np.column_stack([scale * np.eye(2), (320, 240) - scale * face.points.mean(axis=0)])
        placed.append(cv2.warpAffine(read_image(face.image), move, (640, 480)))
    return placed


@pytest.mark.parametrize("shared_background", [False, True])
@pytest.mark.parametrize("frames_between", [0, 5])
def test_a_stranger_in_the_same_place_gets_a_new_id(people, shared_background, frames_between):
    head = cv2.ellipse(np.zeros((480, 640), np.uint8), (320, 225), (105, 135), 0, 0, 360, 1, -1)
    if shared_background:
        people = [cv2.copyTo(person, head, ROOM.copy()) for person in people]
    following = tracker(max_faces=1)
    kept = 0
    for one, other in zip(people[::2], people[1::2], strict=False):
        following.reset()
        frames = [
            following.update(image) for image in [one] + [ROOM] * frames_between + [other] * 4
        ]
        assert frames[0]
        assert frames[-1]
        kept += frames[0][0].id == frames[-1][0].id
    assert kept == 0


@pytest.mark.parametrize("gain", [0.2, 3])
def test_a_change_of_light_is_no_cut_and_no_stranger(gain):
    rng = np.random.default_rng(0)
    plain = 0.33 * scene(USER) if gain > 1 else scene(USER)
    lit = plain * gain * np.linspace(0.7, 1, 640)[:, None]
    following = tracker()
    frames = [
        following.update((image + rng.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8))
        for image in [plain] * 3 + [lit] * 3 + [plain] * 3
    ]
    assert [[face.id for face in faces] for faces in frames] == [[0]] * 9
    assert following.shot == 0


def test_a_passing_hand_leaves_the_id(people):
    for person in people[:8]:
        skin = person[240:260, 270:290].mean(axis=(0, 1)).tolist()
        covered = [
            cv2.ellipse(person.copy(), (x, 260), (65, 110), 0, 0, 360, skin, -1)
            for x in range(100, 600, 25)
        ]
        frames = follow(covered, max_faces=1)
        assert frames[-1]
        assert ids_in(frames) == {0}


def test_real_cuts_are_counted_and_leave_no_frame_without_its_face(data):
    following = tracker()
    shots = []
    frames = []
    for frame in lineament.open_source(data / "clips" / "scene_cuts_stage.mp4"):
        frames.append(following.update(frame.image, frame.time))
        shots.append(following.shot)
    assert np.flatnonzero(np.diff(shots)).tolist() == [19, 81, 210]
    assert all(frames[82:211])
    assert not ids_in(frames[:211]) & ids_in(frames[211:])


def test_someone_who_leaves_the_frame_comes_back_with_their_id(data):
    frames = list(lineament.track(data / "clips" / "derived_leave_and_reenter.mp4", device="cpu"))
    assert ids_in(faces for _, faces in frames) == {0}
    assert frames[-1][1]


@pytest.mark.parametrize("max_faces", [1, 64])
@pytest.mark.parametrize("frames_away", [30, 150])
def test_the_user_takes_over_from_a_portrait_within_a_second(max_faces, frames_away):
    alone = scene(PORTRAIT)
    both = scene(PORTRAIT, USER)
    images = [alone] * 10 + [both] * 30 + [alone] * frames_away + [both] * 30
    frames = follow(images, max_faces=max_faces)
    assert main_x(frames[0]) > 500
    assert main_x(frames[39]) < 300
    assert main_x(frames[-1]) < 300
    assert max(map(len, frames)) <= max_faces


def test_a_bystander_does_not_stand_in_for_a_moment():
    both = scene(PORTRAIT, USER)
    frames = follow([both] * 3 + [scene(PORTRAIT)] * 10 + [both] * 10)
    assert all(main_x(faces) is None or main_x(faces) < 300 for faces in frames)
    assert main_x(frames[-1]) < 300


def test_faces_of_about_one_size_do_not_take_turns():
    wobble = 0.08 * np.sin(np.arange(40) / 4)
    frames = follow(scene((170, 240, 1.5 + each), (470, 240, 1.5 - each)) for each in wobble)
    assert len({main_x(faces) < 320 for faces in frames}) == 1


@pytest.mark.parametrize(
    ("rule", "is_left"), [("largest", False), ("left", True), (1, True), (7, False)]
)
def test_the_main_face_can_be_chosen_and_is_the_one_recentred(rule, is_left):
    image = scene((150, 240, 1.1, 20), (450, 240, 1.9, -20))
    following = tracker(main_face=rule)
    assert (main_x(following.update(image)) < 320) == is_left
    following.recentre()
    (main,) = (face for face in following.update(image) if face.is_main)
    assert main.pose.roll == pytest.approx(0, abs=1)


def test_a_picked_face_keeps_its_place_under_a_cap():
    frames = follow([scene(PORTRAIT)] + [scene(PORTRAIT, USER)] * 30, max_faces=1, main_face=0)
    assert distance(frames[-1][0].points, frames[0][0].points) < 1

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import pytest

import lineament
from helpers import distance, frames_of, portrait_fit, scene, tracker, wait_until
from lineament.errors import InputError
from lineament.finding.background_search import BackgroundSearch
from lineament.sources.demo import portrait

EMPTY = scene()


def follow(images, **settings):
    following = tracker(**settings)
    return [following.update(image, index / 30) for index, image in enumerate(images)]


def ids(frames):
    return [[face.id for face in faces] for faces in frames]


def test_the_demo_is_tracked_throughout_and_alike_on_every_thread():
    images = [frame.image for frame in frames_of("demo", 100)]
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(follow, [images] * 3)
    assert ids(first) == [[0]] * 100
    for other in others:
        assert all(
            np.array_equal(a[0].points, b[0].points) for a, b in zip(first, other, strict=True)
        )


def test_align_finds_small_and_rolled_faces():
    faces = lineament.align(scene((120, 140, 1.6), (330, 300, 0.56), (500, 180, 1.2, 55)))
    rolls = [face.pose.roll for face in sorted(faces, key=lambda face: face.points[30, 0])]
    assert np.allclose(np.subtract(rolls, rolls[0]), [0, 0, 55], atol=2)


@pytest.mark.parametrize(("size", "scale"), [((640, 480), 1.5), ((1920, 1080), 0.65)])
def test_a_face_is_dropped_at_once_and_comes_back_with_its_id(size, scale):
    here = scene((300, 240, scale), size=size)
    back = scene((380, 220, scale), size=size)
    found = ids(follow([here] * 5 + [scene(size=size)] * 20 + [back] * 15))
    assert found[:25] == [[0]] * 5 + [[]] * 20
    assert found[-1] == [0]


@pytest.mark.parametrize(
    ("newcomer", "frames"),
    [((480, 200, 1.1), 15), ((500, 350, 0.6), 90), ((480, 200, 1.2, 50), 90)],
)
def test_a_second_face_is_found_in_time(newcomer, frames):
    one = scene((150, 240, 1.5))
    two = scene((150, 240, 1.5), newcomer)
    assert ids(follow([one] * 20 + [two] * frames))[-1] == [0, 1]


@pytest.mark.parametrize("size", [(640, 480), (1280, 720), (1920, 1080)])
@pytest.mark.parametrize("newcomer", [(500, 350, 0.56), (500, 300, 0.8, -50)])
def test_a_small_face_is_found_within_3_s_on_a_busy_moving_background(size, newcomer):
    clutter = np.tile(portrait()[200:], (4, 5, 1))
    one, two = (scene((150, 240, 1.5), *more, size=size) for more in ([], [newcomer]))
    masks = [(heads != 120).any(axis=2).astype(np.uint8) for heads in (one, two)]
    following = tracker()
    for n in range(5 + 45):
        background = clutter[: size[1], 7 * n : 7 * n + size[0]].copy()
        image = cv2.copyTo(two if n >= 5 else one, masks[n >= 5], background)
        if len(faces := following.update(image, n / 15)) > 1:
            break
    assert [face.id for face in faces] == [0, 1]
    assert np.linalg.norm(faces[1].points.mean(axis=0) - newcomer[:2]) < 15


def test_a_face_too_dark_for_dlib_is_found():
    noise = np.random.default_rng(0).normal(0, 2.5, EMPTY.shape)
    assert (
        len(lineament.align((0.06 * scene((300, 240, 1.0)) + noise).clip(0).astype(np.uint8))) == 1
    )


def test_a_crowd_is_found_at_once():
    heads = [(60 + 110 * column, 80 + 140 * row, 0.75) for row in range(5) for column in range(11)]
    image = scene(*heads, size=(1280, 720))
    assert len(lineament.align(image)) == len(tracker().update(image)) == len(heads)


def test_align_remembers_no_face_between_calls_or_threads():
    images = [scene((150, 240, 1.5)), scene((170, 240, 1.5), (450, 200, 1.1)), EMPTY] * 3
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lineament.align, images))
    for image, faces in zip(images, found, strict=True):
        expected = tracker().update(image)
        assert [(f.id, f.points.tolist()) for f in faces] == [
            (f.id, f.points.tolist()) for f in expected
        ]


def test_search_effort_can_be_raised_between_frames():
    one = scene((150, 240, 1.5))
    two = scene((150, 240, 1.5), (480, 200, 1.1))
    for effort, found in ((1, 1), (100, 2)):
        following = tracker()
        following.update(one)
        following.search_effort = effort
        assert len(following.update(two)) == found


def test_a_running_face_keeps_its_id_behind_something():
    places = range(60, 600, 22)
    frames = follow(EMPTY if 200 < x < 400 else scene((x, 240, 0.9)) for x in places)
    assert ids(frames)[0] == ids(frames)[-1] == [0]


def test_ids_survive_a_crossing():
    frames = follow(scene((120 + x, 230, 1.2), (520 - x, 245, 1.5)) for x in range(0, 400, 6))
    (left, right), (now_left, now_right) = (
        sorted(faces, key=lambda f: f.points[30, 0]) for faces in (frames[0], frames[-1])
    )
    assert (now_left.id, now_right.id) == (right.id, left.id)
    assert all(
        distance(faces[0].points, faces[1].points) > 30 for faces in frames if len(faces) > 1
    )


def test_fast_motion_is_followed():
    swing = 320 + 230 * np.sin(np.arange(40) * 2 * np.pi / 20)
    frames = follow((scene((x, 240, 1.5)) for x in swing), max_faces=1)
    assert ids(frames) == [[0]] * 40
    assert np.ptp([faces[0].points[30, 0] for faces in frames] - swing) < 5


def test_max_faces_takes_the_largest_and_can_change():
    image = scene((150, 240, 1.1), (450, 240, 1.9))
    limited = tracker(max_faces=1)
    assert [face.points[30, 0] > 320 for face in limited.update(image)] == [True]
    limited.max_faces = 2
    assert [len(limited.update(image)) for _ in range(16)][-1] == 2


def test_the_background_search_finds_a_face():
    live = tracker()
    with closing(BackgroundSearch()) as live.background:
        assert live.update(portrait()) == []
        wait_until(lambda: live.update(portrait()))


def test_odd_frames_and_times_do_no_harm():
    face = scene((300, 240, 1.5))
    odd = tracker()
    (expected,) = odd.update(face, 5.0)
    for time in (5.0, 5.0, 4.99, 0.0, -3, 1e12, 1e12 + 1e-3, None, np.float32(2)):
        (found,) = odd.update(face, time)
        assert distance(found.points, expected.points) < 0.5
    for image in (
        0 * face,
        face | 255,
        face[:1, :1],
        face[:2],
        face[::-1, :50],
        np.zeros((3, 9000), np.uint8),
    ):
        assert odd.update(image) == []
    assert len(odd.update(face[::2, ::2])) == 1
    with pytest.raises(InputError, match="time"):
        odd.update(face, float("nan"))


@pytest.mark.parametrize(
    "setting",
    [
        {"max_faces": 0},
        {"max_faces": 1.5},
        {"smoothing": -1},
        {"smoothing": float("nan")},
        {"focal_length": 0},
        {"search_effort": 0},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        tracker(**setting)
    ((name, value),) = setting.items()
    with pytest.raises(InputError, match=name):
        setattr(tracker(), name, value)


def test_changing_a_result_does_not_change_the_tracker():
    image = scene((300, 240, 1.5))
    plain = tracker()
    meddled = tracker()
    plain.update(image)
    (face,) = meddled.update(image)
    face.points[:] = face.raw_points[:] = 0
    assert np.array_equal(plain.update(image)[0].points, meddled.update(image)[0].points)


def test_recentring_zeroes_the_pose():
    image = scene((200, 200, 1.5, 20))
    centred = tracker()
    assert centred.update(image)[0].pose.roll > 15
    centred.recentre()
    pose = centred.update(image)[0].pose
    assert np.allclose((pose.yaw, pose.pitch, pose.roll), 0, atol=0.5)


def everything(following, frames):
    return [[face.to_dict() for face in following.update(*frame)] for frame in frames]


@pytest.mark.parametrize("method", ["dfrm", "gfrm"])
def test_after_a_reset_a_tracker_is_as_a_new_one(method):
    one = scene((150, 240, 1.5, 25))
    two = scene((150, 240, 1.5, 25), (480, 200, 1.1))
    frames = [(image, index / 29.97) for index, image in enumerate([one] * 7 + [two] * 14 + [one])]
    used = tracker(method=method)
    everything(used, frames[::-1])
    used.recentre()
    used.reset()
    assert everything(used, frames) == everything(tracker(method=method), frames)


def test_a_face_that_arrives_beyond_the_cap_is_noticed_while_it_stays():
    one = scene((150, 240, 1.5))
    two = scene((150, 240, 1.5), (480, 200, 1.1))
    limited = tracker(max_faces=1)
    limited.watch_cap = True
    capped = []
    for index, image in enumerate([one] * 10 + [two] * 50 + [one] * 40):
        assert len(limited.update(image, index / 10)) == 1
        capped.append(limited.capped)
    assert not any(capped[:10])
    assert all(capped[22:60])
    assert not capped[-1]


def test_a_crowd_beyond_the_limit_is_reported(caplog):
    heads = [(60 + 110 * column, 80 + 140 * row, 0.75) for row in range(6) for column in range(11)]
    assert len(lineament.align(scene(*heads, size=(1280, 860)))) == 64
    assert "limit of 64" in caplog.text


def test_smoothing_steadies_a_resting_face():
    rng = np.random.default_rng(0)
    image = scene((300, 240, 2.2))
    frames = follow(
        (image + rng.normal(0, 4, image.shape)).clip(0, 255).astype(np.uint8) for _ in range(25)
    )
    raw, smooth = (
        np.array([getattr(faces[0], name) for faces in frames[8:]])
        for name in ("raw_points", "points")
    )
    assert distance(smooth[1:], smooth[:-1]) < distance(raw[1:], raw[:-1]) / 2


def test_covered_landmarks_lose_confidence():
    image = portrait()
    image[132:165, 195:255] = 90
    (face,) = lineament.align(image)
    assert face.point_confidence[48:].mean() < 0.5 * portrait_fit().point_confidence[48:].mean()
    assert face.point_confidence[36:48].mean() > 0.8 * portrait_fit().point_confidence[36:48].mean()


def clip_ids(path):
    following = tracker()
    return ids(following.update(frame.image, frame.time) for frame in lineament.open_source(path))


@pytest.mark.parametrize(
    "name",
    [
        "webcam_head_turns.avi",
        "hands_over_face.mp4",
        "fast_motion_glasses.mp4",
        "webcam_low_light_changing.wmv",
    ],
)
def test_real_clips_hold_one_face(data, name):
    found = clip_ids(data / "clips" / name)
    assert found.count([0]) >= 0.99 * len(found)


def test_real_clips_without_a_face(data):
    assert not any(clip_ids(data / "clips" / "no_face_bottles.mp4"))
    cut = clip_ids(data / "clips" / "cut_face_to_noface.mov")
    assert cut == [[0]] * 72 + [[]] * (len(cut) - 72)


def test_three_people_keep_three_ids(data):
    found = clip_ids(data / "clips" / "webcam_three_faces.avi")
    assert {number for frame in found for number in frame} == {0, 1, 2}

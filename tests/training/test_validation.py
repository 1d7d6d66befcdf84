from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineament.training.data.datasets import read_dataset
from lineament.training.data.faces import LabelledFace
from lineament.training.data.validation import split_datasets

NAMINGS = {
    "a phone's": lambda n: f"20260101_{100007 + n}.jpg",
    "a camera's": lambda n: f"IMG_{n:04}.jpg",
    "numbers": lambda n: f"{n}.jpg",
    "one day's, counted": lambda n: f"20260101_{n}.jpg",
    "frames of three videos": lambda n: f"{n % 3}_{n // 3}.png",
    "frames in folders": lambda n: f"take{n % 7}/{n // 7:03}.png",
    "one name in many folders": lambda n: f"person{n}/face.jpg",
}


def faces_named(names, folder="photos"):
    return [LabelledFace(image=Path(folder, name), points=None) for name in names]


def names_of(faces):
    return {face.image.name for face in faces}


@pytest.mark.parametrize("naming", NAMINGS)
@given(count=st.integers(17, 600))
def test_about_the_share_is_held_out_whatever_the_names(naming, count):
    faces = faces_named(map(NAMINGS[naming], range(count)))
    (split,) = split_datasets([faces], 0.06)
    assert len(split.validation) == pytest.approx(0.06 * count, rel=1 / 3, abs=0.5)
    assert split.validation
    assert sorted(split.training + split.validation, key=faces.index) == faces


@pytest.mark.parametrize("naming", ["{photo}_{face}.jpg", "party{photo}.jpg"])
@given(photos=st.integers(20, 200), first=st.integers(0, 10**9))
def test_the_faces_of_one_photograph_stay_on_one_side(naming, photos, first):
    photo_of = {}
    for photo in range(first, first + photos):
        names = [naming.format(photo=photo, face=face) for face in range(1 + photo % 3)]
        photo_of |= dict.fromkeys(faces_named(names), photo)
    (split,) = split_datasets([list(photo_of)], 0.06)
    held_out = {photo_of[face] for face in split.validation}
    assert held_out
    assert not held_out & {photo_of[face] for face in split.training}


@pytest.mark.parametrize(
    ("names", "share"),
    [(["crowd.jpg"] * 40, 0.5), ([f"{n}.jpg" for n in range(16)], 0.06), (["a", "b"] * 50, 0)],
)
def test_nothing_is_held_out_where_nothing_can_be_spared(names, share):
    assert not split_datasets([faces_named(names)], share)[0].validation


@pytest.mark.parametrize("naming", NAMINGS)
def test_moving_a_dataset_keeps_its_split(naming):
    names = [NAMINGS[naming](n) for n in range(100)]
    held_out = []
    for folder in ("here", "/some/other/place"):
        faces = faces_named(names, folder)
        (split,) = split_datasets([faces], 0.06)
        held_out.append([faces.index(face) for face in split.validation])
    assert held_out[0] == held_out[1]


def test_300w_keeps_its_split_and_its_synthetic_turns_follow_it(data):
    real, turned = split_datasets(
        [read_dataset(data / "300w" / "train"), read_dataset(data / "300w-lp")], 0.06
    )
    assert len(real.validation) == 161
    held_out = {name.split("_")[0] for name in names_of(real.validation)}
    assert {name.split("_")[1] for name in names_of(turned.validation)} <= held_out
    assert not {name.split("_")[1] for name in names_of(turned.training)} & held_out
    assert turned.validation

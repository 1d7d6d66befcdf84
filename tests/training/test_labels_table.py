from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import model
from lineament.errors import InputError
from lineament.evaluation.accuracy import Conditions, evaluate
from lineament.training.data.completion import complete_shapes
from lineament.training.data.datasets import read_dataset
from lineament.training.data.faces import COVERED, TURNED_AWAY, VISIBLE
from lineament.training.recipe import Recipe
from lineament.training.train import train
from tiny_models import STAGES, TINY, UNSEEN, unseen_errors

POINTS = np.arange(136).reshape(68, 2) + 0.5
VISIBILITY = "01" + "2" * 66
COLUMNS = [f"{axis}_{point}" for axis in "xy" for point in range(68)]
CELLS = [
    "" if column in ("x_0", "y_0") else str(value)
    for column, value in zip(COLUMNS, POINTS.T.ravel(), strict=True)
]
HEADER = ",".join(["file", "ry", "visibility", *COLUMNS])
ROW = ",".join(["in/a b.jpg", "-61.25", VISIBILITY, *CELLS])
TABLE = f"{HEADER}\n{ROW}\n"
# What a profile to the image's left hides: that side's jaw, brow, nostril, eye and lips.
FAR_SIDE = [*range(8), *range(17, 22), 31, 32, *range(36, 42), 48, 49, 50, 58, 59, 60, 61, 67]


def read(folder, text):
    (folder / "labels.csv").write_bytes(text.encode())
    return read_dataset(folder)


def without(face, points):
    hidden = np.isin(np.arange(68), points)
    return replace(
        face,
        points=np.where(hidden[:, None], np.nan, face.points),
        visibility=np.where(hidden, TURNED_AWAY, VISIBLE),
    )


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n") + "," * 138 + "\r\n",
        TABLE.replace("\n", "\r"),
        TABLE.replace(",", ";"),
        TABLE.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
        TABLE.replace(",,", ",NaN,"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " , "),
        TABLE.replace(HEADER, HEADER.upper()),
        TABLE.replace("in/a b.jpg", '"in\\a b.jpg"'),
        TABLE.replace(VISIBILITY, " ".join(VISIBILITY)),
        f'note,X_1,{HEADER},\n"two\nlines, here",9,{ROW},\n',
        TABLE.replace(f"{VISIBILITY},,", f"{VISIBILITY},7,").replace(",,", ",7,"),
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (face,) = read(tmp_path, text)
    assert face.image == tmp_path / "in" / "a b.jpg"
    assert face.yaw == -61.25
    assert face.visibility.tolist() == [TURNED_AWAY, COVERED, *[VISIBLE] * 66]
    assert np.isnan(face.points[0]).all()
    assert np.array_equal(face.points[1:], POINTS[1:])


def test_only_the_file_and_the_points_are_needed(tmp_path):
    (tmp_path / "mine.csv").write_text(f"file,{','.join(COLUMNS)}\na.jpg,{','.join(CELLS)}")
    (face,) = read_dataset(tmp_path / "mine.csv")
    assert face.yaw is None
    assert face.visibility.tolist() == [TURNED_AWAY, *[VISIBLE] * 67]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("file,", "My faces\nfile,", "first line"),
        ("y_67", "y_68", "first line"),
        ("ry,", "x_3,", "once each"),
        (VISIBILITY, "1.22222E+66", "Line 2.*make that column text"),
        (VISIBILITY, VISIBILITY[1:], "Line 2.*68 digits"),
        (",2.5,", ",n/a,", "Line 2.*'n/a' for x_1"),
        (",2.5,", ",inf,", "Line 2.*'inf' for x_1"),
        (",2.5,", ',"2,5",', "Line 2.*'2,5' for x_1"),
        (",2.5,", ",2,5,", "Line 2.*more cells"),
        (",2.5,", ",,", "Line 2.*only one of x_1 and y_1"),
        ("in/a b.jpg", "", "Line 2.*no file"),
        (",".join(CELLS), ",".join(["0.5"] * 136), "Line 2.*in pixels"),
    ],
)
def test_bad_labels_name_the_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, TABLE.replace(old, new, 1))


def test_a_row_with_no_points_is_skipped_and_named(tmp_path, caplog):
    assert len(read(tmp_path, TABLE + "b.jpg,10\n")) == 1
    assert "Line 3" in caplog.text


@given(st.integers(0, len(TABLE)), st.integers(0, 30), st.binary(max_size=12))
def test_any_damage_is_read_or_refused_cleanly(tmp_path_factory, at, cut, junk):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_bytes(TABLE.encode()[:at] + junk + TABLE.encode()[at + cut :])
    try:
        faces = read_dataset(path)
    except InputError as error:
        assert "fuzzed" in str(error)
    else:
        assert all(np.isfinite(face.points[face.labelled]).all() for face in faces)


def test_the_far_side_of_an_unseen_profile_is_placed_well(data):
    faces = read_dataset(data / "300w-lp")
    profiles = [face for face in faces[2000:] if face.yaw > 50]
    placed = complete_shapes([without(face, FAR_SIDE) for face in profiles], faces[:1900])
    errors = []
    for truth, face in zip(profiles, placed, strict=True):
        assert np.array_equal(face.points[face.labelled], truth.points[face.labelled])
        distances = np.linalg.norm(face.points - truth.points, axis=1)[FAR_SIDE]
        errors.append(distances.mean() / np.ptp(truth.points, axis=0).max())
    assert np.mean(errors) < 0.025


def test_missing_points_need_some_whole_faces(tmp_path):
    faces = read(tmp_path, TABLE)
    with pytest.raises(InputError, match="all 68 points"):
        complete_shapes(faces, faces)


def test_faces_with_missing_points_train_a_model(tiny_dataset):
    faces = read_dataset(tiny_dataset)[UNSEEN:]
    datasets = [faces[:5], [without(face, FAR_SIDE) for face in faces[5:]]]
    recipe = TINY | {"stages": STAGES, "augmentation": {"head_turn": 0.3}}
    fitted = train(datasets, Recipe.model_validate(recipe), None)
    assert unseen_errors(tiny_dataset, fitted, ["dfrm"])[0] < 8


def test_only_labelled_points_are_scored(tiny_dataset):
    face = replace(read_dataset(tiny_dataset)[0], box=(60, 55, 160, 155))
    points = face.points.copy()
    points[[0, 8]] += 40
    guessed = replace(without(face, [0, 8]), points=points)
    outcome = evaluate([face, guessed], model("default"), ["dfrm"], "cpu", Conditions())["dfrm"]
    assert outcome.errors[1] == pytest.approx(outcome.errors[0], rel=0.1)

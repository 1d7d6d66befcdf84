import shutil
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest

from doors import command, names_in
from fake_sources import make_video
from helpers import scene
from lineament.training.data.datasets import read_dataset

ONE = scene((320, 120, 1.3))
TWO = scene((150, 330, 1.8), (450, 330, 1.2))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def label(*arguments):
    return command("track", *arguments, "--device", "cpu")


def read_back(dataset):
    """Each picture's name, with which of the scenes each of its labels lies on."""
    found = {}
    for face in read_dataset(Path(dataset)):
        assert face.image.exists()
        found.setdefault(face.image.name, []).append("one" if face.points[30, 1] < 240 else "two")
    return found


@pytest.mark.parametrize("neighbour", ["party_2.jpg", "party.png", "party.2.jpg", "PARTY.bmp"])
@pytest.mark.parametrize("folder", ["in", "labels"])
@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_a_label_never_lands_on_another_picture(neighbour, folder, flags):
    cv2.imwrite("in/party.jpg", TWO)
    cv2.imwrite(f"in/{neighbour}", ONE)
    for picture in (neighbour, "party.jpg"):
        assert label(f"in/{picture}", "--pts", folder, *flags)[0] == 0
    assert read_back(folder) == {neighbour: ["one"], "party.jpg": ["two", "two"]}


def test_a_picture_of_the_same_name_from_elsewhere_is_refused():
    cv2.imwrite("in/photo.jpg", ONE)
    cv2.imwrite("photo.jpg", TWO)
    for folder in ("in", "labels"):
        label("in/photo.jpg", "--pts", folder)
        status, said = label("photo.jpg", "--pts", folder, "--overwrite")
        assert status == 1
        assert "another picture" in said
        assert read_back(folder) == {"photo.jpg": ["one"]}


@pytest.mark.parametrize("folder", ["in", "labels"])
def test_what_has_labels_is_kept_and_the_rest_is_done(folder):
    arguments = "in", "--pts", folder, "--xml", "set.xml"
    cv2.imwrite("in/a & b.png", TWO)
    cv2.imwrite("in/empty.png", scene())
    assert label(*arguments)[0] == 0
    first = Path(folder, "a & b.pts")
    corrected = first.read_text() + "\n\n"
    first.write_text(corrected)
    Path("set.xml").write_text(Path("set.xml").read_text().replace("<box ", "<box pose='1' ", 1))

    status, said = label(*arguments)
    assert status == 0
    assert "Saved" not in said
    cv2.imwrite("in/0 new.png", ONE)
    assert label(*arguments)[0] == 0
    assert first.read_text() == corrected
    assert 'pose="1"' in Path("set.xml").read_text()
    for dataset in (folder, "set.xml"):
        assert read_back(dataset) == {"0 new.png": ["one"], "a & b.png": ["two", "two"]}


def test_overwriting_drops_the_labels_of_faces_that_are_gone():
    cv2.imwrite("in/a.png", TWO)
    label("in", "--pts", "in", "--xml", "set.xml")
    cv2.imwrite("in/a.png", ONE)
    label("in", "--pts", "in", "--xml", "set.xml", "--overwrite")
    assert read_back("in") == read_back("set.xml") == {"a.png": ["one"]}


def test_someone_elses_xml_is_left_alone():
    cv2.imwrite("in/a.png", ONE)
    Path("set.xml").write_text("<dataset><images/></dataset>")
    assert label("in", "--xml", "set.xml")[0] == 1
    assert Path("set.xml").read_text() == "<dataset><images/></dataset>"


def test_what_moves_among_photographs_is_named_and_changes_nothing():
    cv2.imwrite("in/a.png", ONE)
    frames = [PIL.Image.fromarray(image) for image in (ONE, TWO)]
    frames[0].save("in/moving.gif", save_all=True, append_images=frames[1:])
    assert "Skipped in/moving.gif" in label("in", "--csv", "one.csv")[1]
    make_video(Path("in/clip.mp4"), np.arange(3) / 30)
    status, said = label("in", "--pts", "in", "--xml", "set.xml")
    assert status == 0
    assert "Skipped in/clip.mp4" in said
    assert names_in("in") == ["a.png", "a.pts", "clip.mp4", "moving.gif"]


def test_labels_still_read_after_joining_their_pictures():
    cv2.imwrite("in/a.png", TWO)
    label("in", "--pts", "labels")
    shutil.move("in/a.png", "labels")
    assert read_back("labels") == {"a.png": ["two", "two"]}

from dataclasses import replace

import cv2
import numpy as np
import pytest

import lineament
from helpers import aligner, distance, model, scene
from lineament.errors import InputError
from lineament.shapes.scheme import LEFT_EYE, MIRRORED, OUTER_LIPS, RIGHT_EYE
from lineament.training.data import pictures as pictures_module
from lineament.training.data.augmentation import Augmenter
from lineament.training.data.backgrounds import Backgrounds
from lineament.training.data.datasets import read_dataset
from lineament.training.data.faces import COVERED, TURNED_AWAY
from lineament.training.data.pictures import PictureFiles
from lineament.training.data.training_set import TrainingSet
from lineament.training.progress import silent
from lineament.training.recipe import Augmentation, Mix

EYES = [*LEFT_EYE, *RIGHT_EYE]


def augmenter_of(faces, **shares):
    default = model("default")
    pictures = PictureFiles(faces, default.face_space)
    return Augmenter(pictures, default.face_space, default.shape_model, Augmentation(**shares))


@pytest.mark.parametrize("change", Augmentation.model_fields)
def test_augmented_labels_stay_on_the_face(tiny_dataset, change):
    augmenter = augmenter_of(read_dataset(tiny_dataset)[:4], **{change: 1})
    rng = np.random.default_rng(1)
    for index, original in enumerate(augmenter.pictures):
        picture = augmenter.draw(index, rng)
        assert not np.array_equal(picture.image, original.image)
        assert not np.array_equal(picture.image, original.mirrored().image)
        found = aligner().fit(picture.image, points=picture.points).points
        judged = picture.visible > 0 if change == "mask" else slice(None)
        width = model("default").face_space.width(picture.points)
        assert distance(found[judged], picture.points[judged]) < 0.03 * width


@pytest.mark.parametrize(
    ("change", "covered", "showing"), [("mask", OUTER_LIPS, EYES), ("sunglasses", EYES, OUTER_LIPS)]
)
def test_what_is_worn_hides_its_landmarks(tiny_dataset, change, covered, showing):
    augmenter = augmenter_of(read_dataset(tiny_dataset), **{change: 1})
    rng = np.random.default_rng(0)
    for index in range(len(augmenter.pictures)):
        visible = augmenter.draw(index, rng).visible
        assert not visible[covered].any()
        assert visible[showing].all()


@pytest.mark.parametrize("hidden", [COVERED, TURNED_AWAY])
def test_no_augmentation_uncovers_a_hidden_landmark(tiny_dataset, hidden):
    face = read_dataset(tiny_dataset)[0]
    face.visibility[[3, MIRRORED[3], 27]] = hidden
    augmenter = augmenter_of([face], **dict.fromkeys(Augmentation.model_fields, 0.5))
    rng = np.random.default_rng(0)
    for _ in range(20):
        picture = augmenter.draw(0, rng)
        assert not picture.visible[face.visibility == hidden].any()
        assert np.array_equal(picture.labelled, face.labelled)


def test_pictures_are_read_as_needed_and_few_are_kept(tiny_dataset, monkeypatch):
    reads = []
    read_grey = pictures_module.read_grey
    monkeypatch.setattr(
        pictures_module, "read_grey", lambda path: reads.append(path) or read_grey(path)
    )
    monkeypatch.setattr(pictures_module, "_CACHE_BYTES", 300_000)  # two pictures
    faces = read_dataset(tiny_dataset)
    pictures = PictureFiles(faces, model("default").face_space)
    for index in (0, 1, 0, 2, 3, 0):
        assert pictures[index].image.ndim == 2
    assert reads == [faces[index].image for index in (0, 1, 2, 3, 0)]


def test_labels_outside_their_image_are_refused(tiny_dataset):
    face = read_dataset(tiny_dataset)[0]
    pictures = PictureFiles([replace(face, points=face.points + 900)], model("default").face_space)
    with pytest.raises(InputError, match="lie outside it"):
        pictures[0]


def test_a_mix_repeats_datasets_and_profiles(tiny_dataset):
    frontal, turned, third, fourth = read_dataset(tiny_dataset)[:4]
    turned = replace(turned, yaw=-60.0)
    training_set = TrainingSet([[frontal, turned], [third], [fourth]], Backgrounds())
    faces = training_set.faces(Mix(repeats=(2, 1), profiles=3))
    assert [faces.count(face) for face in (frontal, turned, third, fourth)] == [2, 6, 1, 1]


def test_lookalikes_are_where_the_scout_sees_a_face(tmp_path):
    image = scene((300, 200, 1), size=(480, 360))
    cv2.imwrite(str(tmp_path / "statue.png"), image)
    default = model("default")
    best, *_ = Backgrounds([tmp_path]).lookalikes(default.scout, default.face_space, silent)
    (face,) = lineament.align(best.image, model=default, device="cpu")
    assert distance(face.points, best.points) < 0.1 * default.face_space.width(best.points)
    assert not best.visible.any()
    assert not best.labelled.any()


def test_a_folder_of_backgrounds_must_have_images(tmp_path):
    with pytest.raises(InputError, match="no images"):
        Backgrounds([tmp_path / "missing"])

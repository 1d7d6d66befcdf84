import cv2
import numpy as np
import pytest

import lineament
import lineament_models
from doors import command
from helpers import portrait_fit
from lineament.shapes.blendshapes import SHAPES
from lineament.shapes.scheme import INNER_LIPS, LEFT_EYE, RIGHT_EYE
from lineament.sources.demo import portrait

pytestmark = pytest.mark.torch

TABLES = """
[expressions]
pictures = 300
pasted_eyes = 0.1
"""
NETWORK = """
[expressions.{part}]
batch = 32
phases = [{{ samples = 5000, learning_rate = 0.02 }}]
[expressions.{part}.architecture]
crop = 16
face_width = 16
layers = [
    {{ channels = 16, kernel = 4, stride = 2 }},
    {{ channels = 16, kernel = 3 }},
    {{ channels = {channels}, relu = false }},
]
"""


def painted(glance, gaping):
    """The portrait with both pupils moved sideways and perhaps a black mouth, and those pupils."""
    image = portrait().copy()
    points = portrait_fit().points
    pupils = np.array(
        [points[eye].mean(axis=0).round() + (glance, 0) for eye in (LEFT_EYE, RIGHT_EYE)]
    )
    for x, y in pupils.astype(int).tolist():
        cv2.ellipse(image, (x - glance, y), (8, 4), 0, 0, 360, (230, 230, 230), -1)
        cv2.circle(image, (x, y), 3, (0, 0, 0), -1)
    if gaping:
        cv2.circle(image, points[INNER_LIPS].mean(axis=0).astype(int).tolist(), 10, (0, 0, 0), -1)
    return image[:260, :350], pupils


@pytest.fixture
def folder(tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="needs the `train` extra")
    monkeypatch.chdir(tmp_path)
    cases = [(glance, gaping) for glance in range(-4, 5) for gaping in (False, True)] * 2
    files = [f"taught{number}.png" for number in range(len(cases))]
    images, pupils = zip(*(painted(*case) for case in cases), strict=True)
    for file, image in zip(files, images, strict=True):
        cv2.imwrite(file, image)
    shapes = {name: np.zeros(len(cases)) for name in SHAPES}
    shapes["jawOpen"] = [float(gaping) for _, gaping in cases]
    points = [portrait_fit().points] * len(cases)
    gaps = np.full((len(cases), 2), 7.0)
    np.savez("labels.npz", files=files, points=points, pupils=pupils, lid_gaps=gaps, **shapes)
    for state in ("open", "closed"):
        (tmp_path / "eyes" / state).mkdir(parents=True)
        cv2.imwrite(f"eyes/{state}/1.png", np.full((24, 24), 100, np.uint8))
    networks = NETWORK.format(part="eye", channels=14) + NETWORK.format(part="mouth", channels=27)
    recipe = lineament_models.recipe_path("hog").read_text() + TABLES + networks
    (tmp_path / "recipe.toml").write_text(recipe)
    return tmp_path


def train(dataset, options):
    return command("train", dataset, "--out", "new.npz", *options.split())


def test_a_model_gains_what_its_teacher_knows(folder, tiny_dataset):
    options = "--recipe recipe.toml --add-to hog --model-labels labels.npz --eye-patches eyes"
    status, said = train(tiny_dataset, options)
    assert status == 0, said
    for glance, gaping in ((-3, True), (3, False)):
        image, pupils = painted(glance, gaping)
        (face,) = lineament.align(image, model="new.npz", device="cpu")
        assert np.abs(face.pupils - pupils).max() < 1.5
        assert round(face.blendshapes["jawOpen"]) == gaping


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--add-to hog", "need --model-labels"),
        ("--model-labels labels.npz", "[expressions]"),
        ("--recipe recipe.toml --model-labels recipe.toml", "as model labels"),
        ("--recipe recipe.toml --model-labels eyes/labels.npz", "which is not there"),
        ("--recipe recipe.toml --model-labels labels.npz --eye-patches eyes/open", "no subfolder"),
    ],
)
def test_bad_teaching_is_refused_before_training(folder, tiny_dataset, options, message):
    (folder / "eyes/labels.npz").write_bytes((folder / "labels.npz").read_bytes())
    status, said = train(tiny_dataset, options)
    assert status != 0
    assert message in " ".join(said.split())
    assert not list(folder.glob("new.npz*"))

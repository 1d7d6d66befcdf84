from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC, LinearSVR

import lineament
import lineament_models
from helpers import distance, model, scene
from lineament.errors import InputError
from lineament.evaluation.accuracy import Conditions, evaluate
from lineament.fitters.methods import METHODS
from lineament.model.files import save_model, scout_of
from lineament.training.cascade import solvers
from lineament.training.cascade import stages as cascade
from lineament.training.cascade.shape_models import learn_face_space, learn_shape_model
from lineament.training.data.augmentation import Augmenter
from lineament.training.data.datasets import LabelledFace, read_dataset
from lineament.training.data.pictures import is_held_out, load_pictures
from lineament.training.recipe import Augmentation, Recipe, read_recipe
from lineament.training.train import train

TINY = {"pictures": 120, "starts_per_picture": 4, "shape_modes": 3}
STAGES = [
    {"face_width": 24, "modes": 8, "components": 4, "repeat": 2},
    {"face_width": 48, "modes": 10, "components": 4},
]
FUSION = {"prior": 0.1, "anchor": 10, "blend": 0.5, "iterations": 2}
EVERYTHING = TINY | {
    "stages": STAGES,
    "track_from": 1,
    "gfrm": {
        "face_width": 48,
        "patch": 3,
        "support": 3,
        "modes": 8,
        "components": 4,
        "alternating": FUSION,
        "project_out": FUSION,
    },
    "sdm": {"pictures": 120, "stages": [STAGES[0] | {"filters": "patches", "patch": 3}]},
    "pct": {
        "faces": 30,
        "modes": 3,
        "rankers": 15,
        "candidates": 6,
        "methods": {
            name: {"noise": 1, "rigid_noise": 0.02, "prior": 0.1} for name in list(METHODS)[-3:]
        },
        "start": {"pictures": 120, "stages": STAGES[:1]},
    },
}
PAPER_LIKE = TINY | {
    "stages": [STAGES[0] | {"face_width": 32, "repeat": 3}],
    "update": "3d",
    "view_edges_degrees": [-15, 15],
    "svr_margin": 0.1,
    "keep_best": True,
    "starts": {
        "ranges": {"share": 0.5, "shift": 0.15, "scale": 0.1, "degrees": 10, "deviations": 1.5}
    },
}
NETWORK = TINY | {
    "stages": [{"filters": "network", "modes": 10, "components": 2, "repeat": 2}],
    "network": {
        "phases": [{"samples": 1200, "learning_rate": 0.02}] * 2,
        "batch": 16,
        "architecture": {
            "crop": 48,
            "face_width": 32,
            "layers": [
                {"channels": 16, "kernel": 8, "stride": 4},
                {"channels": 16, "kernel": 3, "stride": 2},
                {"channels": 16, "kernel": 3, "add": 2},
                {"channels": 16, "source": 1, "add": 3},
                {"channels": 16, "kernel": 3, "depthwise": True},
                {"channels": 68, "relu": False},
            ],
        },
    },
}


def trained(folder, recipe, checkpoint=None, **options):
    return train(read_dataset(folder)[4:], Recipe.model_validate(recipe), checkpoint, **options)


def unseen_errors(folder, fitted, methods):
    """From boxes that are a tenth of the face off, where the mean shape's error is about 20."""
    faces = [
        LabelledFace(
            f.image, f.points, tuple(np.tile(f.points.mean(axis=0), 2) + (-40, -47, 56, 49))
        )
        for f in read_dataset(folder)[:4]
    ]
    return [
        outcome.summary()["mean"]
        for outcome in evaluate(faces, fitted, methods, "cpu", Conditions()).values()
    ]


def test_a_tiny_model_learns_every_method(tiny_dataset):
    assert max(unseen_errors(tiny_dataset, trained(tiny_dataset, EVERYTHING), METHODS)) < 8


def test_training_is_seeded_and_the_papers_form_learns(tiny_dataset, tmp_path):
    for name in "ab":
        fitted = trained(tiny_dataset, PAPER_LIKE)
        save_model(fitted, tmp_path / name)
    with np.load(tmp_path / "a") as one, np.load(tmp_path / "b") as other:
        assert all(np.array_equal(one[name], other[name]) for name in one)
    assert unseen_errors(tiny_dataset, fitted, ["dfrm"])[0] < 8


def test_converged_samples_are_replaced_until_none_is_left(tiny_dataset, monkeypatch):
    replaced, original = [], cascade.CascadeTrainer._replacements

    def spy(self, pictures):
        samples = original(self, pictures)
        replaced.append(len(pictures))
        assert set(samples.pictures) <= set(pictures)
        assert not self._converged(samples).any()
        return samples

    monkeypatch.setattr(cascade.CascadeTrainer, "_replacements", spy)
    fitted = trained(
        tiny_dataset, TINY | {"converged": 0.03, "stages": [STAGES[0] | {"repeat": 20}]}
    )
    assert replaced[0] > 0
    assert len(fitted.stages) < 20


@pytest.mark.torch
def test_learned_filters_train_resume_and_fit(tiny_dataset, tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="needs the `train` extra")
    from lineament.training.networks import network

    monkeypatch.setattr(network, "_CHECKPOINT_STEPS", 50)
    checkpoint, runs = tmp_path / "model.checkpoint", []

    def interrupted_once(items, title):
        if title == "Learned filters":
            runs.append(items)
            if len(runs) == 1:
                yield from items[:60]
                raise KeyboardInterrupt
        yield from items

    with pytest.raises(KeyboardInterrupt):
        trained(tiny_dataset, NETWORK, checkpoint, progress=interrupted_once)
    fitted = trained(tiny_dataset, NETWORK, checkpoint, progress=interrupted_once)
    assert runs == [range(150), range(50, 150)]
    assert unseen_errors(tiny_dataset, fitted, ["dfrm"])[0] < 8
    with pytest.raises(InputError, match="another recipe"):
        trained(tiny_dataset, NETWORK | {"seed": 1}, checkpoint)


@pytest.mark.torch
def test_a_model_with_a_scout_of_its_own_finds_faces_with_it(tiny_dataset, tmp_path):
    pytest.importorskip("torch", reason="needs the `train` extra")
    layers = [
        {"channels": 16, "kernel": 4, "stride": 2},
        *[{"channels": 16, "kernel": 3, "stride": 2}] * 2,
    ]
    layers += [{"channels": 16, "kernel": 3}, {"channels": 5, "relu": False}]
    scout = {
        "phases": [{"samples": 8000, "learning_rate": 0.02}],
        "batch": 32,
        "architecture": {"crop": 48, "face_width": 16, "layers": layers},
    }
    fitted = trained(
        tiny_dataset, TINY | {"stages": STAGES, "scout": scout}, tmp_path / "checkpoint"
    )
    save_model(replace(model("hog"), scout=fitted.scout), tmp_path / "mine.npz")
    finder = lineament.Tracker(model=tmp_path / "mine.npz", device="cpu")
    assert np.array_equal(scout_of(finder.aligner.model).weights[0], fitted.scout.weights[0])
    (face,) = finder.update(scene((400, 200, 1.5)))
    assert np.linalg.norm(face.points.mean(axis=0) - (400, 200)) < 15


def test_structure_from_motion_recovers_turns_from_2d_labels():
    truth, rng = model("paper").shape_model, np.random.default_rng(0)
    params = rng.standard_normal((300, 16)) * [0, 0.15, 0.3, 0.1, 9, 9, *[0.5] * 10] + [
        100,
        *[0] * 15,
    ]
    shapes = truth.project(params).astype(np.float32)
    learned = learn_shape_model(shapes, learn_face_space(shapes), 10)
    assert np.corrcoef(learned.mean[:, 2], truth.mean[:, 2])[0, 1] > 0.97
    assert np.corrcoef(learned.fit(shapes)[:, 2], params[:, 2])[0, 1] > 0.99


@pytest.mark.parametrize("change", Augmentation.model_fields)
def test_augmented_labels_stay_on_the_face(tiny_dataset, change):
    default, rng = model("default"), np.random.default_rng(1)
    pictures = load_pictures(read_dataset(tiny_dataset)[:4], default.face_space)
    augmenter = Augmenter(
        pictures, default.face_space, default.shape_model, Augmentation(**{change: 1})
    )
    judge = lineament.Aligner(model=default, device="cpu")
    for index, original in enumerate(pictures):
        picture = augmenter.draw(index, rng)
        assert not any(
            np.array_equal(picture.image, same.image) for same in (original, original.mirrored())
        )
        found = judge.fit(picture.image, points=picture.points).points
        assert distance(found, picture.points) < 0.03 * default.face_space.width(picture.points)


def test_the_faces_of_one_photograph_stay_on_one_side(tmp_path):
    sides = [
        [is_held_out(LabelledFace(tmp_path / f"{n}_{k}.jpg", None, None), 0.3) for k in (1, 2)]
        for n in range(300)
    ]
    assert all(one == other for one, other in sides)
    assert 0.2 < np.mean(sides) < 0.4


def test_solvers_agree_with_scikit_learn():
    rng, ridge = np.random.default_rng(0), 0.01
    inputs = rng.standard_normal((600, 5))
    targets = inputs @ rng.standard_normal(5) + rng.standard_normal(600) + 0.5
    common = {"C": 1 / (2 * ridge * 600), "tol": 1e-9, "intercept_scaling": 1000, "dual": False}
    pairs = [
        (
            solvers.linear_svm(inputs, np.sign(targets), ridge),
            LinearSVC(**common).fit(inputs, targets > 0),
        ),
        (
            solvers.linear_svr(inputs, targets, ridge, 0.5),
            LinearSVR(epsilon=0.5, loss="squared_epsilon_insensitive", **common).fit(
                inputs, targets
            ),
        ),
        (
            solvers.logistic_regression(inputs, 1.0 * (targets > 0), ridge),
            LogisticRegression(C=common["C"], class_weight="balanced", tol=1e-9).fit(
                inputs, targets > 0
            ),
        ),
    ]
    for ours, theirs in pairs:
        assert np.allclose(np.append(*ours), np.append(theirs.coef_, theirs.intercept_), atol=2e-3)


@pytest.mark.parametrize("name", lineament_models.NAMES)
def test_shipped_weights_come_from_the_shipped_recipes(name):
    assert Recipe.model_validate_json(model(name).recipe) == read_recipe(name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pictures =", "pictrues =", "pictures"),
        ("face_width = 20", "face_width = 9999", "face_width"),
        ("track_from = ", "track_from = 9", "track_from"),
        ("[starts]", "[starts", "line"),
    ],
)
def test_a_bad_recipe_names_its_fault(tmp_path, old, new, message):
    (tmp_path / "r.toml").write_text(
        lineament_models.recipe_path("hog").read_text().replace(old, new)
    )
    with pytest.raises(InputError, match=message):
        read_recipe(tmp_path / "r.toml")


@given(st.integers(0, 3000), st.integers(0, 6), st.text('0123456789-.e=[]{}"\n,nan', max_size=5))
def test_any_damaged_recipe_is_read_or_refused_cleanly(tmp_path_factory, at, cut, junk):
    text, path = (
        lineament_models.recipe_path("default").read_text(),
        tmp_path_factory.getbasetemp() / "r.toml",
    )
    path.write_text(text[:at] + junk + text[at + cut :])
    try:
        assert read_recipe(path).stages
    except InputError as error:
        assert "r.toml" in str(error)

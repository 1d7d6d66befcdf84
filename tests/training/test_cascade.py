from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC, LinearSVR

from helpers import model
from lineament.backends.layout import SCALE, YAW
from lineament.fitters.methods import METHODS
from lineament.model.files import save_model
from lineament.shapes.scheme import eye_span
from lineament.training.cascade import solvers
from lineament.training.cascade.errors import face_size
from lineament.training.cascade.shape_models import learn_face_space, learn_shape_model
from lineament.training.cascade.stages import CascadeTrainer
from lineament.training.data.datasets import read_dataset
from lineament.training.recipe import Recipe
from lineament.training.train import train
from tiny_models import STAGES, TINY, UNSEEN, trained, unseen_errors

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
    replaced = []
    original = CascadeTrainer._replacements

    def spy(self, pictures):
        samples = original(self, pictures)
        replaced.append(len(pictures))
        assert set(samples.pictures) <= set(pictures)
        assert not self._converged(samples).any()
        return samples

    monkeypatch.setattr(CascadeTrainer, "_replacements", spy)
    fitted = trained(
        tiny_dataset, TINY | {"converged": 0.03, "stages": [STAGES[0] | {"repeat": 20}]}
    )
    assert replaced[0] > 0
    assert len(fitted.stages) < 20


def test_a_dataset_that_counts_no_times_changes_nothing(tiny_dataset):
    faces = read_dataset(tiny_dataset)[UNSEEN:]
    misplaced = [replace(face, points=face.points + 15) for face in faces]

    def weights(datasets, repeats):
        mixes = {name: {"repeats": repeats} for name in ("mix", "shape_mix")}
        recipe = Recipe.model_validate(TINY | mixes | {"stages": STAGES[:1]})
        return train(datasets, recipe, None).stages[-1].update.weights

    alone = weights([faces], [1])
    assert np.array_equal(weights([faces, misplaced], [1, 0]), alone)
    assert not np.allclose(weights([faces, misplaced], [1]), alone)


def test_a_face_keeps_its_size_as_it_turns_to_a_profile(data):
    faces = read_dataset(data / "300w-lp")
    shapes = np.array([face.points for face in faces])
    heights = np.linalg.norm(shapes[:, 8] - shapes[:, 27], axis=1)
    frontal = np.array([abs(face.yaw) < 20 for face in faces])
    assert (eye_span(shapes) / heights).min() < 0.1
    assert (face_size(shapes) / heights).min() > 0.3
    assert np.array_equal(face_size(shapes[frontal]), eye_span(shapes[frontal]))


def test_structure_from_motion_recovers_turns_from_2d_labels():
    truth = model("paper").shape_model
    deviations = [0, 0.15, 0.3, 0.1, 9, 9, *[0.5] * 10]
    params = np.random.default_rng(0).standard_normal((300, 16)) * deviations
    params[:, SCALE] = 100
    shapes = truth.project(params).astype(np.float32)
    learned = learn_shape_model(shapes, learn_face_space(shapes), 10)
    assert np.corrcoef(learned.mean[:, 2], truth.mean[:, 2])[0, 1] > 0.97
    assert np.corrcoef(learned.fit(shapes)[:, YAW], params[:, YAW])[0, 1] > 0.99


def test_solvers_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((600, 5))
    targets = inputs @ rng.standard_normal(5) + rng.standard_normal(600) + 0.5
    ridge = 0.01
    cost = 1 / (2 * ridge * len(inputs))
    common = {"C": cost, "tol": 1e-9, "intercept_scaling": 1000, "dual": False}

    def assert_same(ours, theirs):
        assert np.allclose(np.append(*ours), np.append(theirs.coef_, theirs.intercept_), atol=2e-3)

    svm = LinearSVC(**common).fit(inputs, targets > 0)
    assert_same(solvers.linear_svm(inputs, np.sign(targets), ridge), svm)
    svr = LinearSVR(epsilon=0.5, loss="squared_epsilon_insensitive", **common).fit(inputs, targets)
    assert_same(solvers.linear_svr(inputs, targets, ridge, 0.5), svr)
    logistic = LogisticRegression(C=cost, class_weight="balanced", tol=1e-9)
    logistic.fit(inputs, targets > 0)
    assert_same(solvers.logistic_regression(inputs, 1.0 * (targets > 0), ridge), logistic)

"""GFRM's and PCT's derivatives, and what GFRM does when it cannot go on."""

import numpy as np
import pytest

from helpers import aligner, distance, model, portrait_fit
from lineament.backends.cpu.linear import solve_normal
from lineament.fitters.gfrm import Alternating, ProjectOut
from lineament.responses.census import CensusCropper
from lineament.responses.holistic import Fusion, TextureModel
from lineament.responses.holistic_kernels import normal_equations
from lineament.sources.demo import PORTRAIT_BOX, portrait

FREE = Fusion(prior=0, anchor=1e-3, blend=1, iterations=40)


@pytest.fixture(scope="module")
def template():
    """A texture model whose mean is a smooth bump on each landmark, and the maps that show it."""
    view = model("hog").holistic.views[0]
    cells, mean = np.arange(15) - 7, view.maps.shape_model.mean
    maps = np.tile(np.exp(-(cells**2 + cells[:, None] ** 2) / 18), (68, 1, 1)).astype(np.float32)
    return TextureModel(view.maps, view.maps.texture(maps, mean, mean), view.basis[:2]), maps


def nearby(shape_model, size):
    params = (
        size
        * shape_model.deviations
        * np.random.default_rng(0).standard_normal(len(shape_model.modes))
    )
    params[:4] = size * np.array([0.2, -0.2, 0.3, 0.2])
    return shape_model.shapes(params).astype(np.float32)


def test_gfrm_jacobian_matches_finite_differences(template):
    texture_model, maps = template
    free, mean = texture_model.maps, texture_model.maps.shape_model.mean
    gradients = Alternating(texture_model).gradients(texture_model.mean)
    analytic = (free.mesh.matrix[:, :, None] * gradients[:, None]).reshape(free.size, -1)
    nudges = 1e-4 * np.eye(136).reshape(-1, 68, 2)
    numeric = (
        np.array(
            [
                free.texture(maps, mean, mean + n) - free.texture(maps, mean, mean - n)
                for n in nudges
            ]
        ).T
        / 2e-4
    )
    inner = np.tile(np.pad(np.ones((free.support - 2,) * 2, bool), 1).ravel(), 68)
    assert np.allclose(analytic[inner], numeric[inner], atol=0.1)

    residuals = np.random.default_rng(0).standard_normal(free.size, np.float32)
    hessian, pull = normal_equations(
        gradients, residuals, free.mesh.corners, free.mesh.shares, free.mesh.by_triangle
    )
    assert np.allclose(hessian, analytic.T @ analytic, atol=0.05)
    assert np.allclose(pull, analytic.T @ residuals, atol=0.05)


@pytest.mark.parametrize("kind", [Alternating, ProjectOut])
def test_each_optimiser_undoes_a_known_warp_of_its_own_template(template, kind):
    texture_model, maps = template
    shape_model = texture_model.maps.shape_model
    start = nearby(shape_model, 0.2)
    found = kind(texture_model).optimise(maps, shape_model.mean, start, FREE)
    assert distance(found, shape_model.mean) < distance(start, shape_model.mean) / 15


@pytest.mark.parametrize("kind", [Alternating, ProjectOut])
def test_what_cannot_be_optimised_gives_back_the_start(template, kind):
    texture_model, maps = template
    free, mean = texture_model.maps, texture_model.maps.shape_model.mean
    flat = TextureModel(free, 0 * texture_model.mean, texture_model.basis)
    cases = [
        (flat, 0 * maps, mean, Fusion(0, 0, 1, 3)),  # a singular Hessian
        (texture_model, np.nan * maps, mean, FREE),
        (texture_model, maps, mean * np.float32([-1, 1]), FREE),  # every triangle folded
    ]
    for textures, seen, start, fusion in cases:
        assert kind(textures).optimise(seen, start, start, fusion) is start
    folded = mean.copy()
    folded[30] = mean[8]
    assert free.mesh.folds(mean, folded)
    assert not free.mesh.folds(mean, nearby(free.shape_model, 0.3))


@pytest.mark.parametrize("size", [1, 16, 64])
def test_normal_equations_are_solved_as_numpy_does(size):
    rng = np.random.default_rng(0)
    jacobian, pull = rng.standard_normal((size, 136)), rng.standard_normal(size)
    assert np.allclose(
        solve_normal(jacobian @ jacobian.T, pull), np.linalg.solve(jacobian @ jacobian.T, pull)
    )


@pytest.mark.parametrize("method", ["gfrm", "gfrm-po"])
@pytest.mark.parametrize("name", ["default", "hog", "paper"])
def test_refining_never_lowers_the_score(method, name):
    for shift in range(-30, 31, 6):
        box = np.add(PORTRAIT_BOX, shift)
        assert (
            aligner(method, name).fit(portrait(), box).score
            >= aligner("dfrm", name).fit(portrait(), box).score - 1e-6
        )


@pytest.mark.parametrize("index", range(3))
def test_pct_score_matches_numpy_and_its_gradient_finite_differences(index):
    scorer, face_space, shape = (
        model("default").pct_scorers[index],
        model("default").face_space,
        portrait_fit().points,
    )
    crop = CensusCropper(face_space, scorer.image.face_width).cut(portrait(), shape)
    params = scorer.image.shape_model.params(face_space.upright(shape)) + 0.03
    nudges = 2e-4 * np.eye(len(params))
    numeric = [
        (scorer.score(crop, params + n)[0] - scorer.score(crop, params - n)[0]) / 4e-4
        for n in nudges
    ]
    score, analytic = scorer.score(crop, params)
    pixels = scorer.image.warp(crop, scorer.image.shape_model.shapes(params))[scorer.neighbours]
    features = 1 / (
        1 + np.exp(-scorer.image.steepness * (pixels - pixels.mean(axis=1, keepdims=True)))
    )
    margins = (scorer.weights * features).sum(axis=1) - scorer.thresholds
    assert score == pytest.approx(np.arctan(margins).sum() / np.pi, abs=0.01)
    assert np.linalg.norm(analytic - numeric) < 0.03 * np.linalg.norm(analytic)

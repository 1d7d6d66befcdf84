import subprocess
import sys
from itertools import product

import numpy as np
import pytest

import lineament
import lineament_models
from helpers import aligner, distance, model, portrait_fit
from lineament.errors import InputError
from lineament.fitters.methods import METHODS, supported_methods
from lineament.sources.demo import PORTRAIT_BOX, portrait

FACE = portrait()


def test_the_table_of_methods_loads_no_numerical_library():
    program = "import sys, lineament.fitters.methods; print({'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


@pytest.mark.parametrize("method", METHODS.values(), ids=list(METHODS))
def test_each_row_tells_the_truth_about_its_method(method):
    supported = [method.name in supported_methods(model(name)) for name in lineament_models.NAMES]
    assert method.in_every_shipped_model == all(supported)

    fit = aligner(method.name).fit(FACE, PORTRAIT_BOX, trace=True)
    steps = fit.steps[:-1] if method.refines else fit.steps
    assert method.shows_stages == (tuple(step.stage for step in steps) == model("default").stages)
    assert method.refines == (fit.refining_seconds > 0)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_fits_the_portrait_and_shows_how(method):
    fit = aligner(method).fit(FACE, PORTRAIT_BOX, trace=True)
    assert fit.points.shape == (68, 2)
    assert fit.points.dtype == np.float32
    assert distance(fit.points, portrait_fit().points) < 3
    assert fit.confidence > 0.95
    assert np.array_equal(fit.steps[-1].points, fit.points)
    for step in fit.steps:
        assert len(step.maps) == 68
        assert 0 <= step.maps.min() <= step.maps.max() <= 1
    untraced = aligner(method).fit(FACE, PORTRAIT_BOX)
    assert np.array_equal(untraced.points, fit.points)
    assert untraced.steps == ()


@pytest.mark.parametrize(
    ("method", "name"),
    [*product(METHODS, ["default"]), *product(["dfrm", "rlms"], ["hog", "paper"])],
)
def test_no_method_is_sure_of_what_is_no_face(method, name):
    noise = np.random.default_rng(0).integers(256, size=(200, 200), dtype=np.uint8)
    for image, box in (
        (FACE, (300, 300, 420, 420)),
        (noise, (40, 40, 160, 160)),
        (0 * noise[:1, :1], (0, 0, 90, 90)),
    ):
        fit = aligner(method, name).fit(image, box)
        assert np.isfinite(fit.points).all()
        assert fit.confidence < 0.5


def test_paper_returns_its_best_scoring_step():
    fit = aligner("dfrm", "paper").fit(FACE, PORTRAIT_BOX, trace=True)
    best = max(fit.steps, key=lambda step: step.score)
    assert np.array_equal(fit.points, best.points)
    assert fit.score == pytest.approx(best.score)


def test_a_face_partly_out_of_frame_is_fitted():
    fit = aligner().fit(FACE[:, 195:], (-16, 83, 71, 170))
    assert distance(fit.points[42:48] + (195, 0), portrait_fit().points[42:48]) < 2


def test_grey_strided_and_read_only_images_fit_alike():
    frozen = FACE.copy()
    frozen.flags.writeable = False
    grey = (FACE @ [0.114, 0.587, 0.299]).round().astype(np.uint8)
    for image in (frozen, np.asfortranarray(FACE), FACE.repeat(2, axis=1)[:, ::2]):
        assert np.array_equal(aligner().fit(image, PORTRAIT_BOX).points, portrait_fit().points)
    # This grey is a level off ours in places, which is enough to change int8's rounding.
    for name, limit in (("hog", 0.05), ("default", 0.2)):
        fit = aligner("dfrm", name).fit
        expected = fit(FACE, PORTRAIT_BOX).points
        for image in (grey, grey[..., None]):
            assert distance(fit(image, PORTRAIT_BOX).points, expected) < limit


@pytest.mark.parametrize(
    ("image", "start", "message"),
    [
        (FACE.astype(float), {"box": PORTRAIT_BOX}, "uint8"),
        (FACE.tolist()[:2], {"box": PORTRAIT_BOX}, "NumPy array"),
        (None, {"box": PORTRAIT_BOX}, "NumPy array"),
        (np.dstack([FACE, FACE[..., 0]]), {"box": PORTRAIT_BOX}, "shape"),
        (FACE[:0], {"box": PORTRAIT_BOX}, "shape"),
        (np.broadcast_to(np.uint8(0), (9000, 16000)), {"box": PORTRAIT_BOX}, "too large"),
        (FACE, {}, "either a box"),
        (FACE, {"box": (600, 0, 700, 100)}, "outside the 512x512 image"),
        (FACE, {"box": (200, 200, 100, 100)}, "empty"),
        (FACE, {"box": (0, 0, np.nan, 9)}, "finite"),
        (FACE, {"box": "face"}, "numbers"),
        (FACE, {"points": np.ones((5, 2))}, "shape"),
        (FACE, {"points": np.ones((68, 2))}, "less than a pixel"),
    ],
)
def test_bad_input_gets_one_clear_message(image, start, message):
    with pytest.raises(InputError, match=message):
        aligner().fit(image, **start)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("aam",), "no method 'aam'"),
        (("rlms", "default", "cuda"), "rlms runs only on the CPU"),
        (("pct-ram", "paper"), "paper is not trained for pct-ram"),
    ],
)
def test_unsupported_combinations_are_refused_by_name(arguments, message):
    with pytest.raises(InputError, match=message):
        lineament.Aligner(*arguments)

"""Both back ends against the NumPy reference. CUDA runs emulated, and also for real if it can."""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fake_gpu
import reference
from helpers import distance, model, portrait_fit
from lineament.arrays import as_rows
from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.cpu.maps import sample
from lineament.backends.cpu.network import free_network
from lineament.backends.cpu.regions import shrink
from lineament.backends.cuda import driver
from lineament.errors import DeviceError
from lineament.finding.scout import toned
from lineament.fitters.dfrm import Dfrm
from lineament.fitters.methods import build_fitter
from lineament.responses.scene import Cropper, Scene, Viewer
from lineament.shapes.boxes import shape_in_box
from lineament.shapes.model3d_kernels import mean_shift
from lineament.shapes.similarity import as_complex
from lineament.sources.demo import PORTRAIT_BOX, portrait

BACKENDS = {"cpu": CpuBackend, "emulated cuda": lambda: fake_gpu.backend_class()()}
try:
    driver.require_cuda()
    BACKENDS["cuda"] = driver.open_cuda
except DeviceError:
    pass
GPUS = list(BACKENDS)[1:]
GREY = cv2.cvtColor(portrait(), cv2.COLOR_BGR2GRAY)


@pytest.fixture(params=BACKENDS)
def backend(request):
    return BACKENDS[request.param]()


def test_hog_maps(backend):
    hog, shape = model("hog"), portrait_fit().points
    experts = hog.stages[-1].filters
    viewer = Viewer(experts, backend, hog.face_space)
    seen, side = viewer.look(GREY, shape), viewer.responder.cropper.crops.shape[-1]
    features = reference.hog(
        reference.crop(GREY, *hog.face_space.place(shape), experts.face_width, side)
    )
    assert np.allclose(seen.centres, hog.face_space.upright(shape), atol=1e-5)
    assert np.allclose(seen.maps, reference.expert_maps(features, seen.centres, experts), atol=2e-3)


def test_network_maps(backend):
    default, shape = model("default"), portrait_fit().points
    filters, layout = default.stages[0].filters, default.stages[0].filters.architecture
    seen = Viewer(filters, backend, default.face_space).look(GREY, shape)
    pixels = reference.crop(GREY, *default.face_space.place(shape), layout.face_width, layout.crop)
    odds = np.exp(reference.network_logits(reference.standardised(pixels), filters))
    totals, cells = odds.sum(axis=(1, 2)), np.arange(layout.cells)
    means = np.stack([odds.sum(axis=1) @ cells, odds.sum(axis=2) @ cells], axis=1) / totals[:, None]
    assert np.allclose(seen.centres, (means - cells.mean()) * layout.spacing, atol=1e-4)
    middles = [reference.bilinear(grid, *mean) for grid, mean in zip(odds, means, strict=True)]
    expected = np.minimum(1, 2 * np.pi * 0.8**2 * np.array(middles) / (1 + totals))
    assert np.allclose(seen.maps[:, 3, 3], expected, atol=2e-3)


def test_point_update(backend):
    hog = model("hog")
    (fit,) = Dfrm(hog, backend).fit(GREY, portrait_fit().points[None], trace=True)
    step, stage = fit.steps[-1], hog.stages[-1]
    weights = np.einsum(
        "pkn,pn->pk", stage.map_model.bases[0], step.maps.reshape(68, -1) - stage.map_model.means[0]
    )
    amounts = (
        stage.update.weights[0] @ np.append(weights, step.response_maps.centres)
        + stage.update.biases[0]
    )
    upright = stage.update.mean + np.tensordot(amounts, stage.update.modes, 1)
    assert np.allclose(fit.points, hog.face_space.carry(upright, fit.steps[-2].points), atol=2e-3)
    places = (upright - step.response_maps.centres) / step.response_maps.spacing + 3
    responses = [reference.bilinear(grid, *at) for grid, at in zip(step.maps, places, strict=True)]
    assert np.allclose(fit.responses, responses, atol=1e-3)


def test_parameter_update(backend):
    paper, start = model("paper"), portrait_fit().points[None]
    step, stage = Dfrm(paper, backend).fit(GREY, start, trace=True)[0].steps[0], paper.stages[0]
    params = paper.shape_model.fit(start, steps=3)
    (view,) = paper.views.of(params)
    weights = np.einsum(
        "pkn,pn->pk",
        stage.map_model.bases[view],
        step.maps.reshape(68, -1) - stage.map_model.means[view],
    )
    change = stage.update.weights[view] @ weights.ravel() + stage.update.biases[view]
    shift = as_complex(change[4:6]) * paper.face_space.place(start)[0].item()
    change[0], change[4:6] = change[0] * params[0, 0], (shift.real, shift.imag)
    assert np.allclose(step.points, paper.shape_model.project(params + change)[0], atol=5e-3)


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize(
    ("method", "name"),
    [("dfrm", "default"), ("dfrm", "paper"), ("gfrm", "hog"), ("gfrm-po", "hog")],
)
def test_a_batch_on_the_gpu_matches_the_cpu(gpu, method, name):
    start = shape_in_box(model(name).face_space, PORTRAIT_BOX)
    starts = np.array([start, start + 4, portrait_fit().points])
    fitters = [build_fitter(method, model(name), make()) for make in (CpuBackend, BACKENDS[gpu])]
    for tracking in (False, True):
        for expected, found in zip(
            *(f.fit(portrait(), starts, tracking=tracking) for f in fitters), strict=True
        ):
            assert distance(expected.points, found.points) < 0.01
            assert found.confidence == pytest.approx(expected.confidence, abs=1e-3)


@pytest.mark.parametrize("width", [30, 150, 300, 700, 1500])
@pytest.mark.parametrize("channels", [1, 3])
def test_crops_lie_true_at_every_size_of_face(width, channels):
    """A ramp survives any averaging, so a half-pixel slip in any pyramid level would show."""
    face_space, side = model("hog").face_space, 3 * width
    x, y = np.meshgrid(*[np.arange(side)] * 2)
    ramp = 128 + 100 * ((x - side / 2) + 0.5 * (y - side / 2)) / width
    image = np.dstack([ramp.clip(0, 255).round().astype(np.uint8)] * channels)
    shapes = (face_space.mean @ [[0.96, 0.28], [-0.28, 0.96]] * width + side / 2 + 3).astype(
        np.float32
    )[None]
    scene = Scene(CpuBackend(), face_space, 1)
    scene.load(image, shapes)
    for face_width in (20, 56, 112):
        cropper = Cropper(scene, face_width, face_width)
        cropper.place(shapes)
        cropper.warp()
        error = cropper.crops[0] - reference.crop(
            ramp, *face_space.place(shapes[0]), face_width, face_width
        )
        assert abs(error.mean()) < 0.45
        assert np.abs(error).max() < 1.5


@pytest.mark.parametrize("step", [2, 4, 8, 16])
def test_a_large_face_is_read_from_the_middle_of_each_block(step):
    face_space, noise = (
        model("hog").face_space,
        np.random.default_rng(0).integers(256, size=(2001, 2003), dtype=np.uint8),
    )
    scene = Scene(CpuBackend(), face_space, 1)
    scene.load(noise, (face_space.mean * 150 * step + 1500)[None])
    left, top, found, columns, rows = scene.regions.host[0]
    blocks = noise[top : top + rows * step, left : left + columns * step].reshape(
        rows, step, columns, step
    )
    expected = blocks.mean(axis=(1, 3))
    if step > 2:
        middle = blocks[np.arange(rows), step // 2 - np.arange(rows) % 2]
        expected = middle[..., step // 2 - 2 : step // 2 + 2].mean(axis=-1)
    assert found == step
    assert np.allclose(scene.pyramids.host[0, :rows, :columns], expected, atol=0.5)


def shrunk(image, step):
    out = np.empty([-(-length // step) + 1 for length in image.shape[:2]], np.float32)
    shrink(*as_rows(image), step, out)
    return out


@pytest.mark.parametrize("step", [3, 6, 24])
def test_shrinking_averages_three_rows_of_each_block(step):
    found, grey = shrunk(portrait()[:500], step), GREY[:500]
    padded = np.pad(
        grey, [(0, n * step - had) for n, had in zip(found.shape, grey.shape, strict=True)], "edge"
    )
    blocks = padded.reshape(len(found), step, -1, step)[:, step // 6 :: step // 3]
    assert np.allclose(found, blocks.mean(axis=(1, 3)), atol=1)


def test_the_scout_runs_at_any_size():
    scout = model("default").scout
    run = free_network(scout.architecture, scout.weights, scout.biases)
    for pixels in (toned(GREY[60:180, 150:310]), toned(GREY[:8, :16])):
        assert np.allclose(
            run(pixels[None, None])[0], reference.network_logits(pixels, scout), atol=1e-3
        )


def test_mean_shift():
    rng, cells = np.random.default_rng(0), np.arange(-3, 4)
    maps, places = rng.random((68, 7, 7), np.float32), rng.uniform(-3, 3, (68, 2))
    across, down = np.exp(-((cells - places.T[..., None]) ** 2) / (2 * 1.2**2))
    weights = maps**2 * down[:, :, None] * across[:, None]
    sums = np.column_stack([weights.sum(axis=1) @ cells, weights.sum(axis=2) @ cells])
    assert np.allclose(
        mean_shift(maps, places, 1.2), sums / weights.sum(axis=(1, 2))[:, None], atol=1e-3
    )


def test_sampling_gives_bilinear_values_and_their_slopes():
    rng = np.random.default_rng(0)
    grids, places = (
        rng.random((2, 9, 9), np.float32),
        rng.uniform(0.1, 7.9, (2, 40)).astype(np.float32),
    )
    values, slopes = np.empty(40, np.float32), np.empty_like(places)
    sample(grids, places.copy(), values, slopes)

    def expected(at):
        return np.concatenate(
            [reference.bilinear(g, *own) for g, own in zip(grids, np.hsplit(at, 2), strict=True)]
        )

    assert np.allclose(values, expected(places), atol=1e-5)
    nudged = [expected(places + nudge[:, None]) for nudge in 1e-7 * np.eye(2)]
    assert np.allclose(slopes, (nudged - expected(places.astype(float))) / 1e-7, atol=1e-3)


def test_fitting_needs_neither_dlib_nor_pyav():
    """So that this file and `benchmarks/devices.py` run on a bare GPU machine."""
    code = "import sys; sys.modules.update(av=None, dlib=None); import conftest, backends.test_kernels, benchmarks.devices"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1], check=True)


def wild_shapes():
    face, rng = portrait_fit().points, np.random.default_rng(0)
    yield from (face + shift for shift in (-150, 290, 1e4, -1e9))
    yield from (face * scale for scale in (0, 1e-4, 40, 1e30))
    for value in (np.nan, np.inf, -np.inf, 1e7):
        yield np.where(rng.random(face.shape) < 0.05, value, face)
    yield np.full_like(face, np.nan)
    yield rng.normal(200, 300, face.shape)


def fit_wild_shapes(backend, pairs, images):
    count = 0
    for method, name in pairs:
        fitter = build_fitter(method, model(name), backend)
        for image in images:
            for shape in wild_shapes():
                with np.errstate(all="ignore"):
                    count += len(fitter.fit(image, shape[None].astype(np.float32), tracking=True))
    return count


def test_cuda_kernels_stay_in_bounds_for_any_shape():
    images = [portrait(), GREY[:1, :1].copy()]
    assert fit_wild_shapes(BACKENDS["emulated cuda"](), [("dfrm", "default")], images) == 28


def test_cpu_kernels_stay_in_bounds_for_any_shape(pytestconfig):
    """numba checks every index in a process of its own, with a cache of its own."""
    cache = pytestconfig.cache.mkdir("bounds-checked")
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(cache)}
    environment["PYTHONPATH"] = str(Path(__file__).parents[1])
    done = subprocess.run(
        [sys.executable, __file__], env=environment, capture_output=True, text=True
    )
    assert (done.stdout.strip(), done.returncode) == ("392", 0), done.stderr


@given(st.floats(allow_nan=True, allow_infinity=True), st.integers(8, 256), st.integers(4, 26))
def test_an_experts_window_always_lies_in_the_features(centre, face_width, reach):
    """The vector loads are beyond numba's checks, and rest on this."""
    from lineament.backends.cpu.hog import corner_cell

    assert 0 <= int(corner_cell(centre, float(face_width), 40, reach)) <= 40 - reach


if __name__ == "__main__":
    sizes = [portrait(), GREY[:1, :1].copy(), GREY[:3].copy(), cv2.resize(portrait(), (1203, 901))]
    for picture, step in product(sizes, (1, 3, 48, 1536)):
        shrunk(picture, step)
    cascades = [("dfrm", name) for name in ("default", "hog", "paper")]
    others = [(method, "default") for method in ("gfrm", "rlms", "sdm", "ms-pct-ram")]
    print(fit_wild_shapes(CpuBackend(), cascades + others, sizes))

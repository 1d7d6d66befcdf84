"""The kernels that run on the host whatever the device, against NumPy."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import reference
from helpers import model
from lineament.arrays import as_rows
from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.cpu.maps import sample
from lineament.backends.cpu.network import free_network
from lineament.backends.cpu.regions import shrink
from lineament.finding.scout import toned
from lineament.responses.scene import Cropper, Scene
from lineament.shapes.model3d_kernels import mean_shift
from lineament.sources.demo import portrait

GREY = cv2.cvtColor(portrait(), cv2.COLOR_BGR2GRAY)


@pytest.mark.parametrize("width", [30, 150, 300, 700, 1500])
@pytest.mark.parametrize("channels", [1, 3])
def test_crops_lie_true_at_every_size_of_face(width, channels):
    """A ramp survives any averaging, so a half-pixel slip in any pyramid level would show."""
    face_space = model("hog").face_space
    side = 3 * width
    x, y = np.meshgrid(np.arange(side), np.arange(side))
    ramp = 128 + 100 * ((x - side / 2) + 0.5 * (y - side / 2)) / width
    image = np.dstack([ramp.clip(0, 255).round().astype(np.uint8)] * channels)
    turned = face_space.mean @ [[0.96, 0.28], [-0.28, 0.96]]
    shape = (turned * width + side / 2 + 3).astype(np.float32)
    scene = Scene(CpuBackend(), face_space, 1)
    scene.load(image, shape[None])
    for face_width in (20, 56, 112):
        cropper = Cropper(scene, face_width, face_width)
        cropper.place(shape[None])
        cropper.warp()
        expected = reference.crop(ramp, *face_space.place(shape), face_width, face_width)
        error = cropper.crops[0] - expected
        assert abs(error.mean()) < 0.45
        assert np.abs(error).max() < 1.5


@pytest.mark.parametrize("step", [2, 4, 8, 16])
def test_a_large_face_is_read_from_the_middle_of_each_block(step):
    face_space = model("hog").face_space
    noise = np.random.default_rng(0).integers(256, size=(2001, 2003), dtype=np.uint8)
    scene = Scene(CpuBackend(), face_space, 1)
    scene.load(noise, (face_space.mean * 150 * step + 1500)[None])
    left, top, found_step, columns, rows = scene.regions.host[0]
    region = noise[top : top + rows * step, left : left + columns * step]
    blocks = region.reshape(rows, step, columns, step)
    expected = blocks.mean(axis=(1, 3))
    if step > 2:
        middle_rows = blocks[np.arange(rows), step // 2 - np.arange(rows) % 2]
        expected = middle_rows[..., step // 2 - 2 : step // 2 + 2].mean(axis=-1)
    assert found_step == step
    assert np.allclose(scene.pyramids.host[0, :rows, :columns], expected, atol=0.5)


@pytest.mark.parametrize("step", [3, 6, 24])
def test_shrinking_averages_three_rows_of_each_block(step):
    grey = GREY[:500]
    found = np.empty([-(-length // step) + 1 for length in grey.shape], np.float32)
    shrink(*as_rows(portrait()[:500]), step, found)
    margins = np.multiply(found.shape, step) - grey.shape
    padded = np.pad(grey, [(0, margin) for margin in margins], "edge")
    blocks = padded.reshape(len(found), step, -1, step)[:, step // 6 :: step // 3]
    assert np.allclose(found, blocks.mean(axis=(1, 3)), atol=1)


def test_the_scout_runs_at_any_size_in_floats_and_in_int8():
    floats = replace(model("default").scout, ranges=None)
    whole = replace(floats, ranges=np.float32([[-12, 12, -12, 12]] * (1 + len(floats.weights))))
    for pixels in (toned(GREY[60:180, 150:310]), toned(GREY[:8, :16])):
        found = free_network(floats)(pixels[None, None])[0]
        assert np.allclose(found, reference.network_logits(pixels, floats), atol=1e-3)
        found = free_network(whole)(pixels[None, None])[0]
        assert np.allclose(found, reference.int8_logits(pixels, whole), atol=1e-3)


def test_mean_shift():
    rng = np.random.default_rng(0)
    cells = np.arange(-3, 4)
    maps = rng.random((68, 7, 7), np.float32)
    places = rng.uniform(-3, 3, (68, 2))
    across, down = np.exp(-((cells - places.T[..., None]) ** 2) / (2 * 1.2**2))
    weights = maps**2 * down[:, :, None] * across[:, None]
    moments = np.column_stack([weights.sum(axis=1) @ cells, weights.sum(axis=2) @ cells])
    expected = moments / weights.sum(axis=(1, 2))[:, None]
    assert np.allclose(mean_shift(maps, places, 1.2), expected, atol=1e-3)


def test_sampling_gives_bilinear_values_and_their_slopes():
    rng = np.random.default_rng(0)
    grids = rng.random((2, 9, 9), np.float32)
    places = rng.uniform(0.1, 7.9, (2, 40)).astype(np.float32)
    values = np.empty(40, np.float32)
    slopes = np.empty_like(places)
    sample(grids, places.copy(), values, slopes)

    def expected(at):
        pairs = zip(grids, np.hsplit(at, 2), strict=True)
        return np.concatenate([reference.bilinear(grid, *own) for grid, own in pairs])

    assert np.allclose(values, expected(places), atol=1e-5)
    nudged = [expected(places + nudge[:, None]) for nudge in 1e-7 * np.eye(2)]
    assert np.allclose(slopes, (nudged - expected(places.astype(float))) / 1e-7, atol=1e-3)

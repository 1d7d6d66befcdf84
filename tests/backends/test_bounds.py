"""Kernels check no bounds, so no shape, however wild, may lead one outside its buffers."""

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

from helpers import distance, model, portrait_fit
from lineament.arrays import as_rows
from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.cpu.hog import corner_cell
from lineament.backends.cpu.regions import shrink
from lineament.fitters.methods import build_fitter
from lineament.sources.demo import portrait

GREY = cv2.cvtColor(portrait(), cv2.COLOR_BGR2GRAY)
ONE_PIXEL = GREY[:1, :1].copy()


def wild_shapes():
    face = portrait_fit().points
    rng = np.random.default_rng(0)
    shapes = [face + shift for shift in (-150, 290, 1e4, -1e9)]
    shapes += [face * scale for scale in (0, 1e-4, 40, 1e30)]
    for value in (np.nan, np.inf, -np.inf, 1e7):
        shapes.append(np.where(rng.random(face.shape) < 0.05, value, face))
    shapes.append(np.full_like(face, np.nan))
    shapes.append(rng.normal(200, 300, face.shape))
    return np.array(shapes, np.float32)


@pytest.mark.cuda
@pytest.mark.parametrize(
    ("image", "every"), [(portrait(), 1), (ONE_PIXEL, 5)], ids=["portrait", "one pixel"]
)
def test_cuda_kernels_stay_in_bounds_for_any_shape(gpu, image, every):
    """The mock reports an access out of bounds. On a GPU, one might spoil the face in the midst."""
    starts = np.insert(wild_shapes()[::every], 2, portrait_fit().points, axis=0)
    with np.errstate(all="ignore"):
        fits = build_fitter("dfrm", model("default"), gpu).fit(image, starts, tracking=True)
    cpu_fitter = build_fitter("dfrm", model("default"), CpuBackend())
    (expected,) = cpu_fitter.fit(image, starts[2:3], tracking=True)
    assert len(fits) == len(starts)
    assert distance(fits[2].points, expected.points) < 0.01


def test_cpu_kernels_stay_in_bounds_for_any_shape(pytestconfig):
    """numba checks every index in a process of its own, with a cache of its own."""
    environment = os.environ | {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_CACHE_DIR": str(pytestconfig.cache.mkdir("bounds-checked")),
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path]),
    }
    done = subprocess.run(
        [sys.executable, __file__], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip() == "392"


@given(st.floats(allow_nan=True, allow_infinity=True), st.integers(8, 256), st.integers(4, 26))
def test_an_experts_window_always_lies_in_the_features(centre, face_width, reach):
    """The vector loads are beyond numba's checks, and rest on this."""
    assert 0 <= int(corner_cell(centre, float(face_width), 40, reach)) <= 40 - reach


def run_cpu_kernels():
    """Shrink images of odd sizes, fit wild shapes in them, and return the number of fits."""
    images = [portrait(), ONE_PIXEL, GREY[:3].copy(), cv2.resize(portrait(), (1203, 901))]
    for image, step in product(images, (1, 3, 48, 1536)):
        out = np.empty([-(-length // step) + 1 for length in image.shape[:2]], np.float32)
        shrink(*as_rows(image), step, out)

    pairs = [("dfrm", name) for name in ("default", "hog", "paper")]
    pairs += [(method, "default") for method in ("gfrm", "rlms", "sdm", "ms-pct-ram")]
    count = 0
    for method, name in pairs:
        fitter = build_fitter(method, model(name), CpuBackend())
        for image in images:
            with np.errstate(all="ignore"):
                count += len(fitter.fit(image, wild_shapes(), tracking=True))
    return count


if __name__ == "__main__":
    print(run_cpu_kernels())

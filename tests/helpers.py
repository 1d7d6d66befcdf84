"""What many tests share. It needs neither PyAV nor dlib, which a GPU machine may lack."""

import functools
import subprocess
import sys
import time
from itertools import islice

import cv2
import numpy as np

import lineament
from lineament.model.files import load_model
from lineament.sources.demo import PORTRAIT_BOX, portrait

COMMAND = [sys.executable, "-m", "lineament_app"]
model = functools.cache(load_model)


@functools.cache
def aligner(method="dfrm", name="default"):
    return lineament.Aligner(method, model(name), "cpu")


def tracker(**settings):
    return lineament.Tracker(model=model("default"), device="cpu", **settings)


@functools.cache
def portrait_fit():
    return aligner().fit(portrait(), PORTRAIT_BOX)


def distance(one, other):
    return float(np.linalg.norm(one - other, axis=-1).mean())


def scene(*heads, size=(640, 480)):
    """The portrait's head at each (x, y, scale[, clockwise degrees]); later ones are in front."""
    image = np.full((size[1], size[0], 3), 120, np.uint8)
    mask = cv2.ellipse(np.zeros((512, 512), np.uint8), (224, 112), (62, 80), 0, 0, 360, 1, -1)
    for x, y, scale, *roll in heads:
        move = cv2.getRotationMatrix2D((224, 125), -sum(roll), scale)
        move[:, 2] += (x - 224, y - 125)
        inside = cv2.warpAffine(mask, move, size) > 0
        image[inside] = cv2.warpAffine(portrait(), move, size)[inside]
    return image


def write_pts(path, points):
    rows = "".join(f"{x + 1:.3f} {y + 1:.3f}\n" for x, y in points)
    path.write_text(f"version: 1\nn_points: 68\n{{\n{rows}}}\n")


def frames_of(source, limit=None):
    return list(islice(lineament.open_source(source), limit))


def run_command(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)

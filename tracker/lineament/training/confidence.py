"""Calibrating confidence on good fits, failed fits, and fits to things that are not faces."""

from dataclasses import replace

import numpy as np

from lineament.backends.cpu.backend import CpuBackend
from lineament.fitters.dfrm import Dfrm
from lineament.fitters.model import Confidence, Model
from lineament.shapes import scheme
from lineament.training.pictures import Picture
from lineament.training.progress import Progress
from lineament.training.recipe import Jitter
from lineament.training.solvers import logistic_regression
from lineament.training.starts import astray, box_start

_GOOD, _FAILED = 13, 25  # errors in % of the eye span; what lies between teaches nothing
_PARTS = (scheme.JAW, range(17, 27), range(27, 36), range(36, 48), range(48, 68))
_BOX = Jitter(shift=0.07, scale=0.1, roll_degrees=12)
_FRAMES = 3  # a wrong track settles on whatever looks most like a face


def calibrated(
    model: Model, pictures: list[Picture], rng: np.random.Generator, progress: Progress
) -> Model:
    fitter, stages = Dfrm(model, CpuBackend()), len(model.confidence.weights)
    pooling = np.array([np.isin(np.arange(scheme.POINTS), part) / len(part) for part in _PARTS])
    inputs, good = [], []
    for picture in progress(pictures, "Confidence"):
        wrong = [astray(model.frame, picture.points, rng) for _ in range(2)]
        shapes = np.array([box_start(model.frame, picture.points, _BOX, rng), *wrong])
        for frame in range(_FRAMES):
            fits = fitter.fit(picture.image, shapes, tracking=frame > 0, trace=True)
            shapes = np.array([fit.points for fit in fits])
            for fit in fits:
                error = scheme.error_over_eye_span(fit.points, picture.points)
                if not _GOOD <= error <= _FAILED:
                    responses = np.array([step.responses for step in fit.steps[-stages:]])
                    inputs.append((responses @ pooling.T).ravel())
                    good.append(error < _GOOD)
    inputs += [np.zeros(stages * len(_PARTS)), np.ones(stages * len(_PARTS))]  # both classes exist
    weights, bias = logistic_regression(np.array(inputs), np.array([*good, 0.0, 1.0]), 1e-5)
    per_point = (weights.reshape(stages, -1) @ pooling).astype(np.float32)
    return replace(model, confidence=Confidence(per_point, bias))

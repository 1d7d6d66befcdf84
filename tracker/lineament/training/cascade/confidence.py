"""Calibrating confidence on good fits, failed fits, and fits to things that are not faces."""

from dataclasses import replace

import numpy as np

from lineament.backends.cpu.backend import CpuBackend
from lineament.fitters.dfrm import Dfrm
from lineament.model.confidence import Confidence
from lineament.model.model import Model
from lineament.shapes import scheme
from lineament.training.cascade.solvers import logistic_regression
from lineament.training.cascade.starts import astray, box_start
from lineament.training.data.augmentation import Augmenter
from lineament.training.data.pictures import Picture
from lineament.training.progress import Progress
from lineament.training.recipe import Augmentation, Jitter

# Errors are in % of the eye span. What lies between good and failed teaches nothing.
_GOOD, _FAILED, _POINT_ASTRAY = 13, 25, 20
_PARTS = (scheme.JAW, range(17, 27), range(27, 36), range(36, 48), range(48, 68))
_BOX = Jitter(shift=0.07, scale=0.1, roll_degrees=12)
_FRAMES = 2  # a wrong track settles on whatever looks most like a face
_HARDSHIPS = Augmentation(
    head_turn=0.3,
    closed_eyes=0.15,
    occluder=0.6,
    lighting=0.4,
    motion_blur=0.12,
    small_face=0.2,
    low_light=0.15,
    compression=0.1,
)


def calibrated(
    model: Model, pictures: list[Picture], count: int, rng: np.random.Generator, progress: Progress
) -> Model:
    """The model with its confidence learned from `count` changed copies of `pictures`."""
    augmenter = Augmenter(pictures, model.face_space, model.shape_model, _HARDSHIPS)
    fitter, stages = Dfrm(model, CpuBackend()), len(model.stages) - model.track_from
    rows = []
    for index in progress(rng.integers(len(pictures), size=count).tolist(), "Confidence"):
        picture = augmenter.draw(index, rng)
        truth, span = picture.points, scheme.eye_span(picture.points)
        shapes = np.array(
            [box_start(model.face_space, truth, _BOX, rng), astray(model.face_space, truth, rng)]
        )
        for frame in range(_FRAMES):
            fits = fitter.fit(picture.image, shapes, tracking=frame > 0, trace=True)
            shapes = np.array([fit.points for fit in fits])
            for fit in fits:
                responses = np.concatenate([step.responses for step in fit.steps[-stages:]])
                errors = 100 * np.linalg.norm(fit.points - truth, axis=1) / span
                rows.append((np.sqrt(responses), errors, picture.visible))
    inputs, errors, visible = map(np.array, zip(*rows, strict=True))
    good, failed = errors.mean(axis=1) < _GOOD, errors.mean(axis=1) > _FAILED

    # The face is judged by the means of its parts, so that no few landmarks decide.
    parts = np.array([np.isin(np.arange(scheme.POINTS), part) / len(part) for part in _PARTS])
    pooling, clear = np.kron(np.eye(stages), parts), good | failed
    pooled, bias = logistic_regression(inputs[clear] @ pooling.T, 1.0 * good[clear], 1e-5)
    in_place = visible * (errors < _POINT_ASTRAY)
    by_point = [
        logistic_regression(inputs[~failed], truth, 1e-4)
        for truth in progress(list(in_place[~failed].T), "Confidence of each point")
    ]
    weights, biases = zip(*by_point, (pooled @ pooling, bias), strict=True)
    confidence = Confidence(np.array(weights, np.float32), np.array(biases, np.float32))
    return replace(model, confidence=confidence)

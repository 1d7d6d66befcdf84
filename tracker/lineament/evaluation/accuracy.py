"""Point errors of fitting methods on labelled faces, each fitted from its box."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import NamedTuple

import cv2
import numpy as np

from lineament.arrays import Floats, Image
from lineament.backends.layout import YAW
from lineament.fitters.gfrm import Gfrm
from lineament.model.model import Model
from lineament.shapes.boxes import shape_in_box, typical_box
from lineament.shapes.scheme import LEFT_EYE, RIGHT_EYE
from lineament.shapes.similarity import as_complex, as_points
from lineament.sources.images import read_image
from lineament.tracking.aligner import Aligner
from lineament.training.cascade.errors import point_errors
from lineament.training.data.faces import LabelledFace

VARIANTS = ("gfrm-alone", "gfrm-unfused", "gfrm-po-alone", "gfrm-po-unfused", "pct-start")
"""Parts of methods, for comparison only."""
ACCURATE = 0.05
"""The paper's accurate fit: an RMS error under this share of the distance between the eyes."""
_FAILED_ERROR = 10  # % of the eye span
_YAW_BANDS = ("0-10", "10-20", "20-30", "30+")
_YAW_EDGES_DEGREES = (10, 20, 30)
_ROUNDS_ALONE = 10
_TRACKED_SHIFT = 0.05  # face widths
_TRACKED_ROLL = np.radians(5)

FitFunction = Callable[[Image, Floats], Floats]
"""From an image and a starting shape to the fitted shape."""


@dataclass(frozen=True)
class Conditions:
    face_width: float | None = None
    """Shrink each image until its face is this many pixels wide."""
    occluder: float = 0.0
    """Cover a random square of this share of the face's width with one random grey."""
    tracked_frames: int = 0
    """Shift and roll the fit from the box, then track the same image for this many frames."""


@dataclass
class Outcome:
    """One method's results, face by face."""

    shapes: list[Floats] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)
    """Mean distance, in % of the outer eye span."""
    rms_errors: list[float] = field(default_factory=list)
    """RMS distance, as a share of the distance between the eyes' centres."""
    seconds: list[float] = field(default_factory=list)

    def summary(self) -> dict[str, float]:
        errors = np.array(self.errors)
        return {
            "mean": float(errors.mean()),
            "median": float(np.median(errors)),
            "accurate_percent": 100 * float(np.mean(np.array(self.rms_errors) < ACCURATE)),
            "failed_percent": 100 * float(np.mean(errors > _FAILED_ERROR)),
            "milliseconds": 1e3 * float(np.median(self.seconds)),
        }


class Trial(NamedTuple):
    """One face, ready to be fitted."""

    image: Image
    truth: Floats
    start: Floats


def fit_function(name: str, model: Model, device: str, tracked_frames: int = 0) -> FitFunction:
    """A method of the library, or one of `VARIANTS`."""
    if name in VARIANTS:
        return _variant(name, model, device)
    fitter = Aligner(name, model, device).fitter
    rng = np.random.default_rng(0)

    def fit(image: Image, start: Floats) -> Floats:
        points = fitter.fit(image, start[None])[0].points
        if tracked_frames:
            turn, centre = model.face_space.place(points)
            shift = _TRACKED_SHIFT * abs(turn) * np.exp(2j * np.pi * rng.random())
            roll = np.exp(1j * _TRACKED_ROLL * rng.choice([-1, 1]))
            points = as_points((as_complex(points) - centre) * roll + centre + shift)
        for _ in range(tracked_frames):
            points = fitter.fit(image, points[None], tracking=True)[0].points
        return points

    return fit


def _variant(name: str, model: Model, device: str) -> FitFunction:
    method, _, part = name.rpartition("-")
    fitter = Aligner("pct-ram" if method == "pct" else method, model, device).fitter

    def pct_start(image: Image, start: Floats) -> Floats:
        (fit,) = fitter.fit(image, start[None], trace=True)
        return fit.steps[0].points

    def refined_freely(image: Image, start: Floats) -> Floats:
        assert isinstance(fitter, Gfrm)
        return fitter.refine(image, start, replace(fitter.fusion, anchor=0, blend=1)).points

    def alone(image: Image, start: Floats) -> Floats:
        points = start
        for _ in range(_ROUNDS_ALONE):
            points = refined_freely(image, points)
        return points

    def unfused(image: Image, start: Floats) -> Floats:
        (fit,) = fitter.fit(image, start[None], trace=True)
        return refined_freely(image, fit.steps[fit.chosen].points)

    return {"start": pct_start, "alone": alone, "unfused": unfused}[part]


def prepare_trial(face: LabelledFace, model: Model, conditions: Conditions, seed: int) -> Trial:
    """A face under the conditions. `seed` places its occluder."""
    image = read_image(face.image)
    truth = face.points
    start = shape_in_box(model.face_space, face.box or typical_box(model.face_space, truth))
    width = float(np.ptp(truth[:, 0]))
    if conditions.occluder:
        _cover(image, truth, conditions.occluder * width, np.random.default_rng(seed))
    if conditions.face_width and conditions.face_width < width:
        scale = conditions.face_width / width
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        truth = (truth + 0.5) * scale - 0.5
        start = (start + 0.5) * scale - 0.5
    return Trial(image=image, truth=truth, start=start)


def _cover(image: Image, shape: Floats, side: float, rng: np.random.Generator) -> None:
    """Paint a grey square somewhere within the shape's bounds."""
    low = shape.min(axis=0)
    room = shape.max(axis=0) - side - low
    left, top = (low + rng.random(2) * room).round().astype(int).tolist()
    corner = (left + round(side) - 1, top + round(side) - 1)
    cv2.rectangle(image, (left, top), corner, [int(rng.integers(256))] * 3, cv2.FILLED)


def evaluate(
    faces: Iterable[LabelledFace],
    model: Model,
    names: Sequence[str],
    device: str,
    conditions: Conditions,
) -> dict[str, Outcome]:
    """Each named method's outcome. Every point needs a place, but only labelled ones count."""
    fits = {name: fit_function(name, model, device, conditions.tracked_frames) for name in names}
    outcomes = {name: Outcome() for name in names}
    for number, face in enumerate(faces):
        trial = prepare_trial(face, model, conditions, seed=number)
        for name, outcome in outcomes.items():
            began = perf_counter()
            shape = fits[name](trial.image, trial.start)
            outcome.seconds.append(perf_counter() - began)
            outcome.shapes.append(shape)
            errors = point_errors(shape, trial.truth)[face.labelled]
            outcome.errors.append(float(errors.mean()))
            outcome.rms_errors.append(_rms_error(shape, trial.truth, face.labelled))
    return outcomes


def _rms_error(shape: Floats, truth: Floats, labelled: np.ndarray) -> float:
    rms = np.sqrt(((shape - truth)[labelled] ** 2).sum(axis=1).mean())
    between_eyes = np.linalg.norm(truth[LEFT_EYE].mean(axis=0) - truth[RIGHT_EYE].mean(axis=0))
    return float(rms / between_eyes)


def errors_by_yaw(
    faces: Sequence[LabelledFace], model: Model, errors: list[float]
) -> dict[str, float]:
    """Mean errors in bands of the labels' yaw, in degrees to either side."""
    params = model.shape_model.fit(np.array([face.points for face in faces]))
    bands = np.searchsorted(_YAW_EDGES_DEGREES, np.degrees(np.abs(params[:, YAW])))
    return {
        name: float(np.array(errors)[bands == band].mean())
        for band, name in enumerate(_YAW_BANDS)
        if band in bands
    }

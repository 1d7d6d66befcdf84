"""Point errors of fitting methods on labelled faces, each fitted from its box."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from time import perf_counter

import cv2
import numpy as np

from lineament.arrays import Floats, Image
from lineament.backends.layout import YAW
from lineament.fitters.gfrm import Gfrm
from lineament.model.model import Model
from lineament.shapes.boxes import shape_in_box, typical_box
from lineament.shapes.scheme import LEFT_EYE, RIGHT_EYE, error_over_eye_span
from lineament.shapes.similarity import as_complex, as_points
from lineament.sources.images import read_image
from lineament.tracking.aligner import Aligner
from lineament.training.data.datasets import LabelledFace

VARIANTS = ("gfrm-alone", "gfrm-unfused", "gfrm-po-alone", "gfrm-po-unfused", "pct-start")
"""Parts of methods, for comparison only."""
ACCURATE = 0.05
"""The paper's accurate fit: an RMS error under this share of the distance between the eyes."""
_ROUNDS_ALONE = 10
_TRACKED_SHIFT, _TRACKED_ROLL = 0.05, np.radians(5)

Method = Callable[[Image, Floats], Floats]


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
            "failed_percent": 100 * float(np.mean(errors > 10)),
            "milliseconds": 1e3 * float(np.median(self.seconds)),
        }


def method_named(name: str, model: Model, device: str, tracked_frames: int = 0) -> Method:
    """A method of the library, or one of `VARIANTS`."""
    base = (
        "pct-ram" if name == "pct-start" else name.removesuffix("-alone").removesuffix("-unfused")
    )
    fitter = Aligner(base if name in VARIANTS else name, model, device).fitter
    rng = np.random.default_rng(0)

    def whole(image: Image, start: Floats) -> Floats:
        points = fitter.fit(image, start[None])[0].points
        if tracked_frames:
            turn, centre = model.face_space.place(points)
            shift = _TRACKED_SHIFT * abs(turn) * np.exp(2j * np.pi * rng.random())
            roll = np.exp(1j * _TRACKED_ROLL * rng.choice([-1, 1]))
            points = as_points((as_complex(points) - centre) * roll + centre + shift)
        for _ in range(tracked_frames):
            points = fitter.fit(image, points[None], tracking=True)[0].points
        return points

    def part(image: Image, start: Floats) -> Floats:
        if not name.endswith("-alone"):
            (fit,) = fitter.fit(image, start[None], trace=True)
            start = fit.steps[0 if name == "pct-start" else fit.chosen].points
        if isinstance(fitter, Gfrm):
            for _ in range(_ROUNDS_ALONE if name.endswith("-alone") else 1):
                start = fitter.refine(
                    image, start, replace(fitter.fusion, anchor=0, blend=1)
                ).points
        return start

    return part if name in VARIANTS else whole


def prepared(
    face: LabelledFace, model: Model, conditions: Conditions, number: int
) -> tuple[Image, Floats, Floats]:
    """A face's image, true shape and start under the conditions. `number` seeds its occluder."""
    image, truth = read_image(face.image), face.points
    start = shape_in_box(model.face_space, face.box or typical_box(model.face_space, truth))
    width = float(np.ptp(truth[:, 0]))
    if conditions.occluder:
        rng, side = np.random.default_rng(number), conditions.occluder * width
        low = truth.min(axis=0)
        left, top = (
            (low + rng.random(2) * (truth.max(axis=0) - side - low)).round().astype(int).tolist()
        )
        corner = left + round(side) - 1, top + round(side) - 1
        cv2.rectangle(image, (left, top), corner, [int(rng.integers(256))] * 3, cv2.FILLED)
    if conditions.face_width and conditions.face_width < width:
        scale = conditions.face_width / width
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        truth, start = ((shape + 0.5) * scale - 0.5 for shape in (truth, start))
    return image, truth, start


def evaluate(
    faces: Iterable[LabelledFace],
    model: Model,
    names: Sequence[str],
    device: str,
    conditions: Conditions,
) -> dict[str, Outcome]:
    methods = {name: method_named(name, model, device, conditions.tracked_frames) for name in names}
    outcomes = {name: Outcome() for name in names}
    for number, face in enumerate(faces):
        image, truth, start = prepared(face, model, conditions, number)
        between_eyes = np.linalg.norm(truth[LEFT_EYE].mean(axis=0) - truth[RIGHT_EYE].mean(axis=0))
        for name, outcome in outcomes.items():
            began = perf_counter()
            shape = methods[name](image, start)
            outcome.seconds.append(perf_counter() - began)
            outcome.shapes.append(shape)
            outcome.errors.append(float(error_over_eye_span(shape, truth)))
            rms = np.sqrt(((shape - truth) ** 2).sum(axis=1).mean())
            outcome.rms_errors.append(float(rms / between_eyes))
    return outcomes


def errors_by_yaw(
    faces: Sequence[LabelledFace], model: Model, errors: list[float]
) -> dict[str, float]:
    """Mean errors in bands of the labels' yaw, in degrees to either side."""
    params = model.shape_model.fit(np.array([face.points for face in faces]))
    bands = np.searchsorted([10, 20, 30], np.degrees(np.abs(params[:, YAW])))
    return {
        name: float(np.array(errors)[bands == band].mean())
        for band, name in enumerate(("0-10", "10-20", "20-30", "30+"))
        if band in bands
    }

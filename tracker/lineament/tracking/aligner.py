"""Fitting one face whose place is known."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from lineament.arrays import Floats, Image, check_image
from lineament.choices import DEVICES
from lineament.errors import InputError
from lineament.fitters.base import Fit
from lineament.fitters.methods import METHODS, build_fitter, supported_methods
from lineament.model.files import load_model
from lineament.model.model import Model
from lineament.shapes.boxes import shape_in_box
from lineament.shapes.scheme import POINTS
from lineament.tracking.devices import choose_device


class Aligner:
    """A method, a model and a device, ready to fit. Give each thread its own."""

    def __init__(
        self, method: str = "dfrm", model: str | Path | Model = "default", device: str = "auto"
    ) -> None:
        for kind, name, names in (("method", method, METHODS), ("device", device, DEVICES)):
            if name not in names:
                raise InputError(f"There is no {kind} {name!r}: choose from {', '.join(names)}.")
        if not METHODS[method].on_cuda:
            if device == "cuda":
                raise InputError(f"The method {method} runs only on the CPU, not on cuda.")
            device = "cpu"
        self.method = method
        self.model = model if isinstance(model, Model) else load_model(model)
        if method not in (methods := supported_methods(self.model)):
            which = "This model" if isinstance(model, Model) else f"The model {model}"
            raise InputError(f"{which} is not trained for {method}, only for {', '.join(methods)}.")
        self.fitter, self.device = choose_device(
            device, lambda backend: build_fitter(method, self.model, backend), self.model.face_space
        )

    def fit(
        self,
        image: Image,
        box: Sequence[float] | None = None,
        points: ArrayLike | None = None,
        *,
        tracking: bool = False,
        trace: bool = False,
    ) -> Fit:
        """Fit from a `(left, top, right, bottom)` box, or from a `(68, 2)` starting shape.

        `tracking` runs only the steps that a tracked frame gets. `trace` fills `Fit.steps`.
        """
        image = check_image(image)
        if (box is None) == (points is None):
            raise InputError("Give either a box or starting points.")
        if box is not None:
            left, top, right, bottom = _numbers(box, (4,), "box").tolist()
            if right <= left or bottom <= top:
                raise InputError(f"The box {box} is empty: it is (left, top, right, bottom).")
            _require_overlap(image, left, top, right, bottom, "box")
            start = shape_in_box(self.model.face_space, (left, top, right, bottom))
        else:
            start = _numbers(points, (POINTS, 2), "starting shape")
            (left, top), (right, bottom) = start.min(axis=0), start.max(axis=0)
            _require_overlap(image, left, top, right, bottom, "starting shape")
        if self.model.face_space.width(start) < 1:
            raise InputError("The face to start from is less than a pixel wide.")
        return self.fitter.fit(image, start[None], tracking=tracking, trace=trace)[0]


def _numbers(values: object, shape: tuple[int, ...], name: str) -> Floats:
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {name} must be numbers of shape {shape}.") from error
    if array.shape != shape:
        raise InputError(f"The {name} must have shape {shape}, not {array.shape}.")
    if not (np.abs(array) < 1e6).all():
        raise InputError(f"The {name} must be finite pixel positions.")
    return array.astype(np.float32)


def _require_overlap(
    image: Image, left: float, top: float, right: float, bottom: float, name: str
) -> None:
    height, width = image.shape[:2]
    if right <= 0 or bottom <= 0 or left >= width or top >= height:
        raise InputError(f"The {name} lies outside the {width}x{height} image.")

"""One frame, fitted from any start by any method, with every step kept."""

from time import perf_counter
from typing import NamedTuple

from lineament.arrays import Floats, Image
from lineament.fitters.base import Fit
from lineament.model.model import Model
from lineament.tracking.aligner import Aligner

_TIMED_FITS = 3


class Inspection(NamedTuple):
    fit: Fit
    seconds: float
    """Of the same fit with no trace."""


class Inspector:
    """It has fitters of its own, so live tracking goes on beside it. One thread at a time."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._aligners: dict[str, Aligner] = {}

    def inspect(self, method: str, image: Image, start: Floats) -> Inspection:
        if method not in self._aligners:
            self._aligners[method] = Aligner(method, self.model, "cpu")
        fitter = self._aligners[method].fitter
        (fit,) = fitter.fit(image, start[None], trace=True)
        times = []
        for _ in range(_TIMED_FITS):
            began = perf_counter()
            fitter.fit(image, start[None])
            times.append(perf_counter() - began)
        return Inspection(fit=fit, seconds=min(times))

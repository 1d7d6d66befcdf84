"""Fitting a PCT appearance model by gradient ascent (Gao, Ekenel and Stiefelhagen, 2012)."""

import math

import numpy as np

from lineament.arrays import Floats, Image
from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.layout import POINTS
from lineament.fitters.dfrm import Dfrm
from lineament.fitters.model import Model
from lineament.responses.census import CensusCropper, PctScorer

_FIRST_STEP, _LAST_STEP = 0.015, 0.001  # RMS moves of the points, in face widths
_MOMENTUM = 0.6
_LIVE_TRIES = 25


def _length(vector: Floats) -> float:
    return math.sqrt(vector @ vector) + 1e-12


def climb(scorer: PctScorer, crop: Floats, params: Floats, tries: int) -> Floats:
    """Ascend F, with its shape prior, from `params`.

    A step that gains grows; one that loses is undone and halved. It stops after `tries` steps, or
    when the step falls below a thousandth of the face's width.
    """
    penalty = scorer.prior * scorer.image.shape_model.precisions

    def objective(params: Floats) -> tuple[float, Floats]:
        score, gradient = scorer.score(crop, params)
        return score - float(penalty @ params**2) / 2, gradient - penalty * params

    step, heading = _FIRST_STEP, np.zeros_like(params)
    best, gradient = objective(params)
    for _ in range(tries):
        uphill = scorer.spread**2 * gradient  # steepest ascent in the units that training used
        heading = _MOMENTUM * heading + uphill / _length(uphill)
        trial = params + heading * (step * POINTS**0.5 / _length(heading))
        score, slope = objective(trial)
        if score > best:
            params, best, gradient, step = trial, score, slope, 1.2 * step
        else:
            step, heading = step / 2, 0 * heading
            if step < _LAST_STEP:
                break
    return params


class Pct:
    """The score's basin is narrow, so a few coarse DFRM stages find the place to start."""

    def __init__(self, model: Model, method: str) -> None:
        assert model.pct_start is not None
        self._frame, self._coarse = model.frame, Dfrm(model.pct_start, CpuBackend())
        self._scorer = next(scorer for scorer in model.pct_scorers if scorer.method == method)
        self._cropper = CensusCropper(model.frame, self._scorer.image.face_width)

    def search(self, image: Image, start: Floats, tracking: bool) -> list[Floats]:
        coarse = self._coarse.fit(image, start[None], tracking=tracking)[0].points
        return [coarse, self.refine(image, coarse)]

    def refine(self, image: Image, start: Floats, tries: int = _LIVE_TRIES) -> Floats:
        """The method alone, from any shape."""
        shape_model, crop = self._scorer.image.shape_model, self._cropper.cut(image, start)
        params = climb(self._scorer, crop, shape_model.params(self._frame.upright(start)), tries)
        return self._frame.carry(shape_model.shapes(params), start)

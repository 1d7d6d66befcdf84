"""Fitting a PCT appearance model by gradient ascent (Gao, Ekenel and Stiefelhagen, 2012)."""

import numpy as np

from lineament.arrays import Floats, Image
from lineament.backends.base import Backend
from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.cpu.compiler import kernel
from lineament.fitters.base import Fitter
from lineament.fitters.dfrm import Dfrm
from lineament.fitters.scored import ScoredByExperts
from lineament.model.model import Model
from lineament.responses.census import CensusCropper, PctScorer
from lineament.responses.census_kernels import Terms, score_and_slope
from lineament.shapes.scheme import POINTS

_FIRST_STEP, _LAST_STEP = 0.015, 0.001  # RMS moves of the points, in face widths
_MOMENTUM = 0.6
_LIVE_TRIES = 25


def climb(scorer: PctScorer, crop: Floats, params: Floats, tries: int) -> Floats:
    """Ascend F, with its shape prior, from `params`.

    A step that gains grows; one that loses is undone and halved. It stops after `tries` steps, or
    when the step falls below a thousandth of the face's width.
    """
    penalty, spread = scorer.prior * scorer.image.shape_model.precisions, scorer.spread
    vectors = (vector.astype(float) for vector in (params, penalty, spread))
    return _climb(scorer.terms, crop, tries, *vectors)


@kernel  # as one call, it does not wait for the interpreter after every step
def _climb(
    terms: Terms, crop: Floats, tries: int, params: Floats, penalty: Floats, spread: Floats
) -> Floats:
    step, heading = _FIRST_STEP, np.zeros_like(params)
    best, gradient = _objective(terms, crop, params, penalty)
    for _ in range(tries):
        uphill = spread * spread * gradient  # steepest ascent in the units that training used
        heading = _MOMENTUM * heading + _unit(uphill)
        trial = params + step * POINTS**0.5 * _unit(heading)
        score, slope = _objective(terms, crop, trial, penalty)
        if score > best:
            params, best, gradient, step = trial, score, slope, 1.2 * step
        else:
            step, heading = step / 2, np.zeros_like(params)
            if step < _LAST_STEP:
                break
    return params


@kernel
def _objective(terms: Terms, crop: Floats, params: Floats, penalty: Floats) -> tuple[float, Floats]:
    score, gradient = score_and_slope(terms, crop, params)
    return score - (penalty * params * params).sum() / 2, gradient - penalty * params


@kernel
def _unit(vector: Floats) -> Floats:
    return vector / (np.sqrt((vector * vector).sum()) + 1e-12)


class Pct:
    """The score's basin is narrow, so a few coarse DFRM stages find the place to start."""

    def __init__(self, model: Model, method: str) -> None:
        assert model.pct_start is not None
        self._face_space, self._coarse = model.face_space, Dfrm(model.pct_start, CpuBackend())
        self._scorer = next(scorer for scorer in model.pct_scorers if scorer.method == method)
        self._cropper = CensusCropper(model.face_space, self._scorer.image.face_width)

    def search(self, image: Image, start: Floats, tracking: bool) -> list[Floats]:
        coarse = self._coarse.fit(image, start[None], tracking=tracking)[0].points
        return [coarse, self.refine(image, coarse)]

    def refine(self, image: Image, start: Floats, tries: int = _LIVE_TRIES) -> Floats:
        """The method alone, from any shape."""
        shape_model, crop = self._scorer.image.shape_model, self._cropper.cut(image, start)
        params = climb(
            self._scorer, crop, shape_model.params(self._face_space.upright(start)), tries
        )
        return self._face_space.carry(shape_model.shapes(params), start)


def build_pct(model: Model, backend: Backend, method: str) -> Fitter:
    return ScoredByExperts(Pct(model, method).search, model)

"""Fitting a PCT appearance model by gradient ascent (Gao, Ekenel and Stiefelhagen, 2012)."""

import numpy as np

from lineament.arrays import Floats, Image
from lineament.backends.base import Backend
from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.cpu.compiler import kernel
from lineament.fitters.base import Fitter
from lineament.fitters.dfrm import Dfrm
from lineament.fitters.scored import ScoredByDfrm
from lineament.model.model import Model
from lineament.responses.census import CensusCropper, PctScorer
from lineament.responses.census_kernels import ScoreTerms, score_and_slope
from lineament.shapes.scheme import POINTS

# A step's size is the RMS move of the points, in face widths.
_FIRST_STEP = 0.015
_SMALLEST_STEP = 0.001
_GROWTH_AFTER_A_GAIN = 1.2
_MOMENTUM = 0.6
_LIVE_TRIES = 25


def build_pct(model: Model, backend: Backend, method: str) -> Fitter:
    return ScoredByDfrm(Pct(model, method).find_steps, model)


class Pct:
    """The score's basin is narrow, so a few coarse DFRM stages find the place to start."""

    def __init__(self, model: Model, method: str) -> None:
        assert model.pct_start is not None
        self._face_space = model.face_space
        self._coarse = Dfrm(model.pct_start, CpuBackend())
        self._scorer = next(scorer for scorer in model.pct_scorers if scorer.method == method)
        self._cropper = CensusCropper(model.face_space, self._scorer.image.face_width)

    def find_steps(self, image: Image, start: Floats, tracking: bool) -> list[Floats]:
        """The coarse shape, and the refined one."""
        (coarse,) = self._coarse.fit(image, start[None], tracking=tracking)
        return [coarse.points, self.refine(image, coarse.points)]

    def refine(self, image: Image, start: Floats, tries: int = _LIVE_TRIES) -> Floats:
        """The method alone, from any shape."""
        shape_model = self._scorer.image.shape_model
        crop = self._cropper.cut(image, start)
        params = shape_model.params(self._face_space.upright(start))
        params = climb(self._scorer, crop, params, tries)
        return self._face_space.carry(shape_model.shapes(params), start)


def climb(scorer: PctScorer, crop: Floats, params: Floats, tries: int) -> Floats:
    """Ascend F, with its shape prior, from `params`.

    A step that gains grows; one that loses is undone and halved. It stops after `tries` steps, or
    when the step falls below a thousandth of the face's width.
    """
    prior = (scorer.prior * scorer.image.shape_model.precisions).astype(float)
    spread = scorer.spread.astype(float)
    return _climb(scorer.terms, crop, tries, params.astype(float), prior, spread)


@kernel  # as one call, it does not wait for the interpreter after every step
def _climb(
    terms: ScoreTerms, crop: Floats, tries: int, params: Floats, prior: Floats, spread: Floats
) -> Floats:
    step = _FIRST_STEP
    direction = np.zeros_like(params)
    score, gradient = _objective(terms, crop, params, prior)
    for _ in range(tries):
        uphill = spread * spread * gradient  # steepest ascent in the units that training used
        direction = _MOMENTUM * direction + _unit(uphill)
        trial = params + step * POINTS**0.5 * _unit(direction)
        trial_score, trial_gradient = _objective(terms, crop, trial, prior)
        if trial_score > score:
            params = trial
            score = trial_score
            gradient = trial_gradient
            step *= _GROWTH_AFTER_A_GAIN
        else:
            direction = np.zeros_like(params)
            step /= 2
            if step < _SMALLEST_STEP:
                break
    return params


@kernel
def _objective(
    terms: ScoreTerms, crop: Floats, params: Floats, prior: Floats
) -> tuple[float, Floats]:
    """F less the Gaussian shape prior's penalty, and the gradient of that."""
    score, gradient = score_and_slope(terms, crop, params)
    return score - (prior * params * params).sum() / 2, gradient - prior * params


@kernel
def _unit(vector: Floats) -> Floats:
    """The vector at length 1, or zeros if it has no length."""
    return vector / (np.sqrt((vector * vector).sum()) + 1e-12)

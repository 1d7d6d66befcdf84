"""Average frequency of convergence (AFC) against starting noise, as in Gao et al. (2012)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats
from lineament.fitters.pct import climb
from lineament.responses.census import CensusCropper, PctScorer
from lineament.shapes.model2d import SIMILARITY_MODES
from lineament.shapes.similarity import FaceSpace
from lineament.training.cascade.pct import train_pct
from lineament.training.data.pictures import Picture
from lineament.training.progress import Progress
from lineament.training.recipe import PctMethod, PctRecipe

NOISES = (0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6)
# A fit has converged if it is within a pixel of the truth, on a face of the paper's size.
_FACE_PIXELS = 40
_CONVERGED_PIXELS = 1.0
_RANDOM_PAIRS = (1, 5, 10, 15, 21)
_MOST_TRIES = 100
_STARTS_PER_FACE = 2
_TRAININGS = 3  # chance in boosting moves a single one's result by about two points


def _converged(shape: Floats, truth: Floats) -> bool:
    rms = np.sqrt(((shape - truth) ** 2).sum(axis=1).mean())
    return bool(_FACE_PIXELS * rms < _CONVERGED_PIXELS)


def representable_share(
    scorer: PctScorer, face_space: FaceSpace, pictures: Sequence[Picture]
) -> float:
    """The share of faces for which even the model's nearest shape would count as converged."""
    model = scorer.image.shape_model
    truths = face_space.upright(np.array([picture.points for picture in pictures]))
    nearest = model.shapes(model.params(truths))
    return float(np.mean(list(map(_converged, nearest, truths))))


def converged_share(
    scorer: PctScorer, face_space: FaceSpace, pictures: Sequence[Picture], noise: float
) -> float:
    """The share of fits that converge, from Gaussian noise of `noise` deviations on each mode."""
    model = scorer.image.shape_model
    cropper = CensusCropper(face_space, scorer.image.face_width)
    rng = np.random.default_rng(0)
    outcomes = []
    for picture in pictures:
        crop = cropper.cut(picture.image, picture.points)
        truth = face_space.upright(picture.points)
        moves = noise * model.deviations * rng.standard_normal((_STARTS_PER_FACE, len(model.modes)))
        moves[:, :SIMILARITY_MODES] = 0
        for start in model.params(truth) + moves:
            fitted = model.shapes(climb(scorer, crop, start, _MOST_TRIES))
            outcomes.append(_converged(fitted, truth))
    return float(np.mean(outcomes))


class ConvergenceResults(NamedTuple):
    """Shares are in %, and are means over the trainings. The scorers are those of the first."""

    scorers: dict[str, PctScorer]
    curves: dict[str, list[float]]
    by_random_pairs: dict[int, float]
    representable: dict[str, float]


def run_protocol(
    training: Sequence[Picture],
    unseen: Sequence[Picture],
    face_space: FaceSpace,
    progress: Progress,
) -> ConvergenceResults:
    """Train each method at the paper's size, and measure it on those faces and on `unseen`."""
    recipe = PctRecipe()
    chosen = np.random.default_rng(0).permutation(len(training))[: recipe.faces]
    seen = [training[index] for index in chosen.tolist()]

    def trained(method: PctMethod, random_pairs: int = 0) -> list[PctScorer]:
        settings = recipe.model_copy(update={"random_pairs": random_pairs})
        rngs = [np.random.default_rng(seed) for seed in range(_TRAININGS)]
        return [train_pct(settings, method, seen, face_space, rng, progress) for rng in rngs]

    def percent(scorers: list[PctScorer], pictures: Sequence[Picture], noise: float) -> float:
        shares = [converged_share(scorer, face_space, pictures, noise) for scorer in scorers]
        return 100 * float(np.mean(shares))

    by_method = {method: trained(method) for method in recipe.methods}
    curves = {}
    representable = {}
    for name, pictures in (("seen", seen), ("unseen", unseen)):
        for method, scorers in by_method.items():
            curve = [percent(scorers, pictures, noise) for noise in progress(NOISES, method)]
            curves[f"{method}, {name}"] = curve
        share = representable_share(by_method["pct-ram"][0], face_space, pictures)
        representable[name] = 100 * share
    by_random_pairs = {
        pairs: percent(trained("pct-ram", pairs), unseen, NOISES[-1]) for pairs in _RANDOM_PAIRS
    }
    return ConvergenceResults(
        scorers={method: scorers[0] for method, scorers in by_method.items()},
        curves=curves,
        by_random_pairs=by_random_pairs,
        representable=representable,
    )

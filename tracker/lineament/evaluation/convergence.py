"""Average frequency of convergence (AFC) against starting noise, as in Gao et al. (2012)."""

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
_FACE_PIXELS, _CONVERGED_PIXELS = 40, 1.0
_RANDOM_PAIRS = (1, 5, 10, 15, 21)
_TRIES, _TRIALS = 100, 2
_TRAININGS = 3  # chance in boosting moves a single one's result by about two points


def _converged(shape: Floats, truth: Floats) -> bool:
    rms = np.sqrt(((shape - truth) ** 2).sum(axis=1).mean())
    return bool(_FACE_PIXELS * rms < _CONVERGED_PIXELS)


def representable_share(scorer: PctScorer, face_space: FaceSpace, pictures: list[Picture]) -> float:
    """The share of faces for which even the model's nearest shape would count as converged."""
    model = scorer.image.shape_model
    truths = face_space.upright(np.array([picture.points for picture in pictures]))
    return float(np.mean(list(map(_converged, model.shapes(model.params(truths)), truths))))


def convergence(
    scorer: PctScorer, face_space: FaceSpace, pictures: list[Picture], noise: float, trials: int
) -> float:
    """The share of fits that converge, from Gaussian noise of `noise` deviations on each mode."""
    model, rng = scorer.image.shape_model, np.random.default_rng(0)
    cropper, outcomes = CensusCropper(face_space, scorer.image.face_width), []
    for picture in pictures:
        crop, truth = cropper.cut(picture.image, picture.points), face_space.upright(picture.points)
        moves = noise * model.deviations * rng.standard_normal((trials, len(model.modes)))
        moves[:, :SIMILARITY_MODES] = 0
        for start in model.params(truth) + moves:
            outcomes.append(_converged(model.shapes(climb(scorer, crop, start, _TRIES)), truth))
    return float(np.mean(outcomes))


class Findings(NamedTuple):
    """Shares are in %, and are means over the trainings. The scorers are those of the first."""

    scorers: dict[str, PctScorer]
    curves: dict[str, list[float]]
    by_random_pairs: dict[int, float]
    representable: dict[str, float]


def run_protocol(
    training: list[Picture], unseen: list[Picture], face_space: FaceSpace, progress: Progress
) -> Findings:
    """Train each method at the paper's size, and measure it on those faces and on `unseen`."""
    recipe = PctRecipe()
    seen = [
        training[i] for i in np.random.default_rng(0).permutation(len(training))[: recipe.faces]
    ]
    sets = {"seen": seen, "unseen": unseen}

    def trained(method: PctMethod, random_pairs: int = 0) -> list[PctScorer]:
        settings = recipe.model_copy(update={"random_pairs": random_pairs})
        rngs = map(np.random.default_rng, range(_TRAININGS))
        return [train_pct(settings, method, seen, face_space, rng, progress) for rng in rngs]

    def percent(repeats: list[PctScorer], pictures: list[Picture], noise: float) -> float:
        shares = [convergence(scorer, face_space, pictures, noise, _TRIALS) for scorer in repeats]
        return 100 * float(np.mean(shares))

    by_method = {method: trained(method) for method in recipe.methods}
    scorers: dict[str, PctScorer] = {method: each[0] for method, each in by_method.items()}
    curves = {
        f"{method}, {name}": [
            percent(repeats, pictures, noise) for noise in progress(NOISES, method)
        ]
        for name, pictures in sets.items()
        for method, repeats in by_method.items()
    }
    by_pairs = {r: percent(trained("pct-ram", r), unseen, NOISES[-1]) for r in _RANDOM_PAIRS}
    reach = {
        name: 100 * representable_share(scorers["pct-ram"], face_space, faces)
        for name, faces in sets.items()
    }
    return Findings(scorers, curves, by_pairs, reach)

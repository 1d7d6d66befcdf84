"""Boosting the PCT appearance models: Algorithm 1 of Gao, Ekenel and Stiefelhagen (2012).

The ranking model learns from pairs of shapes, and the baseline from single shapes. Both are
comparisons here: a single shape is one that is compared with nothing.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats, Ints
from lineament.responses.census import CensusCropper, PctScorer, ShapeFreeImage
from lineament.shapes.model2d import SIMILARITY_MODES
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import FaceSpace
from lineament.training.cascade.shape_models import learn_shape_model_2d
from lineament.training.cascade.solvers import linear_svm
from lineament.training.data.pictures import Picture
from lineament.training.progress import Progress
from lineament.training.recipe import PctMethod, PctRecipe

_SCALES = 3
_SAMPLES_PER_ROUND = 3000
_SVM_RIDGE = 1e-4
_GAINS = np.array([0.25, 0.5, 1, 2], np.float32)
_THRESHOLD_QUANTILES = [15, 35, 50, 65, 85]


class _Comparisons(NamedTuple):
    first: Ints
    second: Ints | None
    labels: Floats
    """1 where `first` is the better of its pair, or is aligned."""


def train_pct(
    recipe: PctRecipe,
    method: PctMethod,
    pictures: list[Picture],
    face_space: FaceSpace,
    rng: np.random.Generator,
    progress: Progress,
) -> PctScorer:
    pictures, tuning = pictures[: recipe.faces], recipe.methods[method]
    upright = face_space.upright(np.array([picture.points for picture in pictures]))
    shape_model = learn_shape_model_2d(upright, SIMILARITY_MODES + recipe.modes)
    scales = _SCALES if method == "ms-pct-ram" else 1
    image = ShapeFreeImage(
        shape_model, recipe.face_width, recipe.side, scales, recipe.reach, recipe.steepness
    )
    spread = shape_model.deviations * tuning.noise
    spread[:SIMILARITY_MODES] = tuning.rigid_noise * np.sqrt(POINTS)
    pixels, rungs = _ladders(recipe, image, spread, pictures, face_space, rng)
    comparisons = (
        _singles(rungs) if method == "pct-bam" else _pairs(rungs, recipe.random_pairs, rng)
    )

    # Both classes of the baseline weigh the same, though there are far fewer aligned shapes.
    positive = comparisons.labels > 0
    shares = np.where(positive, 1 / positive.sum(), 1 / max(1, (~positive).sum()))  # line 1
    weak = []
    for _ in progress(range(recipe.rankers), method):
        shares /= shares.sum()  # line 7
        place, weights, threshold = _best_weak(recipe, image, pixels, comparisons, shares, rng)
        margins = _features(image, pixels[image.neighbourhoods[place]]) @ weights - threshold
        shares *= np.exp(-comparisons.labels * _verdicts(margins, comparisons))  # line 6
        weak.append((place, weights, threshold))
    places, *arrays = zip(*weak, strict=True)
    weights, thresholds = (np.array(array, np.float32) for array in arrays)
    return PctScorer(method, image, places, weights, thresholds, spread, tuning.prior)


def _ladders(
    recipe: PctRecipe,
    image: ShapeFreeImage,
    spread: Floats,
    pictures: list[Picture],
    face_space: FaceSpace,
    rng: np.random.Generator,
) -> tuple[Floats, Ints]:
    """Shape-free images as `(pixels, samples)`, and their numbers by direction and distance."""
    model, cropper = image.shape_model, CensusCropper(face_space, image.face_width)
    each = 1 + recipe.directions * recipe.steps
    distances = np.arange(1, recipe.steps + 1)[:, None] / recipe.steps
    pixels = np.empty((image.side**2 + len(image.pooled_from), len(pictures) * each), np.float32)
    for index, picture in enumerate(pictures):
        crop = cropper.cut(picture.image, picture.points)
        truth = model.params(face_space.upright(picture.points))
        moves = rng.standard_normal((recipe.directions, 1, len(spread))) * spread * distances
        shapes = model.shapes(np.vstack([truth, truth + moves.reshape(-1, len(spread))]))
        warped = np.array([image.warp(crop, shape) for shape in shapes])
        pixels[:, index * each : (index + 1) * each] = warped.T
    rungs = np.pad(np.arange(1, each).reshape(recipe.directions, -1), ((0, 0), (1, 0)))
    return pixels, (each * np.arange(len(pictures))[:, None, None] + rungs).reshape(
        -1, rungs.shape[1]
    )


def _pairs(rungs: Ints, random_pairs: int, rng: np.random.Generator) -> _Comparisons:
    """Neighbours along each direction, or R of all its ordered pairs."""
    first, second = rungs[:, :-1], rungs[:, 1:]
    if random_pairs:
        every = np.array(list(combinations(range(rungs.shape[1]), 2)))
        chosen = every[rng.random((len(rungs), len(every))).argsort(axis=1)[:, :random_pairs]]
        first, second = (np.take_along_axis(rungs, chosen[..., end], axis=1) for end in range(2))
    return _Comparisons(first.ravel(), second.ravel(), np.ones(first.size, np.float32))


def _singles(rungs: Ints) -> _Comparisons:
    samples = np.unique(rungs)
    return _Comparisons(
        samples, None, np.where(np.isin(samples, rungs[:, 0]), 1, -1).astype(np.float32)
    )


def _features(image: ShapeFreeImage, neighbours: Floats) -> Floats:
    """`(samples, 9)` from `(9, samples)` pixels."""
    places = np.arange(neighbours.size).reshape(-1, 9)
    return image.features(np.ascontiguousarray(neighbours.T).ravel(), places)


def _verdicts(margins: Floats, comparisons: _Comparisons) -> Floats:
    """h of Eq. 8, in (-1, 1), for `(..., samples)` arguments of Eq. 6."""
    weak = np.arctan(margins) / np.float32(np.pi)
    if comparisons.second is None:
        return 2 * weak[..., comparisons.first]
    return weak[..., comparisons.first] - weak[..., comparisons.second]


def _best_weak(
    recipe: PctRecipe,
    image: ShapeFreeImage,
    pixels: Floats,
    comparisons: _Comparisons,
    shares: Floats,
    rng: np.random.Generator,
) -> tuple[int, Floats, float]:
    """Line 3, on comparisons drawn by their weights and on a random few of the image's places."""
    drawn = np.sort(rng.choice(len(shares), _SAMPLES_PER_ROUND, p=shares))
    labels, first = comparisons.labels[drawn], np.arange(len(drawn))
    samples, few = comparisons.first[drawn], _Comparisons(first, None, labels)
    if comparisons.second is not None:
        samples = np.concatenate([samples, comparisons.second[drawn]])
        few = few._replace(second=first + len(first))
    candidates = []
    for place in rng.permutation(len(image.neighbourhoods))[: recipe.candidates]:
        features = _features(image, pixels[image.neighbourhoods[place][:, None], samples])
        if few.second is None:
            weights, _ = linear_svm(features, labels, _SVM_RIDGE)
        else:  # RankSVM (Eqs. 4 and 5) is an SVM on differences, half of them negated
            signs = np.float32(1) - 2 * (first % 2).astype(np.float32)
            differences = (features[first] - features[few.second]) * signs[:, None]
            weights, _ = linear_svm(differences, signs, _SVM_RIDGE)
        outputs = features @ weights.astype(np.float32)
        thresholds = np.percentile(outputs[::8], _THRESHOLD_QUANTILES).astype(np.float32)
        margins = _GAINS[:, None, None] * (outputs - thresholds[:, None])
        losses = ((labels - _verdicts(margins, few)) ** 2).mean(axis=-1)
        gain, threshold = np.unravel_index(losses.argmin(), losses.shape)
        scale = _GAINS[gain]
        candidates.append(
            (losses.min(), int(place), scale * weights, float(scale * thresholds[threshold]))
        )
    _, place, weights, limit = min(candidates, key=lambda candidate: candidate[0])
    return place, weights.astype(np.float32), limit

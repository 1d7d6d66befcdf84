"""Boosting the PCT appearance models: Algorithm 1 of Gao, Ekenel and Stiefelhagen (2012).

The ranking model learns from pairs of shapes, and the baseline from single shapes. Both are
held as comparisons: those of the baseline have no second shape.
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
    """Numbers of samples."""

    first: Ints
    second: Ints | None
    labels: Floats
    """1 where `first` is the better of its pair, or is aligned."""


class _WeakRanker(NamedTuple):
    """Eq. 6: a linear score of the census features at one place of the shape-free image."""

    place: int
    weights: Floats
    threshold: float
    loss: float


def train_pct(
    recipe: PctRecipe,
    method: PctMethod,
    pictures: list[Picture],
    face_space: FaceSpace,
    rng: np.random.Generator,
    progress: Progress,
) -> PctScorer:
    pictures = pictures[: recipe.faces]
    tuning = recipe.methods[method]
    upright = face_space.upright(np.array([picture.points for picture in pictures]))
    shape_model = learn_shape_model_2d(upright, SIMILARITY_MODES + recipe.modes)
    image = ShapeFreeImage(
        shape_model=shape_model,
        face_width=recipe.face_width,
        side=recipe.side,
        scales=_SCALES if method == "ms-pct-ram" else 1,
        reach=recipe.reach,
        steepness=recipe.steepness,
    )
    spread = shape_model.deviations * tuning.noise
    spread[:SIMILARITY_MODES] = tuning.rigid_noise * np.sqrt(POINTS)
    pixels = _perturbed_images(recipe, image, spread, pictures, face_space, rng)
    paths = _paths(recipe, len(pictures))
    if method == "pct-bam":
        comparisons = _singles(paths)
    else:
        comparisons = _pairs(paths, recipe.random_pairs, rng)

    # Both classes of the baseline weigh the same, though there are far fewer aligned shapes.
    positive = comparisons.labels > 0
    shares = np.where(positive, 1 / positive.sum(), 1 / max(1, (~positive).sum()))  # line 1
    rankers = []
    for _ in progress(range(recipe.rankers), method):
        shares /= shares.sum()  # line 7
        ranker = _best_ranker(recipe, image, pixels, comparisons, shares, rng)
        features = _features(image, pixels[image.neighbourhoods[ranker.place]])
        margins = features @ ranker.weights - ranker.threshold
        shares *= np.exp(-comparisons.labels * _verdicts(margins, comparisons))  # line 6
        rankers.append(ranker)
    return PctScorer(
        method=method,
        image=image,
        places=tuple(ranker.place for ranker in rankers),
        weights=np.array([ranker.weights for ranker in rankers], np.float32),
        thresholds=np.array([ranker.threshold for ranker in rankers], np.float32),
        spread=spread,
        prior=tuning.prior,
    )


def _perturbed_images(
    recipe: PctRecipe,
    image: ShapeFreeImage,
    spread: Floats,
    pictures: list[Picture],
    face_space: FaceSpace,
    rng: np.random.Generator,
) -> Floats:
    """Shape-free images as `(pixels, samples)`.

    A picture's samples are its true shape, and then the steps away from it along each direction.
    """
    model = image.shape_model
    cropper = CensusCropper(face_space, image.face_width)
    per_picture = 1 + recipe.directions * recipe.steps
    distances = np.arange(1, recipe.steps + 1)[:, None] / recipe.steps
    pixel_count = image.side**2 + len(image.pooled_from)
    pixels = np.empty((pixel_count, len(pictures) * per_picture), np.float32)
    for index, picture in enumerate(pictures):
        crop = cropper.cut(picture.image, picture.points)
        truth = model.params(face_space.upright(picture.points))
        moves = rng.standard_normal((recipe.directions, 1, len(spread))) * spread * distances
        shapes = model.shapes(np.vstack([truth, truth + moves.reshape(-1, len(spread))]))
        warped = np.array([image.warp(crop, shape) for shape in shapes])
        pixels[:, index * per_picture : (index + 1) * per_picture] = warped.T
    return pixels


def _paths(recipe: PctRecipe, picture_count: int) -> Ints:
    """A row for each picture and direction: the numbers of its samples, from the truth outwards."""
    per_picture = 1 + recipe.directions * recipe.steps
    steps = np.arange(1, per_picture).reshape(recipe.directions, recipe.steps)
    from_truth = np.pad(steps, ((0, 0), (1, 0)))
    firsts = per_picture * np.arange(picture_count)
    return (firsts[:, None, None] + from_truth).reshape(-1, 1 + recipe.steps)


def _pairs(paths: Ints, random_pairs: int, rng: np.random.Generator) -> _Comparisons:
    """Neighbours along each direction, or R of all its ordered pairs."""
    first = paths[:, :-1]
    second = paths[:, 1:]
    if random_pairs:
        all_pairs = np.array(list(combinations(range(paths.shape[1]), 2)))
        order = rng.random((len(paths), len(all_pairs))).argsort(axis=1)
        chosen = all_pairs[order[:, :random_pairs]]
        first = np.take_along_axis(paths, chosen[..., 0], axis=1)
        second = np.take_along_axis(paths, chosen[..., 1], axis=1)
    labels = np.ones(first.size, np.float32)
    return _Comparisons(first=first.ravel(), second=second.ravel(), labels=labels)


def _singles(paths: Ints) -> _Comparisons:
    samples = np.unique(paths)
    labels = np.where(np.isin(samples, paths[:, 0]), 1, -1).astype(np.float32)
    return _Comparisons(first=samples, second=None, labels=labels)


def _features(image: ShapeFreeImage, neighbours: Floats) -> Floats:
    """`(samples, 9)` from `(9, samples)` pixels."""
    places = np.arange(neighbours.size).reshape(-1, 9)
    return image.features(np.ascontiguousarray(neighbours.T).ravel(), places)


def _verdicts(margins: Floats, comparisons: _Comparisons) -> Floats:
    """h of Eq. 8, in (-1, 1), for `(..., samples)` arguments of Eq. 6."""
    scores = np.arctan(margins) / np.float32(np.pi)
    if comparisons.second is None:
        return 2 * scores[..., comparisons.first]
    return scores[..., comparisons.first] - scores[..., comparisons.second]


def _best_ranker(
    recipe: PctRecipe,
    image: ShapeFreeImage,
    pixels: Floats,
    comparisons: _Comparisons,
    shares: Floats,
    rng: np.random.Generator,
) -> _WeakRanker:
    """Line 3, on comparisons drawn by their weights and on a random few of the image's places."""
    drawn = np.sort(rng.choice(len(shares), _SAMPLES_PER_ROUND, p=shares))
    samples = comparisons.first[drawn]
    # The drawn comparisons, with their samples numbered by their place in `samples`.
    few = _Comparisons(first=np.arange(len(drawn)), second=None, labels=comparisons.labels[drawn])
    if comparisons.second is not None:
        samples = np.concatenate([samples, comparisons.second[drawn]])
        few = few._replace(second=few.first + len(drawn))
    candidates = []
    for place in rng.permutation(len(image.neighbourhoods))[: recipe.candidates].tolist():
        features = _features(image, pixels[image.neighbourhoods[place][:, None], samples])
        candidates.append(_ranker_at(place, features, few))
    return min(candidates, key=lambda candidate: candidate.loss)


def _ranker_at(place: int, features: Floats, comparisons: _Comparisons) -> _WeakRanker:
    """An SVM on one place's features, with the gain and the threshold that suit it best."""
    if comparisons.second is None:
        weights, _ = linear_svm(features, comparisons.labels, _SVM_RIDGE)
    else:  # RankSVM (Eqs. 4 and 5) is an SVM on differences, half of them negated
        signs = np.float32(1) - 2 * (comparisons.first % 2).astype(np.float32)
        differences = features[comparisons.first] - features[comparisons.second]
        weights, _ = linear_svm(differences * signs[:, None], signs, _SVM_RIDGE)
    outputs = features @ weights.astype(np.float32)
    thresholds = np.percentile(outputs[::8], _THRESHOLD_QUANTILES).astype(np.float32)
    margins = _GAINS[:, None, None] * (outputs - thresholds[:, None])
    losses = ((comparisons.labels - _verdicts(margins, comparisons)) ** 2).mean(axis=-1)
    best_gain, best_threshold = np.unravel_index(losses.argmin(), losses.shape)
    gain = _GAINS[best_gain]
    return _WeakRanker(
        place=place,
        weights=(gain * weights).astype(np.float32),
        threshold=float(gain * thresholds[best_threshold]),
        loss=float(losses.min()),
    )

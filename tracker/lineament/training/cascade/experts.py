"""Training HOG patch experts (Eqs. 2 and 3) and the model of their response maps (Eq. 5)."""

from dataclasses import replace

import numpy as np

from lineament.arrays import Floats, Ints
from lineament.backends.cpu.hog import gather_patches
from lineament.backends.layout import ORIENTATIONS
from lineament.responses.experts import HogExperts
from lineament.responses.map_model import MapModel
from lineament.responses.scene import Scene
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import as_points
from lineament.training.cascade.solvers import linear_svm, logistic_regression, principal_axes
from lineament.training.cascade.starts import jittered
from lineament.training.data.pictures import Picture
from lineament.training.progress import Progress
from lineament.training.recipe import Jitter, StageRecipe

_MOST_PICTURES = 4000
_SVM_RIDGE = 0.01
_LOGISTIC_RIDGE = 1e-3
_NEGATIVES = 3  # patches beside a landmark, for each one on it
_NEAREST_NEGATIVE = 1.9  # cells
_CROP_JITTER = Jitter(shift=0.02, scale=0.04, roll_degrees=4)
_FEWEST_IN_VIEW = 50


def members(views: Ints, view: int) -> Ints:
    """The indices of the samples in a view, or of all samples if the view has too few."""
    chosen = np.flatnonzero(views == view)
    return chosen if len(chosen) >= _FEWEST_IN_VIEW else np.arange(len(views))


def train_experts(
    recipe: StageRecipe,
    pictures_by_view: list[list[Picture]],
    scene: Scene,
    rng: np.random.Generator,
    progress: Progress,
) -> HogExperts:
    """An SVM for each view and landmark, with the logistic that makes its score a probability."""
    expert_shape = (ORIENTATIONS, recipe.patch, recipe.patch)
    weights = np.zeros((len(pictures_by_view), POINTS, *expert_shape), np.float32)
    biases = np.zeros(weights.shape[:2], np.float32)
    blank = HogExperts(
        face_width=recipe.face_width,
        window=recipe.window,
        weights=weights.copy(),
        biases=biases.copy(),
    )
    for view, pictures in enumerate(pictures_by_view):
        # A profile's landmarks look like nothing that one linear filter could also match.
        whole = [picture for picture in pictures if picture.labelled.all()] or pictures
        patches = _patches(blank, whole[:_MOST_PICTURES], scene, rng)
        aligned = np.tile(np.arange(1 + _NEGATIVES) == 0, len(patches)).astype(np.float32)
        for point in progress(range(POINTS), f"Experts at {recipe.face_width} px"):
            inputs = patches[:, :, point].reshape(len(aligned), -1)
            inputs -= inputs.mean(axis=1, keepdims=True)
            svm, _ = linear_svm(inputs, 2 * aligned - 1, _SVM_RIDGE)
            slopes, bias = logistic_regression(inputs @ svm[:, None], aligned, _LOGISTIC_RIDGE)
            weights[view, point] = slopes[0] * (svm - svm.mean()).reshape(expert_shape)
            biases[view, point] = bias
    return replace(blank, weights=weights / recipe.softness, biases=biases / recipe.softness)


def _patches(
    experts: HogExperts, pictures: list[Picture], scene: Scene, rng: np.random.Generator
) -> Floats:
    """`(pictures, 1 + negatives, 68, 8, patch * patch)`: on each landmark, then beside it."""
    responder = experts.bind(scene)
    width = float(experts.face_width)
    farthest = experts.window / 2 + 0.5
    places = (1 + _NEGATIVES, POINTS)
    patches = np.empty((len(pictures), *places, ORIENTATIONS, experts.patch**2), np.float32)
    for index, picture in enumerate(pictures):
        start = jittered(scene.face_space, picture.points[None], _CROP_JITTER, rng)
        scene.load(picture.image, start)
        responder.cropper.place(start)
        responder.extract()
        truth = scene.face_space.upright(picture.points, by=start[0])
        distances = rng.uniform(_NEAREST_NEGATIVE, farthest, places)
        distances[0] = 0
        directions = np.exp(2j * np.pi * rng.random(places))
        offsets = as_points(experts.spacing * distances * directions)
        for centres, out in zip(truth + offsets, patches[index], strict=True):
            gather_patches(responder.features, centres[None], width, experts.patch, out[None])
    return patches


def train_map_model(maps: Floats, views: Ints, view_count: int, components: int) -> MapModel:
    """PCA of `(samples, 68, window, window)` maps, for each view and landmark."""
    flat = maps.reshape(len(maps), POINTS, -1)
    means = np.empty((view_count, *flat.shape[1:]), np.float32)
    bases = np.empty((view_count, POINTS, components, flat.shape[2]), np.float32)
    for view in range(view_count):
        chosen = flat[members(views, view)]
        means[view] = chosen.mean(axis=0)
        for point in range(POINTS):
            bases[view, point], _ = principal_axes(chosen[:, point], components)
    return MapModel(means=means, bases=bases)

"""Training HOG patch experts (Eqs. 2 and 3) and the model of their response maps (Eq. 5)."""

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
_NEGATIVES = 3
_NEAREST_NEGATIVE = 1.9  # cells
_CROP_JITTER = Jitter(shift=0.02, scale=0.04, roll_degrees=4)
_FEWEST_IN_VIEW = 50


def members(views: Ints, view: int) -> Ints:
    """Those in a view. A view that the data hardly reaches learns from everyone."""
    chosen = np.flatnonzero(views == view)
    return chosen if len(chosen) >= _FEWEST_IN_VIEW else np.arange(len(views))


def train_experts(
    recipe: StageRecipe,
    pictures_by_view: list[list[Picture]],
    scene: Scene,
    rng: np.random.Generator,
    progress: Progress,
) -> HogExperts:
    shape = len(pictures_by_view), POINTS, ORIENTATIONS, recipe.patch, recipe.patch
    weights, biases = np.zeros(shape, np.float32), np.zeros(shape[:2], np.float32)
    blank = HogExperts(recipe.face_width, recipe.window, weights.copy(), biases.copy())
    for view, pictures in enumerate(pictures_by_view):
        patches = _patches(blank, pictures[:_MOST_PICTURES], scene, rng)
        aligned = np.tile(np.arange(1 + _NEGATIVES) == 0, len(patches)).astype(np.float32)
        for point in progress(range(POINTS), f"Experts at {recipe.face_width} px"):
            inputs = patches[:, :, point].reshape(len(aligned), -1)
            inputs -= inputs.mean(axis=1, keepdims=True)
            svm, _ = linear_svm(inputs, 2 * aligned - 1, _SVM_RIDGE)
            (slope,), biases[view, point] = logistic_regression(
                inputs @ svm[:, None], aligned, 1e-3
            )
            weights[view, point] = slope * (svm - svm.mean()).reshape(shape[2:])
    return HogExperts(
        recipe.face_width, recipe.window, weights / recipe.softness, biases / recipe.softness
    )


def _patches(
    experts: HogExperts, pictures: list[Picture], scene: Scene, rng: np.random.Generator
) -> Floats:
    """`(pictures, 1 + negatives, 68, 8, patch * patch)`: on each landmark, then beside it."""
    responder, width = experts.bind(scene), float(experts.face_width)
    shape = POINTS, ORIENTATIONS, experts.patch**2
    patches = np.empty((len(pictures), 1 + _NEGATIVES, *shape), np.float32)
    for index, picture in enumerate(pictures):
        crop = jittered(scene.face_space, picture.points[None], _CROP_JITTER, rng)
        scene.load(picture.image, crop)
        responder.cropper.place(crop)
        responder.extract()
        truth = scene.face_space.upright(picture.points, by=crop[0])
        distances = rng.uniform(
            _NEAREST_NEGATIVE, experts.window / 2 + 0.5, (1 + _NEGATIVES, POINTS)
        )
        distances[0] = 0
        beside = as_points(
            experts.spacing * distances * np.exp(2j * np.pi * rng.random(distances.shape))
        )
        for centres, out in zip(truth + beside, patches[index], strict=True):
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
    return MapModel(means, bases)

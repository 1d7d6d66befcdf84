"""The appearance models of Gao, Ekenel and Stiefelhagen (2012): a score that rises to the truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lineament.arrays import Floats, Image, Ints, seal_weights
from lineament.backends.cpu.backend import CpuBackend
from lineament.errors import ModelError
from lineament.responses import census_kernels
from lineament.responses.census_kernels import NEIGHBOURS, POOLED, ScoreTerms
from lineament.responses.experts import FACE_WIDTHS
from lineament.responses.scene import Cropper, Scene
from lineament.shapes.mesh import PiecewiseAffine
from lineament.shapes.model2d import ShapeModel2D
from lineament.shapes.similarity import FaceSpace

_CROP_WIDTHS = 1.7  # the crop's side, in face widths
_FEATURE_SIDE = 3
_MOST_SCALES = 4
_LONGEST_SIDE = 128
_SHORTEST_REACH = 0.5
_LONGEST_REACH = 2


@dataclass(frozen=True, eq=False)
class ShapeFreeImage:
    """A face warped onto the mean shape. Its pixels are one flat list: each scale, row by row."""

    shape_model: ShapeModel2D
    face_width: int
    """Pixels across the face in the crop that is warped."""
    side: int
    """In pixels, of the largest copy."""
    scales: int
    """How many copies there are, each half the size of the one before."""
    reach: float
    """The image's side, in face widths."""
    steepness: float
    """Of the sigmoid S, per standard deviation of the crop's grey."""

    def __post_init__(self) -> None:
        if not (
            1 <= self.scales <= _MOST_SCALES
            and self.side <= _LONGEST_SIDE
            and self.side >> (self.scales - 1) >= _FEATURE_SIDE
            and self.face_width in FACE_WIDTHS
            and _SHORTEST_REACH <= self.reach <= _LONGEST_REACH
        ):
            raise ModelError("the shape-free image has a size out of range")

    @cached_property
    def mesh(self) -> PiecewiseAffine:
        steps = ((np.arange(self.side) + 0.5) / self.side - 0.5) * self.reach
        places = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        return PiecewiseAffine(self.shape_model.mean, places)

    @cached_property
    def grids(self) -> list[Ints]:
        """For each scale, its pixels' places in the flat list."""
        grids: list[Ints] = []
        first = 0
        for scale in range(self.scales):
            side = self.side >> scale
            grids.append(first + np.arange(side * side).reshape(side, side))
            first += side * side
        return grids

    @cached_property
    def pooled_from(self) -> Ints:
        """`(pixels of the smaller copies, 4)`: the pixels that each is the mean of."""
        blocks = [_windows(grid, 2)[::2, ::2].reshape(-1, POOLED) for grid in self.grids[:-1]]
        return np.concatenate([np.zeros((0, POOLED), int), *blocks])

    @cached_property
    def neighbourhoods(self) -> Ints:
        """`(places for a feature, 9)`: the pixels of each."""
        windows = [_windows(grid, _FEATURE_SIDE).reshape(-1, NEIGHBOURS) for grid in self.grids]
        return np.concatenate(windows)

    def warp(self, crop: Floats, shape: Floats) -> Floats:
        """The pixels under a shape in the crop's face units."""
        places = self.mesh.warp(shape)
        face_width = float(self.face_width)
        pixels, _ = census_kernels.shape_free(crop, face_width, places, self.pooled_from)
        return pixels

    def features(self, pixels: Floats, neighbours: Ints) -> Floats:
        """The pseudo census transform of `pixels`, at some rows of `neighbourhoods`."""
        return census_kernels.census(pixels, neighbours, float(self.steepness))


def _windows(grid: Ints, side: int) -> Ints:
    return np.lib.stride_tricks.sliding_window_view(grid, (side, side))


class CensusCropper:
    """The upright, standardised crop that a shape-free image is taken from."""

    def __init__(self, face_space: FaceSpace, face_width: int) -> None:
        self._scene = Scene(CpuBackend(), face_space, 1)
        self._cropper = Cropper(self._scene, face_width, round(_CROP_WIDTHS * face_width))

    def cut(self, image: Image, shape: Floats) -> Floats:
        shapes = shape[None].astype(np.float32)
        self._scene.load(image, shapes)
        self._cropper.cut_standardised(shapes)
        return np.array(self._cropper.crops[0])


@dataclass(frozen=True, eq=False)
class PctScorer:
    """The strong function F of Eq. 7."""

    method: str
    """The name of the method that it was trained for."""
    image: ShapeFreeImage
    places: tuple[int, ...]
    """Each weak function's row of `image.neighbourhoods`."""
    weights: Floats
    thresholds: Floats
    spread: Floats
    """How far training moved each of the shape's parameters."""
    prior: float
    """The weight of the Gaussian shape prior that fitting adds to F."""

    def __post_init__(self) -> None:
        seal_weights("the weak rankers' weights", self.weights, len(self.places), NEIGHBOURS)
        seal_weights("the weak rankers' thresholds", self.thresholds, len(self.places))
        seal_weights("the parameters' spread", self.spread, len(self.image.shape_model.modes))
        known = range(len(self.image.neighbourhoods))
        if any(place not in known for place in self.places):
            raise ModelError("a PCT model has a feature outside its image")

    @cached_property
    def neighbours(self) -> Ints:
        """`(weak functions, 9)`: the pixels that each reads."""
        return self.image.neighbourhoods[list(self.places)]

    @cached_property
    def terms(self) -> ScoreTerms:
        image = self.image
        return ScoreTerms(
            mean=image.shape_model.mean,
            basis=image.shape_model.basis,
            corners=image.mesh.corners,
            shares=image.mesh.shares,
            offsets=image.mesh.offsets,
            face_width=float(image.face_width),
            pooled_from=image.pooled_from,
            steepness=float(image.steepness),
            neighbours=self.neighbours,
            weights=self.weights,
            thresholds=self.thresholds,
        )

    def score(self, crop: Floats, params: Floats) -> tuple[float, Floats]:
        """F at the shape model's `params`, and its gradient by them."""
        return census_kernels.score_and_slope(self.terms, crop, params.astype(float))

"""The appearance models of Gao, Ekenel and Stiefelhagen (2012): a score that rises to the truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lineament.arrays import Floats, Image, Ints, seal_weights
from lineament.backends.cpu.backend import CpuBackend
from lineament.errors import ModelError
from lineament.responses import census_kernels
from lineament.responses.scene import Cropper, Scene
from lineament.shapes.mesh import PiecewiseAffine
from lineament.shapes.model2d import ShapeModel2D
from lineament.shapes.similarity import FaceSpace

_CROP_WIDTHS = 1.7


@dataclass(frozen=True, eq=False)
class ShapeFreeImage:
    """A face warped onto the mean shape. Its pixels are one flat list: each scale, row by row."""

    shape_model: ShapeModel2D
    face_width: int
    """Pixels across the face in the crop that is warped."""
    side: int
    scales: int
    reach: float
    """The image's side, in face widths."""
    steepness: float
    """Of the sigmoid S, per standard deviation of the crop's grey."""

    def __post_init__(self) -> None:
        sized = 1 <= self.scales <= 4 and 3 << (self.scales - 1) <= self.side <= 128
        if not (sized and 8 <= self.face_width <= 256 and 0.5 <= self.reach <= 2):
            raise ModelError("the shape-free image has a size out of range")

    @cached_property
    def mesh(self) -> PiecewiseAffine:
        steps = ((np.arange(self.side) + 0.5) / self.side - 0.5) * self.reach
        places = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        return PiecewiseAffine(self.shape_model.mean, places)

    @cached_property
    def grids(self) -> list[Ints]:
        """For each scale, its pixels' places in the flat list."""
        sides = [self.side >> scale for scale in range(self.scales)]
        firsts = np.cumsum([0, *(side**2 for side in sides)])
        return [
            np.arange(n * n).reshape(n, n) + first for n, first in zip(sides, firsts, strict=False)
        ]

    @cached_property
    def pooled_from(self) -> Ints:
        """`(pixels of the smaller copies, 4)`."""
        blocks = [_windows(grid, 2)[::2, ::2].reshape(-1, 4) for grid in self.grids[:-1]]
        return np.concatenate([np.zeros((0, 4), int), *blocks])

    @cached_property
    def neighbourhoods(self) -> Ints:
        """`(places for a feature, 9)`."""
        return np.concatenate([_windows(grid, 3).reshape(-1, 9) for grid in self.grids])

    def warp(self, crop: Floats, shape: Floats) -> Floats:
        """The pixels under a shape in the crop's face units."""
        places = self.mesh.warp(shape)
        return census_kernels.shape_free(crop, float(self.face_width), places, self.pooled_from)[0]

    def features(self, pixels: Floats, neighbours: Ints) -> Floats:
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
        seal_weights("the weak rankers' weights", self.weights, len(self.places), 9)
        seal_weights("the weak rankers' thresholds", self.thresholds, len(self.places))
        seal_weights("the parameters' spread", self.spread, len(self.image.shape_model.modes))
        known = range(len(self.image.neighbourhoods))
        if any(place not in known for place in self.places):
            raise ModelError("a PCT model has a feature outside its image")

    @cached_property
    def neighbours(self) -> Ints:
        return self.image.neighbourhoods[list(self.places)]

    @cached_property
    def terms(self) -> census_kernels.Terms:
        image, mesh, shape_model = self.image, self.image.mesh, self.image.shape_model
        warp = mesh.corners, mesh.shares, mesh.offsets, float(image.face_width), image.pooled_from
        weak = self.neighbours, float(image.steepness), self.weights, self.thresholds
        return shape_model.mean, shape_model.basis, *warp, *weak

    def score(self, crop: Floats, params: Floats) -> tuple[float, Floats]:
        """F at the shape model's `params`, and its gradient by them."""
        return census_kernels.score_and_slope(self.terms, crop, params.astype(float))

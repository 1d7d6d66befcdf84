"""DFRM's weak learners (Eq. 8): linear maps from response-map weights to a better shape."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lineament.arrays import Buffer, Floats, Ints, seal_weights
from lineament.backends.base import Backend
from lineament.backends.layout import YAW
from lineament.shapes.model3d import ShapeModel3D
from lineament.shapes.scheme import POINTS


class Estimate(NamedTuple):
    """What an update writes. Only a `ParameterUpdate` uses `params` and changes `views`."""

    shapes: Buffer
    params: Buffer
    views: Buffer


@dataclass(frozen=True, eq=False)
class _Regressor:
    """One linear map for each view."""

    weights: Floats
    """`(views, outputs, inputs)`."""
    biases: Floats
    """`(views, outputs)`."""

    def _seal(self, views: int, outputs: int) -> None:
        seal_weights("an update's weights", self.weights, views, outputs, None)
        seal_weights("an update's biases", self.biases, views, outputs)

    def _regress(self, backend: Backend, vectors: Buffer, views: Buffer, outputs: Buffer) -> None:
        weights = backend.constant(self.weights)
        biases = backend.constant(self.biases)
        backend.regress(vectors, weights, biases, views, outputs)


@dataclass(frozen=True, eq=False)
class PointUpdate(_Regressor):
    """Gives the new shape as a mix of 2D modes in the crop's face units.

    Nothing outside those modes survives a step, so errors cannot build up from frame to frame.
    """

    mean: Floats
    modes: Floats
    """`(outputs, 68, 2)`."""

    def __post_init__(self) -> None:
        seal_weights("an update's mean shape", self.mean, POINTS, 2)
        seal_weights("an update's modes", self.modes, None, POINTS, 2)
        self._seal(views=1, outputs=len(self.modes))

    def apply(
        self,
        backend: Backend,
        vectors: Buffer,
        placements: Buffer,
        outputs: Buffer,
        estimate: Estimate,
    ) -> None:
        """Update `estimate` from the map model's `vectors`. `outputs` is scratch space."""
        self._regress(backend, vectors, estimate.views, outputs)
        mean = backend.constant(self.mean)
        modes = backend.constant(self.modes)
        backend.draw_shapes(outputs, mean, modes, placements, estimate.shapes)


@dataclass(frozen=True, eq=False)
class YawViews:
    """The 3D shape model, with its range of yaw cut into views that have their own weights."""

    shape_model: ShapeModel3D
    edges: Floats
    """Where each view ends, in radians. The last view is open-ended, whatever its edge."""

    def __post_init__(self) -> None:
        seal_weights("the views' edges", self.edges, None)

    def of(self, params: Floats) -> Ints:
        """Each face's view, from its row of the shape model's parameters."""
        return (params[:, YAW, None] > self.edges[:-1]).sum(axis=1).astype(np.int32)


@dataclass(frozen=True, eq=False)
class ParameterUpdate(_Regressor):
    """Adds to the parameters of Eq. 1, as the paper does. Scale and shift are in face units."""

    views: YawViews

    def __post_init__(self) -> None:
        self._seal(views=len(self.views.edges), outputs=self.views.shape_model.size)

    def apply(
        self,
        backend: Backend,
        vectors: Buffer,
        placements: Buffer,
        outputs: Buffer,
        estimate: Estimate,
    ) -> None:
        """Update `estimate` from the map model's `vectors`. `outputs` is scratch space."""
        self._regress(backend, vectors, estimate.views, outputs)
        edges = backend.constant(self.views.edges)
        backend.advance(outputs, placements, edges, estimate.params, estimate.views)
        mean = backend.constant(self.views.shape_model.mean)
        modes = backend.constant(self.views.shape_model.modes)
        backend.pose_shapes(estimate.params, mean, modes, estimate.shapes)

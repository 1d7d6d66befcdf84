"""The 2D shape model of Eq. 12, in face units: s = s0 + Phi q."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lineament.arrays import Floats, seal_weights
from lineament.errors import ModelError
from lineament.shapes.scheme import POINTS

SIMILARITY_MODES = 4


@dataclass(frozen=True, eq=False)
class ShapeModel2D:
    mean: Floats
    """`(68, 2)`."""
    modes: Floats
    """`(modes, 68, 2)`, orthonormal. The first four are those of a similarity."""
    deviations: Floats
    """`(modes,)` over the training set. Those of the similarity say nothing and are 1."""

    def __post_init__(self) -> None:
        seal_weights("the 2D mean shape", self.mean, POINTS, 2)
        seal_weights("the 2D shape modes", self.modes, None, POINTS, 2)
        seal_weights("the 2D shape deviations", self.deviations, len(self.modes))
        if len(self.modes) > 2 * POINTS:
            raise ModelError("the 2D shape model has more modes than a shape has numbers")

    @cached_property
    def basis(self) -> Floats:
        """The modes as flat rows: `(modes, 136)`."""
        return self.modes.reshape(len(self.modes), -1)

    @cached_property
    def precisions(self) -> Floats:
        """Of a Gaussian prior on the parameters, which leaves the similarity free."""
        is_non_rigid = np.arange(len(self.modes)) >= SIMILARITY_MODES
        return is_non_rigid / self.deviations**2

    def params(self, shapes: Floats) -> Floats:
        """The `(..., modes)` parameters that come nearest to `(..., 68, 2)` shapes."""
        return (shapes - self.mean).reshape(*shapes.shape[:-2], -1) @ self.basis.T

    def shapes(self, params: Floats) -> Floats:
        """The `(..., 68, 2)` shapes of `(..., modes)` parameters."""
        return self.mean + (params @ self.basis).reshape(*params.shape[:-1], POINTS, 2)

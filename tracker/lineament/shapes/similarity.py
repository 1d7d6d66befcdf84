"""Similarity transforms, and the upright coordinates in which every stage sees a face.

A point is the complex number x + iy here, so a similarity is `turn * point + centre`. The
turn's length is the scale, and its angle is the roll.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lineament.arrays import Complexes, Floats, seal_weights
from lineament.shapes.scheme import JAW, POINTS

# The inner points swing aside when a head turns. Favouring the outline keeps it in the crop.
_OUTLINE_WEIGHT = 4.0


def as_complex(shapes: Floats) -> Complexes:
    return shapes[..., 0] + 1j * shapes[..., 1]


def as_points(shapes: Complexes) -> Floats:
    return np.stack([shapes.real, shapes.imag], axis=-1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class FaceSpace:
    """Face units: the mean face is upright, one unit wide and centred on the origin."""

    mean: Floats
    """`(68, 2)`."""

    def __post_init__(self) -> None:
        seal_weights("the mean shape", self.mean, POINTS, 2)

    @cached_property
    def _solver(self) -> Complexes:
        """`(2, 68)`: takes a complex shape to its turn and centre, by weighted least squares."""
        root_weights = np.ones(POINTS)
        root_weights[JAW] = np.sqrt(_OUTLINE_WEIGHT)
        design = np.stack([as_complex(self.mean), np.ones(POINTS)], axis=1)
        return np.linalg.pinv(design * root_weights[:, None]) * root_weights

    @cached_property
    def placement_matrix(self) -> Floats:
        """`(4, 136)`: takes a flat shape to its turn and centre, as x, y, x, y, for the kernels."""
        turn, centre = self._solver.conj()
        rows = [turn, 1j * turn, centre, 1j * centre]  # each gives a real or an imaginary part
        return as_points(np.array(rows)).reshape(4, -1)

    def place(self, shapes: Floats) -> tuple[Complexes, Complexes]:
        """The `(..., 1)` turn and centre that best carry the mean onto `(..., 68, 2)` shapes."""
        solution = as_complex(shapes) @ self._solver.T
        return solution[..., :1], solution[..., 1:]

    def width(self, shapes: Floats) -> Floats:
        """The width of each of `(..., 68, 2)` shapes: its pixels per face unit."""
        turn, _ = self.place(shapes)
        return np.abs(turn[..., 0])

    def upright(self, shapes: Floats, by: Floats | None = None) -> Floats:
        """`shapes` in the face units of the shapes `by`, or in their own."""
        turn, centre = self.place(shapes if by is None else by)
        return as_points((as_complex(shapes) - centre) / turn)

    def carry(self, upright: Floats, onto: Floats) -> Floats:
        """The inverse of `upright`: from the face units of the shapes `onto` to pixels."""
        turn, centre = self.place(onto)
        return as_points(as_complex(upright) * turn + centre)

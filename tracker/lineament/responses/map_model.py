"""The part-based response map model of Eq. 5."""

from dataclasses import dataclass

from lineament.arrays import Buffer, Floats, seal_weights
from lineament.backends.base import Backend
from lineament.shapes.scheme import POINTS


@dataclass(frozen=True, eq=False)
class MapModel:
    """The principal components of each landmark's response map."""

    means: Floats
    """`(views, 68, window * window)`."""
    bases: Floats
    """`(views, 68, components, window * window)`, orthonormal."""

    def __post_init__(self) -> None:
        seal_weights("the mean maps", self.means, None, POINTS, None)
        views, _, map_size = self.means.shape
        seal_weights("the map bases", self.bases, views, POINTS, None, map_size)

    @property
    def weight_count(self) -> int:
        """How many weights a face's maps have in all."""
        return POINTS * int(self.bases.shape[2])

    @property
    def vector_size(self) -> int:
        """A face's vector is its maps' weights, then their centres."""
        return self.weight_count + 2 * POINTS

    def project(
        self, backend: Backend, maps: Buffer, centres: Buffer, views: Buffer, vectors: Buffer
    ) -> None:
        """Fill `vectors` from each face's maps and their centres."""
        means = backend.constant(self.means)
        bases = backend.constant(self.bases)
        backend.project(maps, means, bases, views, centres, vectors)

"""The part-based response map model of Eq. 5."""

from dataclasses import dataclass

from lineament.arrays import Buffer, Floats, seal_weights
from lineament.backends.base import Backend
from lineament.shapes.scheme import POINTS


@dataclass(frozen=True, eq=False)
class MapModel:
    means: Floats
    """`(views, 68, window * window)`."""
    bases: Floats
    """`(views, 68, components, window * window)`, orthonormal."""

    def __post_init__(self) -> None:
        seal_weights("the mean maps", self.means, None, POINTS, None)
        seal_weights("the map bases", self.bases, *self.means.shape[:2], None, self.means.shape[2])

    @property
    def weight_count(self) -> int:
        return POINTS * int(self.bases.shape[2])

    @property
    def vector_size(self) -> int:
        """A face's vector is its maps' weights, then their centres."""
        return self.weight_count + 2 * POINTS

    def project(
        self, backend: Backend, maps: Buffer, centres: Buffer, views: Buffer, vectors: Buffer
    ) -> None:
        means, bases = backend.constant(self.means), backend.constant(self.bases)
        backend.project(maps, means, bases, views, centres, vectors)

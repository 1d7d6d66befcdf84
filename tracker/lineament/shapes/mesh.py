"""Triangle meshes over shapes, and the piecewise affine warp between two of them."""

import cv2
import numpy as np

from lineament.arrays import Floats, Ints
from lineament.shapes.mesh_kernels import rasterise, warp_places
from lineament.shapes.similarity import as_complex


def triangulate(points: Floats) -> Ints:
    """The Delaunay triangles of `(n, 2)` points, as `(triangles, 3)` indices."""
    points = np.ascontiguousarray(points)
    spread = (points - points.min(axis=0)) / np.ptp(points, axis=0).max() * 1000
    spread = spread.astype(np.float32)
    # Subdiv2D drops thin triangles at the hull unless its frame lies far outside.
    subdivision = cv2.Subdiv2D((-20000, -20000, 41000, 41000))
    subdivision.insert([(float(x), float(y)) for x, y in spread])
    corners = np.array(subdivision.getTriangleList(), np.float32).reshape(-1, 3, 2)
    return np.abs(corners.view(np.complex64) - spread.view(np.complex64)[:, 0]).argmin(axis=-1)


def warp_map(source: Floats, target: Floats, triangles: Ints, size: tuple[int, int]) -> Floats:
    """For each pixel of a `(height, width)` picture of `target`, its place in that of `source`.

    Later triangles cover earlier ones. Pixels outside the mesh get -1.
    """
    canvas = np.full((*size, 2), -1, np.float32)
    rasterise(target[triangles].astype(np.float32), source[triangles].astype(np.float32), canvas)
    return canvas


def signed_areas(shape: Floats, triangles: Ints) -> Floats:
    first, second, third = as_complex(shape).take(triangles.T)
    return ((second - first).conj() * (third - first)).imag / 2


class PiecewiseAffine:
    """The warp W(x; p) for a fixed list of places x on the mean shape.

    A place moves with the corners of its triangle. One outside the mesh keeps its offset from the
    nearest landmark, which is right for shapes in face units.
    """

    def __init__(self, mean: Floats, places: Floats) -> None:
        self.triangles = triangulate(mean)
        self._areas = signed_areas(mean, self.triangles)
        homogeneous = np.column_stack([mean, np.ones(len(mean))])
        to_shares = np.linalg.inv(homogeneous[self.triangles])
        shares = np.column_stack([places, np.ones(len(places))]) @ to_shares
        home = shares.min(axis=2).argmax(axis=0)
        self.shares = shares[home, np.arange(len(places))].astype(np.float32)
        """`(places, 3)`: how much each place follows each of its `corners`."""
        self.corners = self.triangles[home].astype(np.uint8)
        self.inside = self.shares.min(axis=1) > -1e-4
        nearest = np.linalg.norm(places[:, None] - mean, axis=2).argmin(axis=1)
        self.corners[~self.inside], self.shares[~self.inside] = nearest[~self.inside, None], 1 / 3
        self.by_triangle = np.lexsort(self.corners.T).astype(np.uint32)
        """The places, in an order that keeps those with the same corners together."""
        self.matrix = np.zeros((len(places), len(mean)), np.float32)
        """`(places, 68)`: the derivative of the warp by the landmarks, the same along x and y."""
        np.add.at(self.matrix, (np.arange(len(places))[:, None], self.corners), self.shares)
        self.offsets = (places - self.matrix @ mean).astype(np.float32)

        slopes = np.zeros((len(mean), 2, len(mean)))
        for triangle, inverse, area in zip(self.triangles, to_shares, self._areas, strict=True):
            slopes[np.ix_(triangle, range(2), triangle)] += abs(area) * inverse[:2]
        slopes /= (slopes[:, 0] @ mean[:, 0])[:, None, None]
        self._slopes = slopes.reshape(-1, len(mean)).astype(np.float32)

    def warp(self, shape: Floats) -> Floats:
        """`(2, places)`: the x and the y of the places on a `(68, 2)` shape."""
        shape = np.array(shape, np.float32, order="C")
        return warp_places(shape, self.corners, self.shares, self.offsets)

    def local_affines(self, shape: Floats) -> Floats:
        """`(68, 2, 2)`: takes a small move of a mean landmark, as a row, onto `shape`."""
        return (self._slopes @ shape.astype(np.float32)).reshape(-1, 2, 2)

    def folds(self, before: Floats, after: Floats) -> bool:
        """Whether a triangle turned over, or a large part of the mesh is inside out.

        The slivers between closed lips or lids turn over all the time, and do not count.
        """
        old, new = (signed_areas(shape, self.triangles) / self._areas for shape in (before, after))
        inside_out = np.abs(self._areas)[new < 0].sum() > np.abs(self._areas).sum() / 4
        return bool(inside_out or ((old > 0.5) & (new < 0)).any())

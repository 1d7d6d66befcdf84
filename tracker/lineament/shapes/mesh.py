"""Triangle meshes over shapes, and the piecewise affine warp between two of them."""

import cv2
import numpy as np

from lineament.arrays import Floats, Ints
from lineament.shapes.mesh_kernels import rasterise, warp_places
from lineament.shapes.similarity import as_complex

# Subdiv2D drops thin triangles at the hull unless its bounds lie far outside the points.
_TRIANGULATED_SIZE = 1000
_TRIANGULATION_BOUNDS = (-20000, -20000, 41000, 41000)

_ON_THE_EDGE = 1e-4  # a share this far below zero still counts as inside
_SLIVER = 0.5  # of a triangle's area on the mean shape
_MOST_INSIDE_OUT = 0.25  # of the mesh's area


def triangulate(points: Floats) -> Ints:
    """The Delaunay triangles of `(n, 2)` points, as `(triangles, 3)` indices."""
    points = np.ascontiguousarray(points)
    scaled = (points - points.min(axis=0)) / np.ptp(points, axis=0).max() * _TRIANGULATED_SIZE
    scaled = scaled.astype(np.float32)
    subdivision = cv2.Subdiv2D(_TRIANGULATION_BOUNDS)
    subdivision.insert([(float(x), float(y)) for x, y in scaled])
    corners = np.array(subdivision.getTriangleList(), np.float32).reshape(-1, 3, 2)
    # It gives the corners' coordinates, so each one's index is that of the nearest point.
    distances = np.abs(corners.view(np.complex64) - scaled.view(np.complex64)[:, 0])
    return distances.argmin(axis=-1)


def warp_map(source: Floats, target: Floats, triangles: Ints, size: tuple[int, int]) -> Floats:
    """For each pixel of a `(height, width)` picture of `target`, its place in that of `source`.

    Later triangles cover earlier ones. Pixels outside the mesh get -1.
    """
    canvas = np.full((*size, 2), -1, np.float32)
    rasterise(target[triangles].astype(np.float32), source[triangles].astype(np.float32), canvas)
    return canvas


def signed_areas(shape: Floats, triangles: Ints) -> Floats:
    """Each triangle's area. Its sign changes when the triangle turns over."""
    first, second, third = as_complex(shape).take(triangles.T)
    return ((second - first).conj() * (third - first)).imag / 2


def _homogeneous(points: Floats) -> Floats:
    return np.column_stack([points, np.ones(len(points))])


class PiecewiseAffine:
    """The warp W(x; p) for a fixed list of places x on the mean shape.

    A place moves with the corners of its triangle. One outside the mesh keeps its offset from the
    nearest landmark, which is right for shapes in face units.
    """

    def __init__(self, mean: Floats, places: Floats) -> None:
        self.triangles = triangulate(mean)
        self._areas = signed_areas(mean, self.triangles)
        to_barycentric = np.linalg.inv(_homogeneous(mean)[self.triangles])
        barycentric = _homogeneous(places) @ to_barycentric  # of every place in every triangle
        own_triangle = barycentric.min(axis=2).argmax(axis=0)
        each_place = np.arange(len(places))

        self.corners = self.triangles[own_triangle].astype(np.uint8)
        """`(places, 3)`: the landmarks that each place moves with."""
        self.shares = barycentric[own_triangle, each_place].astype(np.float32)
        """`(places, 3)`: how much each place follows each of its `corners`."""
        self.inside = self.shares.min(axis=1) > -_ON_THE_EDGE
        nearest = np.linalg.norm(places[:, None] - mean, axis=2).argmin(axis=1)
        self.corners[~self.inside] = nearest[~self.inside, None]
        self.shares[~self.inside] = 1 / 3

        self.by_triangle = np.lexsort(self.corners.T).astype(np.uint32)
        """The places, in an order that keeps those with the same corners together."""
        self.matrix = np.zeros((len(places), len(mean)), np.float32)
        """`(places, 68)`: the derivative of the warp by the landmarks, the same along x and y."""
        np.add.at(self.matrix, (each_place[:, None], self.corners), self.shares)
        self.offsets = (places - self.matrix @ mean).astype(np.float32)
        """`(places, 2)`: zero inside the mesh."""
        self._slopes = self._slopes_at_landmarks(mean, to_barycentric)

    def _slopes_at_landmarks(self, mean: Floats, to_barycentric: Floats) -> Floats:
        """The matrix that takes a shape to `local_affines`: each triangle counts by its area."""
        slopes = np.zeros((len(mean), 2, len(mean)))
        for corners, inverse, area in zip(self.triangles, to_barycentric, self._areas, strict=True):
            slopes[np.ix_(corners, range(2), corners)] += abs(area) * inverse[:2]
        area_around = slopes[:, 0] @ mean[:, 0]  # as the slope of x along x is 1 in every triangle
        slopes /= area_around[:, None, None]
        return slopes.reshape(-1, len(mean)).astype(np.float32)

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
        was_no_sliver = signed_areas(before, self.triangles) / self._areas > _SLIVER
        turned_over = signed_areas(after, self.triangles) / self._areas < 0
        areas = np.abs(self._areas)
        inside_out = areas[turned_over].sum() > _MOST_INSIDE_OUT * areas.sum()
        return bool(inside_out or (turned_over & was_no_sliver).any())

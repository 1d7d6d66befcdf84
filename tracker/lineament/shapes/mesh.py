"""Triangle meshes over shapes, and the piecewise affine warp between two of them."""

import cv2
import numpy as np

from lineament.arrays import Floats, Ints
from lineament.backends.cpu.mesh import rasterise


def triangulate(points: Floats) -> Ints:
    """The Delaunay triangles of `(n, 2)` points, as `(triangles, 3)` indices."""
    points = np.ascontiguousarray(points)
    spread = ((points - points.min(axis=0)) / np.ptp(points, axis=0).max() * 1000).astype(np.float32)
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

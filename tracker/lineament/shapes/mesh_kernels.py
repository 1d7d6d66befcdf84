"""Piecewise affine warping."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, kernel

_SMALLEST_DETERMINANT = 1e-3  # square pixels; a flatter triangle is not painted
_SEAM = 1e-3  # pixels by which triangles overlap, so that rounding leaves no gap between them


@kernel
def warp_places(shape: Buffer, corners: Buffer, shares: Buffer, offsets: Buffer) -> Buffer:
    """W(x; p): where each of a mesh's places lies on `shape`, as `(2, places)`."""
    places = np.empty((2, len(corners)), np.float32)
    for place in range(len(corners)):
        x = offsets[place, 0]
        y = offsets[place, 1]
        for corner in range(3):
            x += shares[place, corner] * shape[corners[place, corner], 0]
            y += shares[place, corner] * shape[corners[place, corner], 1]
        places[0, place] = x
        places[1, place] = y
    return places


@kernel
def rasterise(corners: Buffer, values: Buffer, canvas: Buffer) -> None:
    """Paint `(triangles, 3, 2)` corners in order, blending their `(triangles, 3, 2)` values.

    With source coordinates as values, the `(height, width, 2)` canvas becomes a warp's map.
    """
    height, width, _ = canvas.shape
    for triangle in range(len(corners)):
        xs = corners[triangle, :, 0]
        ys = corners[triangle, :, 1]
        value = values[triangle]
        # u and v are the edges that leave the first corner.
        ux = xs[1] - xs[0]
        uy = ys[1] - ys[0]
        vx = xs[2] - xs[0]
        vy = ys[2] - ys[0]
        determinant = ux * vy - uy * vx
        if not abs(determinant) > _SMALLEST_DETERMINANT:
            continue
        top = int(np.ceil(clamp(ys.min(), 0.0, float(height))))
        bottom = int(clamp(ys.max() + 1, 0.0, float(height)))
        for y in range(top, bottom):
            # The row is inside the triangle between its crossings of the edges a to b.
            left = np.inf
            right = -np.inf
            for a in range(3):
                b = (a + 1) % 3
                if (ys[a] - y) * (ys[b] - y) <= 0 and ys[a] != ys[b]:
                    crossing = xs[a] + (xs[b] - xs[a]) * (y - ys[a]) / (ys[b] - ys[a])
                    left = min(left, crossing)
                    right = max(right, crossing)
            first = int(np.ceil(clamp(left - _SEAM, 0.0, float(width))))
            last = int(clamp(right + (1 + _SEAM), 0.0, float(width)))
            for axis in range(2):
                along_u = value[1, axis] - value[0, axis]
                along_v = value[2, axis] - value[0, axis]
                per_x = (along_u * vy - along_v * uy) / determinant
                per_y = (along_v * ux - along_u * vx) / determinant
                origin = value[0, axis] + per_y * (y - ys[0]) - per_x * xs[0]
                for x in range(first, last):
                    canvas[y, x, axis] = origin + per_x * x

"""Piecewise affine warping."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, kernel

f32 = np.float32


@kernel
def warp_places(shape: Buffer, corners: Buffer, shares: Buffer, offsets: Buffer) -> Buffer:
    """W(x; p): where each of a mesh's places lies on `shape`, as `(2, places)`."""
    places = np.empty((2, len(corners)), f32)
    for place in range(len(corners)):
        x, y = offsets[place, 0], offsets[place, 1]
        for corner in range(3):
            x += shares[place, corner] * shape[corners[place, corner], 0]
            y += shares[place, corner] * shape[corners[place, corner], 1]
        places[0, place], places[1, place] = x, y
    return places


@kernel
def rasterise(corners: Buffer, values: Buffer, canvas: Buffer) -> None:
    """Paint `(triangles, 3, 2)` corners in order, blending their `(triangles, 3, 2)` values.

    With source coordinates as values, the `(height, width, 2)` canvas becomes a warp's map.
    """
    height, width = canvas.shape[0], canvas.shape[1]
    for triangle in range(len(corners)):
        xs, ys, value = corners[triangle, :, 0], corners[triangle, :, 1], values[triangle]
        ux, uy, vx, vy = xs[1] - xs[0], ys[1] - ys[0], xs[2] - xs[0], ys[2] - ys[0]
        area = ux * vy - uy * vx
        if not abs(area) > 1e-3:
            continue
        top = int(np.ceil(clamp(ys.min(), 0.0, float(height))))
        for y in range(top, int(clamp(ys.max() + 1, 0.0, float(height)))):
            left, right = np.inf, -np.inf
            for a in range(3):
                b = (a + 1) % 3
                if (ys[a] - y) * (ys[b] - y) <= 0 and ys[a] != ys[b]:
                    crossing = xs[a] + (xs[b] - xs[a]) * (y - ys[a]) / (ys[b] - ys[a])
                    left, right = min(left, crossing), max(right, crossing)
            first = int(np.ceil(clamp(left - 1e-3, 0.0, float(width))))
            last = int(clamp(right + 1.001, 0.0, float(width)))
            for axis in range(2):
                du, dv = value[1, axis] - value[0, axis], value[2, axis] - value[0, axis]
                per_x, per_y = (du * vy - dv * uy) / area, (dv * ux - du * vx) / area
                origin = value[0, axis] + per_y * (y - ys[0]) - per_x * xs[0]
                for x in range(first, last):
                    canvas[y, x, axis] = origin + per_x * x

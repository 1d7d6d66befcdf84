"""From the maps' weights to a new shape."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import kernel
from lineament.backends.layout import PITCH, RIGID, ROLL, SCALE, YAW, X, Y

f32 = np.float32


@kernel
def regress(vectors: Buffer, weights: Buffer, biases: Buffer, views: Buffer, out: Buffer) -> None:
    """Eq. 8. `weights` may be shorter than a vector: they then ignore its end."""
    for face in range(len(vectors)):
        vector, matrix = vectors[face], weights[views[face]]
        for row in range(len(matrix)):
            total = biases[views[face], row]
            for index in range(matrix.shape[1]):
                total += matrix[row, index] * vector[index]
            out[face, row] = total


@kernel
def draw_shapes(
    amounts: Buffer, mean: Buffer, modes: Buffer, placements: Buffer, shapes: Buffer
) -> None:
    """Mix 2D modes in face units, and carry the result to the frame."""
    for face in range(len(shapes)):
        flat, rows = mean.flatten(), modes.reshape(len(modes), -1)
        for mode in range(len(modes)):
            amount = amounts[face, mode]
            for index in range(len(flat)):
                flat[index] += amount * rows[mode, index]
        a, b = placements[face, 0], placements[face, 1]
        for point in range(shapes.shape[1]):
            x, y = flat[2 * point], flat[2 * point + 1]
            shapes[face, point, 0] = a * x - b * y + placements[face, 2]
            shapes[face, point, 1] = b * x + a * y + placements[face, 3]


@kernel
def advance(
    changes: Buffer, placements: Buffer, view_edges: Buffer, params: Buffer, views: Buffer
) -> None:
    """Add an update whose scale and shift are in face units, and choose the view by the new yaw."""
    for face in range(len(params)):
        a, b, change = placements[face, 0], placements[face, 1], changes[face]
        params[face, SCALE] *= 1 + change[SCALE]
        params[face, X] += a * change[X] - b * change[Y]
        params[face, Y] += b * change[X] + a * change[Y]
        for index in range(PITCH, params.shape[1]):
            if index < X or index >= RIGID:
                params[face, index] += change[index]
        views[face] = 0
        for edge in view_edges[:-1]:
            views[face] += params[face, YAW] > edge


@kernel
def pose_shapes(params: Buffer, mean: Buffer, modes: Buffer, shapes: Buffer) -> None:
    """Eq. 1."""
    for face in range(len(params)):
        p = params[face]
        sines, cosines = np.sin(p[:X]), np.cos(p[:X])
        for point in range(len(mean)):
            x, y, z = mean[point, 0], mean[point, 1], mean[point, 2]
            for mode in range(len(modes)):
                x += p[RIGID + mode] * modes[mode, point, 0]
                y += p[RIGID + mode] * modes[mode, point, 1]
                z += p[RIGID + mode] * modes[mode, point, 2]
            x, z = cosines[YAW] * x + sines[YAW] * z, cosines[YAW] * z - sines[YAW] * x
            y = cosines[PITCH] * y - sines[PITCH] * z
            shapes[face, point, 0] = p[SCALE] * (cosines[ROLL] * x - sines[ROLL] * y) + p[X]
            shapes[face, point, 1] = p[SCALE] * (sines[ROLL] * x + cosines[ROLL] * y) + p[Y]

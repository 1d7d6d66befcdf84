"""From the maps' weights to a new shape."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import kernel
from lineament.backends.layout import PITCH, RIGID, ROLL, SCALE, YAW, X, Y


@kernel
def regress(vectors: Buffer, weights: Buffer, biases: Buffer, views: Buffer, out: Buffer) -> None:
    """Eq. 8. `weights` may be shorter than a vector: they then ignore its end."""
    for face in range(len(vectors)):
        vector = vectors[face]
        matrix = weights[views[face]]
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
        flat = mean.flatten()
        flat_modes = modes.reshape(len(modes), -1)
        for mode in range(len(modes)):
            amount = amounts[face, mode]
            for index in range(len(flat)):
                flat[index] += amount * flat_modes[mode, index]
        a = placements[face, 0]
        b = placements[face, 1]
        for point in range(shapes.shape[1]):
            x = flat[2 * point]
            y = flat[2 * point + 1]
            shapes[face, point, 0] = a * x - b * y + placements[face, 2]
            shapes[face, point, 1] = b * x + a * y + placements[face, 3]


@kernel
def advance(
    changes: Buffer, placements: Buffer, view_edges: Buffer, params: Buffer, views: Buffer
) -> None:
    """Add an update whose scale and shift are in face units, and choose the view by the new yaw."""
    for face in range(len(params)):
        a = placements[face, 0]
        b = placements[face, 1]
        change = changes[face]
        params[face, SCALE] *= 1 + change[SCALE]
        params[face, X] += a * change[X] - b * change[Y]
        params[face, Y] += b * change[X] + a * change[Y]
        for angle in (PITCH, YAW, ROLL):
            params[face, angle] += change[angle]
        for index in range(RIGID, params.shape[1]):
            params[face, index] += change[index]
        views[face] = 0
        for edge in view_edges[:-1]:
            if params[face, YAW] > edge:
                views[face] += 1


@kernel
def pose_shapes(params: Buffer, mean: Buffer, modes: Buffer, shapes: Buffer) -> None:
    """Eq. 1: each face's shape from its parameters p."""
    for face in range(len(params)):
        p = params[face]
        sines = np.sin(p[: ROLL + 1])
        cosines = np.cos(p[: ROLL + 1])
        for point in range(len(mean)):
            x = mean[point, 0]
            y = mean[point, 1]
            z = mean[point, 2]
            for mode in range(len(modes)):
                x += p[RIGID + mode] * modes[mode, point, 0]
                y += p[RIGID + mode] * modes[mode, point, 1]
                z += p[RIGID + mode] * modes[mode, point, 2]
            yawed_x = cosines[YAW] * x + sines[YAW] * z
            yawed_z = cosines[YAW] * z - sines[YAW] * x
            pitched_y = cosines[PITCH] * y - sines[PITCH] * yawed_z
            rolled_x = cosines[ROLL] * yawed_x - sines[ROLL] * pitched_y
            rolled_y = sines[ROLL] * yawed_x + cosines[ROLL] * pitched_y
            shapes[face, point, 0] = p[SCALE] * rolled_x + p[X]
            shapes[face, point, 1] = p[SCALE] * rolled_y + p[Y]

"""Moving the 3D shape model of Eq. 1 towards points, and finding those points on response maps."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, exponential, kernel
from lineament.backends.cpu.linear import solve_normal
from lineament.backends.layout import PITCH, RIGID, ROLL, SCALE, YAW, X, Y

f32 = np.float32


@kernel
def linearise(params: Buffer, mean: Buffer, modes: Buffer) -> tuple[Buffer, Buffer]:
    """One face's flat projected shape, and its `(parameters, 136)` derivative."""
    sp, sy, sr = np.sin(params[PITCH]), np.sin(params[YAW]), np.sin(params[ROLL])
    cp, cy, cr = np.cos(params[PITCH]), np.cos(params[YAW]), np.cos(params[ROLL])
    shape, jacobian = np.empty(2 * len(mean)), np.zeros((len(params), 2 * len(mean)))
    scale, posed = params[SCALE], np.zeros((len(mean), 3))
    for mode in range(-1, len(modes)):
        solid, amount = (mean, 1.0) if mode < 0 else (modes[mode], params[RIGID + mode])
        for point in range(len(mean)):
            x, y, z = solid[point, 0], solid[point, 1], solid[point, 2]
            x, z = cy * x + sy * z, cy * z - sy * x
            y, z = cp * y - sp * z, sp * y + cp * z
            x, y = cr * x - sr * y, sr * x + cr * y
            posed[point, 0] += amount * x
            posed[point, 1] += amount * y
            posed[point, 2] += amount * z
            if mode >= 0:
                jacobian[RIGID + mode, 2 * point] = scale * x
                jacobian[RIGID + mode, 2 * point + 1] = scale * y
    # Each angle turns the posed head about an axis: its derivative is a cross product.
    axes = (cr, sr, 0.0), (-sr * cp, cr * cp, sp), (0.0, 0.0, 1.0)
    for point in range(len(mean)):
        x, y, z = posed[point, 0], posed[point, 1], posed[point, 2]
        across, down = 2 * point, 2 * point + 1
        shape[across], shape[down] = scale * x + params[X], scale * y + params[Y]
        jacobian[SCALE, across], jacobian[SCALE, down] = x, y
        jacobian[X, across] = jacobian[Y, down] = 1
        for angle, (a, b, c) in enumerate(axes):
            jacobian[PITCH + angle, across] = scale * (b * z - c * y)
            jacobian[PITCH + angle, down] = scale * (c * x - a * z)
    return shape, jacobian


@kernel
def approach(params: Buffer, mean: Buffer, modes: Buffer, targets: Buffer, prior: Buffer) -> None:
    """One Gauss-Newton step of `params` towards flat `targets`, under a diagonal prior."""
    shape, jacobian = linearise(params, mean, modes)
    size = len(params)
    hessian, pull = np.zeros((size, size)), np.empty(size)
    for row in range(size):
        for column in range(row, size):
            total = prior[row] if row == column else 0.0
            for index in range(len(shape)):
                total += jacobian[row, index] * jacobian[column, index]
            hessian[row, column] = total
        total = -prior[row] * params[row]
        for index in range(len(shape)):
            total += jacobian[row, index] * (targets[index] - shape[index])
        pull[row] = total
    for index, change in enumerate(solve_normal(hessian, pull)):
        params[index] += change


@kernel
def mean_shift(maps: Buffer, places: Buffer, deviation: float) -> Buffer:
    """The mean of each squared map under a Gaussian on its place, in cells from its middle."""
    side, sharpness = maps.shape[1], f32(-0.5 / deviation**2)
    middle, means, near = f32(side // 2), np.empty((len(maps), 2)), np.empty((2, side), f32)
    for point in range(len(maps)):
        for axis in range(2):
            at = clamp(f32(places[point, axis]), -middle, middle) + middle
            for cell in range(side):
                away = f32(cell) - at
                near[axis, cell] = exponential(max(sharpness * away * away, f32(-20)))
        total = x = y = f32(0)
        for row in range(side):
            for column in range(side):
                value = maps[point, row, column]
                weight = (value * value + f32(1e-12)) * near[0, column] * near[1, row]
                total, x, y = total + weight, x + weight * f32(column), y + weight * f32(row)
        means[point, 0], means[point, 1] = x / total - middle, y / total - middle
    return means

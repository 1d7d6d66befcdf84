"""Moving the 3D shape model of Eq. 1 towards points, and finding those points on response maps."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, exponential, inlined, kernel
from lineament.backends.cpu.linear import solve_normal
from lineament.backends.layout import PITCH, RIGID, ROLL, SCALE, YAW, X, Y

_LOWEST_EXPONENT = -20.0
_LEAST_WEIGHT = 1e-12  # so that an empty map has a mean

f32 = np.float32


@inlined
def _rotated(x: float, y: float, cosine: float, sine: float) -> tuple[float, float]:
    """A point turned about the origin, from the first axis towards the second."""
    return cosine * x - sine * y, sine * x + cosine * y


@kernel
def linearise(params: Buffer, mean: Buffer, modes: Buffer) -> tuple[Buffer, Buffer]:
    """One face's flat projected shape, and its `(parameters, 136)` derivative."""
    scale = params[SCALE]
    sin_pitch = np.sin(params[PITCH])
    cos_pitch = np.cos(params[PITCH])
    sin_yaw = np.sin(params[YAW])
    cos_yaw = np.cos(params[YAW])
    sin_roll = np.sin(params[ROLL])
    cos_roll = np.cos(params[ROLL])
    shape = np.empty(2 * len(mean))
    jacobian = np.zeros((len(params), 2 * len(mean)))

    # Rotate the mean, which stands as mode -1, and then each mode. Their sum is the posed head.
    posed = np.zeros((len(mean), 3))
    for mode in range(-1, len(modes)):
        solid = mean if mode < 0 else modes[mode]
        amount = 1.0 if mode < 0 else params[RIGID + mode]
        for point in range(len(mean)):
            z, x = _rotated(solid[point, 2], solid[point, 0], cos_yaw, sin_yaw)
            y, z = _rotated(solid[point, 1], z, cos_pitch, sin_pitch)
            x, y = _rotated(x, y, cos_roll, sin_roll)
            posed[point, 0] += amount * x
            posed[point, 1] += amount * y
            posed[point, 2] += amount * z
            if mode >= 0:
                jacobian[RIGID + mode, 2 * point] = scale * x
                jacobian[RIGID + mode, 2 * point + 1] = scale * y

    # Each angle turns the posed head about an axis: its derivative is a cross product.
    pitch_axis = (cos_roll, sin_roll, 0.0)
    yaw_axis = (-sin_roll * cos_pitch, cos_roll * cos_pitch, sin_pitch)
    roll_axis = (0.0, 0.0, 1.0)
    for point in range(len(mean)):
        x = posed[point, 0]
        y = posed[point, 1]
        z = posed[point, 2]
        at_x = 2 * point
        at_y = 2 * point + 1
        shape[at_x] = scale * x + params[X]
        shape[at_y] = scale * y + params[Y]
        jacobian[SCALE, at_x] = x
        jacobian[SCALE, at_y] = y
        jacobian[X, at_x] = 1
        jacobian[Y, at_y] = 1
        for angle, (axis_x, axis_y, axis_z) in enumerate((pitch_axis, yaw_axis, roll_axis)):
            jacobian[PITCH + angle, at_x] = scale * (axis_y * z - axis_z * y)
            jacobian[PITCH + angle, at_y] = scale * (axis_z * x - axis_x * z)
    return shape, jacobian


@kernel
def approach(params: Buffer, mean: Buffer, modes: Buffer, targets: Buffer, prior: Buffer) -> None:
    """One Gauss-Newton step of `params` towards flat `targets`, under a diagonal prior."""
    shape, jacobian = linearise(params, mean, modes)
    size = len(params)
    hessian = np.zeros((size, size))
    right_side = np.empty(size)
    for row in range(size):
        for column in range(row, size):
            total = prior[row] if row == column else 0.0
            for index in range(len(shape)):
                total += jacobian[row, index] * jacobian[column, index]
            hessian[row, column] = total
        total = -prior[row] * params[row]
        for index in range(len(shape)):
            total += jacobian[row, index] * (targets[index] - shape[index])
        right_side[row] = total
    for index, change in enumerate(solve_normal(hessian, right_side)):
        params[index] += change


@kernel
def mean_shift(maps: Buffer, places: Buffer, deviation: float) -> Buffer:
    """The mean of each squared map under a Gaussian on its place, in cells from its middle."""
    side = maps.shape[1]
    middle = f32(side // 2)
    sharpness = f32(-0.5 / deviation**2)
    means = np.empty((len(maps), 2))
    gaussian = np.empty((2, side), f32)  # along each axis
    for point in range(len(maps)):
        for axis in range(2):
            centre = clamp(f32(places[point, axis]), -middle, middle) + middle
            for cell in range(side):
                offset = f32(cell) - centre
                exponent = max(sharpness * offset * offset, f32(_LOWEST_EXPONENT))
                gaussian[axis, cell] = exponential(exponent)
        total = f32(0)
        x = f32(0)
        y = f32(0)
        for row in range(side):
            for column in range(side):
                value = maps[point, row, column]
                squared = value * value + f32(_LEAST_WEIGHT)
                weight = squared * gaussian[0, column] * gaussian[1, row]
                total += weight
                x += weight * f32(column)
                y += weight * f32(row)
        means[point, 0] = x / total - middle
        means[point, 1] = y / total - middle
    return means

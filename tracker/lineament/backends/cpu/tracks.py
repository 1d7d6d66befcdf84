"""The small sums that each tracked face needs in each frame. Both devices do them on the host."""

import math

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, exponential, kernel


@kernel
def centre_and_size(points: Buffer) -> tuple[float, float, float]:
    """The centroid, and the root mean square distance from it."""
    x = y = squares = 0.0
    for point in range(len(points)):
        x, y = x + points[point, 0] / len(points), y + points[point, 1] / len(points)
    for point in range(len(points)):
        squares += (points[point, 0] - x) ** 2 + (points[point, 1] - y) ** 2
    return x, y, math.sqrt(squares / len(points))


@kernel
def judge(responses: Buffer, weights: Buffer, biases: Buffer) -> Buffer:
    """Logistics of the roots of the last responses. Roots spread out the low values that matter."""
    roots, chances = np.sqrt(responses[-weights.shape[1] :]), np.empty(len(biases), np.float32)
    for row in range(len(biases)):
        log_odds = biases[row]
        for index in range(len(roots)):
            log_odds += weights[row, index] * roots[index]
        chances[row] = 1 / (1 + exponential(clamp(-log_odds, np.float32(-30), np.float32(30))))
    return chances


@kernel
def solve_pose(
    points: Buffer,
    solvers: Buffer,
    centre_x: float,
    centre_y: float,
    focal: float,
    calibrated: bool,
    unit: float,
) -> tuple[float, float, float, float, float, float]:
    """Yaw, pitch and roll in degrees, then x, y and z, with a face `unit` wide."""
    # The solvers know how x and y vary on an upright face, so level the eyes first.
    level = complex(points[45, 0] - points[36, 0], points[45, 1] - points[36, 1])
    level /= abs(level) + 1e-9
    camera = np.zeros(4, np.complex128)
    for point in range(len(points)):
        upright = complex(points[point, 0], points[point, 1]) * level.conjugate()
        for column in range(4):
            x, y = solvers[0, column, point], solvers[1, column, point]
            camera[column] += complex(x * upright.real, y * upright.imag) * level
    turn = np.empty((3, 3))
    for column in range(3):
        turn[0, column], turn[1, column] = camera[column].real, camera[column].imag
    # The nearest two orthonormal rows: times the inverse root of their 2 x 2 Gram matrix.
    a, b, c = (turn[0] ** 2).sum(), (turn[0] * turn[1]).sum(), (turn[1] ** 2).sum()
    root = math.sqrt(max(a * c - b * b, 1e-12))
    trace = math.sqrt(a + c + 2 * root)
    first = ((c + root) * turn[0] - b * turn[1]) / (root * trace)
    turn[1] = ((a + root) * turn[1] - b * turn[0]) / (root * trace)
    turn[0] = first
    for column in range(3):
        after, last = (column + 1) % 3, (column + 2) % 3
        turn[2, column] = turn[0, after] * turn[1, last] - turn[0, last] * turn[1, after]

    # That is the head as seen along its own ray. Swing the ray onto the camera's axis.
    x, y = (camera[3].real - centre_x) / focal, (camera[3].imag - centre_y) / focal
    length = math.sqrt(1 + x * x + y * y)
    for column in range(3 if calibrated else 0):
        along = x * turn[0, column] + y * turn[1, column]
        lean = (turn[2, column] - along / (1 + length)) / length
        turn[0, column] += x * lean
        turn[1, column] += y * lean
        turn[2, column] = (turn[2, column] - along) / length
    depth = focal * unit / (trace / 2)
    return (
        math.degrees(math.atan2(-turn[2, 0], turn[2, 2])),
        math.degrees(math.asin(max(-1.0, min(1.0, turn[2, 1])))),
        math.degrees(math.atan2(-turn[0, 1], turn[1, 1])),
        x * depth,
        y * depth,
        depth,
    )


@kernel
def smooth(
    smoothed: Buffer, raw: Buffer, parts: Buffer, noises: Buffer, rest: float, frames: float
) -> None:
    """Move `smoothed` towards `raw`: first as a rigid whole, then part by part.

    Each move's rate is `rest`, plus the square of its size over the noise that is usual for it.
    `parts` numbers each point's part from 1; `noises[0]` is the whole's. `frames` is the time step.
    """
    count = len(raw)
    x, y, size = centre_and_size(smoothed)
    to_x, to_y, _ = centre_and_size(raw)
    centre, target, turn = complex(x, y), complex(to_x, to_y), 0j
    old, new = np.empty(count, np.complex128), np.empty(count, np.complex128)
    for point in range(count):
        old[point] = complex(smoothed[point, 0], smoothed[point, 1]) - centre
        new[point] = complex(raw[point, 0], raw[point, 1]) - target
        turn += new[point] * old[point].conjugate() / (count * size * size + 1e-9)
    squares, members = np.zeros(len(noises)), np.zeros(len(noises))
    squares[0], members[0] = abs(target - centre) ** 2 + abs((turn - 1) * size) ** 2, 1
    for point in range(count):
        new[point] -= turn * old[point]
        squares[parts[point]] += new[point].real ** 2 + new[point].imag ** 2
        members[parts[point]] += 1
    gains = 1 - np.exp(-frames * (rest + squares / members / ((noises * size) ** 2 + 1e-12)))
    centre, turn = centre + gains[0] * (target - centre), 1 + gains[0] * (turn - 1)
    for point in range(count):
        moved = centre + turn * old[point] + gains[parts[point]] * new[point]
        smoothed[point, 0], smoothed[point, 1] = moved.real, moved.imag


@kernel
def openings(points: Buffer) -> tuple[float, float, float]:
    """The gaps of the left eye, the right eye and the lips, in eye spans."""
    dx, dy = points[45, 0] - points[36, 0], points[45, 1] - points[36, 1]
    down = (points[:, 1] * dx - points[:, 0] * dy) / (dx * dx + dy * dy + 1e-9)
    return (
        (down[40] + down[41] - down[37] - down[38]) / 2,
        (down[46] + down[47] - down[43] - down[44]) / 2,
        (down[65] + down[66] + down[67] - down[61] - down[62] - down[63]) / 3,
    )

"""Steady points: heavy smoothing at rest, and almost none for whatever really moves."""

import numpy as np

from lineament.arrays import Floats, Ints
from lineament.backends.cpu.compiler import kernel
from lineament.shapes import scheme
from lineament.shapes.spot import centre_and_size

# A move of this size, in RMS radii of the face, is followed at once; a far smaller one is noise.
NOISE_OF_THE_WHOLE = 0.012
# Each part is smoothed alone, so that a blink passes while the jaw stays still.
_NOISE_OF_PARTS = (
    (scheme.JAW, 0.05),
    ([*scheme.LEFT_BROW, *scheme.RIGHT_BROW], 0.035),
    ([*scheme.NOSE_BRIDGE, *scheme.NOSE_BASE], 0.025),
    (scheme.LEFT_EYE, 0.014),
    (scheme.RIGHT_EYE, 0.014),
    ([*scheme.OUTER_LIPS, *scheme.INNER_LIPS], 0.018),
)
_RATE_AT_REST = 0.08  # per frame
_FRAMES_PER_SECOND = 30
_AT_ONCE = 1e4  # frames

PART_NOISES = np.array([noise for _, noise in _NOISE_OF_PARTS])
PART_OF_POINT = np.zeros(scheme.POINTS, np.int64)
for _part, (_points, _) in enumerate(_NOISE_OF_PARTS):
    PART_OF_POINT[_points] = _part


def smoothed(before: Floats, raw: Floats, seconds: float, strength: float) -> Floats:
    """The next smoothed shape, `seconds` after `before`. `strength` must be above 0."""
    points = before.copy()
    _move_towards(points, raw, PART_OF_POINT, PART_NOISES, frames_to_follow(seconds, strength))
    return points


def frames_to_follow(seconds: float, strength: float) -> float:
    """What `gain` takes. It follows at once where there is no past, or smoothing is off."""
    return _FRAMES_PER_SECOND * seconds / strength if seconds and strength else _AT_ONCE


@kernel
def gain(squared_move: float, noise: float, frames: float) -> float:
    """The share of a move to follow: little of one within the noise, and all of a large one."""
    rate = _RATE_AT_REST + squared_move / (noise * noise + 1e-12)
    return 1 - np.exp(-frames * rate)


@kernel
def _move_towards(
    points: Floats, raw: Floats, part_of_point: Ints, part_noises: Floats, frames: float
) -> None:
    """Move `points` towards `raw`, in place: first as a rigid whole, then part by part.

    Points are complex numbers here, so that a product turns and scales them.
    """
    count = len(raw)
    x, y, radius = centre_and_size(points)
    raw_x, raw_y, _ = centre_and_size(raw)
    centre = complex(x, y)
    raw_centre = complex(raw_x, raw_y)

    # The similarity that best carries the old shape onto the new.
    old = np.empty(count, np.complex128)
    new = np.empty(count, np.complex128)
    turn = 0j
    for point in range(count):
        old[point] = complex(points[point, 0], points[point, 1]) - centre
        new[point] = complex(raw[point, 0], raw[point, 1]) - raw_centre
        turn += new[point] * old[point].conjugate() / (count * radius * radius + 1e-9)
    squared_move = abs(raw_centre - centre) ** 2 + abs((turn - 1) * radius) ** 2
    whole_gain = gain(squared_move, NOISE_OF_THE_WHOLE * radius, frames)

    # What that similarity leaves unexplained in each part.
    residuals = np.empty(count, np.complex128)
    squares = np.zeros(len(part_noises))
    members = np.zeros(len(part_noises))
    for point in range(count):
        residuals[point] = new[point] - turn * old[point]
        squares[part_of_point[point]] += residuals[point].real ** 2 + residuals[point].imag ** 2
        members[part_of_point[point]] += 1
    gains = np.empty(len(part_noises))
    for part in range(len(gains)):
        gains[part] = gain(squares[part] / members[part], part_noises[part] * radius, frames)

    centre += whole_gain * (raw_centre - centre)
    turn = 1 + whole_gain * (turn - 1)
    for point in range(count):
        moved = centre + turn * old[point] + gains[part_of_point[point]] * residuals[point]
        points[point, 0] = moved.real
        points[point, 1] = moved.imag

"""Steady points: heavy smoothing at rest, and almost none for whatever really moves."""

import numpy as np

from lineament.arrays import Buffer, Floats
from lineament.backends.cpu.compiler import kernel
from lineament.shapes import scheme
from lineament.shapes.spot import centre_and_size

# Each part is judged alone, so that a blink passes while the jaw stays still. The number is the
# move, in RMS radii of the face, that is followed at once.
_WHOLE = 0.012
_PARTS = (
    (scheme.JAW, 0.05),
    ([*scheme.LEFT_BROW, *scheme.RIGHT_BROW], 0.035),
    ([*scheme.NOSE_BRIDGE, *scheme.NOSE_BASE], 0.025),
    (scheme.LEFT_EYE, 0.014),
    (scheme.RIGHT_EYE, 0.014),
    ([*scheme.OUTER_LIPS, *scheme.INNER_LIPS], 0.018),
)
_NOISES = np.array([_WHOLE, *(noise for _, noise in _PARTS)])
_PART_OF = np.zeros(scheme.POINTS, np.int64)
for _number, (_points, _) in enumerate(_PARTS, 1):
    _PART_OF[_points] = _number
_RATE_AT_REST = 0.12  # per frame at 30 fps


def smoothed(before: Floats, raw: Floats, seconds: float, strength: float) -> Floats:
    """The next smoothed shape, `seconds` after `before`. A `strength` of 0 gives `raw`."""
    if strength == 0:
        return raw.copy()
    points = before.copy()
    smooth(points, raw, _PART_OF, _NOISES, _RATE_AT_REST, 30 * seconds / strength)
    return points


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

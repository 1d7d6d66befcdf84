"""Steady points: heavy smoothing at rest, and almost none for whatever really moves."""

import numpy as np

from lineament.arrays import Floats
from lineament.backends.cpu.tracks import smooth
from lineament.shapes import scheme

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

"""Noticing a cut: a frame whose layout has little to do with that of the frame before."""

import numpy as np

from lineament.arrays import Floats, Image, as_rows
from lineament.backends.cpu.compiler import kernel

# The thumbnail's pixels.
_COLUMNS = 16
_ROWS = 12
_NOISE_VARIANCE = 0.02  # of a thumbnail, so that two blank frames count as alike

# Change is 1 less the correlation of two thumbnails, which a change of light leaves low.
_LEAST_CHANGE = 0.45
_TIMES_THE_RECENT_CHANGE = 3.0  # a fast pan or a waving hand changes every frame
_RECENT_CHANGE_KEPT = 0.7  # from one frame to the next


class CutDetector:
    def __init__(self) -> None:
        self._thumbnail = np.zeros((_ROWS, _COLUMNS, 3), np.float32)
        self._recent_change: float | None = None

    def is_cut(self, image: Image) -> bool:
        """Give it every frame, in order. The first is no cut."""
        change = _replace_thumbnail(*as_rows(image), self._thumbnail)
        recent = self._recent_change
        if recent is None:
            self._recent_change = 0.0
            return False
        self._recent_change = max(change, _RECENT_CHANGE_KEPT * recent)
        return change > max(_LEAST_CHANGE, _TIMES_THE_RECENT_CHANGE * recent)


@kernel
def _replace_thumbnail(pixels: Image, channels: int, thumbnail: Floats) -> float:
    """Overwrite the last frame's thumbnail with this one's, and return the change."""
    width = pixels.shape[1] // channels
    old_sum = new_sum = old_squares = new_squares = products = 0.0
    for row in range(_ROWS):
        line = pixels[(2 * row + 1) * len(pixels) // (2 * _ROWS)]
        for column in range(_COLUMNS):
            x = (2 * column + 1) * width // (2 * _COLUMNS)
            beside = min(x + 2, width - 1)
            for channel in range(3):
                within = min(channel, channels - 1)
                level = np.float32(line[x * channels + within]) + line[beside * channels + within]
                old = thumbnail[row, column, channel]
                new = np.sqrt(level / np.float32(2))  # evens out the noise of dark and bright
                thumbnail[row, column, channel] = new
                old_sum += old
                new_sum += new
                old_squares += old * old
                new_squares += new * new
                products += old * new
    count = thumbnail.size
    old_variance = old_squares / count - (old_sum / count) ** 2 + _NOISE_VARIANCE
    new_variance = new_squares / count - (new_sum / count) ** 2 + _NOISE_VARIANCE
    covariance = products / count - old_sum * new_sum / count**2 + _NOISE_VARIANCE
    return 1 - covariance / np.sqrt(old_variance * new_variance)

"""From the times that callers give, which may repeat, jump or be missing, to steady time."""

import math
from numbers import Real

from lineament.errors import InputError
from lineament.tracking.track import GRACE_SECONDS

USUAL_STEP_SECONDS = 1 / 30
_SHORTEST_STEP_SECONDS = 1e-4
_BREAK_SECONDS = 1.0
_LONGEST_STEP_SECONDS = 2 * GRACE_SECONDS  # a longer gap means no more, and would cost precision


class Clock:
    """It never stops or runs back."""

    def __init__(self) -> None:
        self.now = 0.0
        self._last_time: float | None = None

    def advance(self, time: float | None) -> bool:
        """Move on to the frame at `time`. True after a break: a long gap, or a jump back."""
        if time is not None and not (isinstance(time, float | Real) and math.isfinite(time)):
            raise InputError(f"The time must be a finite number of seconds, not {time!r}.")
        if time is None or self._last_time is None:
            step = USUAL_STEP_SECONDS
        else:
            step = float(time - self._last_time)
        self._last_time = time
        if step > _SHORTEST_STEP_SECONDS:
            self.now += min(step, _LONGEST_STEP_SECONDS)
        else:
            self.now += USUAL_STEP_SECONDS
        return not -USUAL_STEP_SECONDS < step < _BREAK_SECONDS

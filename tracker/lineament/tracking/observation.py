"""What tracking hands on to the measures."""

from typing import NamedTuple

from lineament.fitters.base import Fit


class Observation(NamedTuple):
    """One face in one frame: who it is, and its raw fit. It can be kept, and measured again."""

    id: int
    fit: Fit
    frame_size: tuple[int, int]
    """Width and height."""
    clock: float
    """Seconds, on a clock that never stops or runs back."""
    seconds: float
    """Since this face's last observation; 0 if it was just found, and so may have jumped."""

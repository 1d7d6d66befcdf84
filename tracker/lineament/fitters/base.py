"""The interface that every fitting method shares, and what a fit returns."""

from dataclasses import dataclass
from typing import Protocol

from lineament.arrays import Floats, Image


@dataclass(frozen=True, eq=False)
class Step:
    """One step of a fit: the maps that it saw, and the shape that it made of them."""

    points: Floats
    """`(68, 2)` after the step."""
    score: float
    """The mean response at `points`. Scores compare only between steps with the same filters."""
    maps: Floats
    """`(68, window, window)` probabilities, upright with the face."""
    map_centres: Floats
    """`(68, 2)`: where the middle of each map lies in the image."""
    map_axis: tuple[float, float]
    """The image's x and y for one cell along a map's rows. Its columns run 90° clockwise of it."""


@dataclass(frozen=True, eq=False)
class Fit:
    points: Floats
    """`(68, 2)` float32: x then y, 0-based, in iBUG's order."""
    score: float
    """The mean response at `points`, 0 to 1."""
    confidence: float
    """The chance that the points lie on a face, 0 to 1."""
    point_confidence: Floats
    """`(68,)`: each landmark's response, 0 to 1."""
    start: Floats
    steps: tuple[Step, ...] = ()
    """Empty unless a trace was asked for."""


class Fitter(Protocol):
    """It owns scratch buffers, so only one thread at a time may use it."""

    def fit(
        self, image: Image, starts: Floats, *, tracking: bool = False, trace: bool = False
    ) -> list[Fit]:
        """Fit a face from each of `(faces, 68, 2)` shapes in a contiguous uint8 image.

        `tracking` says that the starts are the faces' shapes of a moment ago.
        """

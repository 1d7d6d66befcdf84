"""What to draw, and which part of the frame."""

from dataclasses import dataclass

import numpy as np

from lineament.arrays import Floats

DEFAULT_LAYERS = frozenset({"contours", "points", "box"})


@dataclass(frozen=True)
class Look:
    layers: frozenset[str] = DEFAULT_LAYERS
    panels: frozenset[str] = frozenset()
    """Drawn beside a recording. The window has docks for them."""
    picture: bool = True
    mirror: bool = False
    zoom: float = 1.0
    centre: tuple[float, float] = (0.5, 0.5)
    """The point of the frame that lies in the middle, as shares of its width and height."""
    selected: int | None = None
    """The id of the face whose maps are shown; otherwise the first."""
    landmark: int | None = None
    """A landmark of that face to ring."""
    caption: str = ""

    @property
    def needs_trace(self) -> bool:
        return bool(self.layers & {"heat", "difference"}) or "maps" in self.panels

    def transform(self, frame: tuple[int, int], output: tuple[int, int]) -> Floats:
        """The `(2, 3)` map from a frame's pixels to the output's. Sizes are (width, height)."""
        scale = self.zoom * min(output[0] / frame[0], output[1] / frame[1])
        linear = np.diag([-scale if self.mirror else scale, scale])
        middle = np.multiply(self.centre, frame) - 0.5
        return np.column_stack([linear, (np.array(output) - 1) / 2 - linear @ middle])

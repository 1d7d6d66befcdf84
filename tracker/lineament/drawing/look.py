"""What to draw, and which part of the frame."""

from dataclasses import dataclass

import numpy as np

from lineament.arrays import Floats
from lineament.drawing.canvas import Size
from lineament.drawing.overlays import DEFAULT_OVERLAYS, OVERLAYS


@dataclass(frozen=True, kw_only=True)
class Look:
    overlays: frozenset[str] = frozenset(DEFAULT_OVERLAYS)
    panels: frozenset[str] = frozenset()
    """Drawn beside a recording. The window has docks for them."""
    picture: bool = True
    """Without it, the overlays lie on a plain background."""
    mirror: bool = False
    zoom: float = 1.0
    centre: tuple[float, float] = (0.5, 0.5)
    """The point of the frame that lies in the middle, as shares of its width and height."""
    landmark: int | None = None
    """A landmark of the main face to ring."""
    caption: str = ""

    @property
    def needs_trace(self) -> bool:
        return "maps" in self.panels or any(OVERLAYS[name].needs_trace for name in self.overlays)

    def transform(self, frame: Size, output: Size) -> Floats:
        """The `(2, 3)` map from a frame's pixels to the output's."""
        scale = self.zoom * min(output[0] / frame[0], output[1] / frame[1])
        linear = np.diag([-scale if self.mirror else scale, scale])
        frame_middle = np.multiply(self.centre, frame) - 0.5
        output_middle = (np.array(output) - 1) / 2
        return np.column_stack([linear, output_middle - linear @ frame_middle])

    def to_frame(self, pixel: tuple[float, float], frame: Size, output: Size) -> Floats:
        """The point of the frame that shows at one of the output's pixels."""
        transform = self.transform(frame, output)
        return (np.array(pixel) - transform[:, 2]) / np.diag(transform)

"""What to draw, and which part of the frame."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from lineament.arrays import Floats
from lineament.drawing.canvas import BACKGROUND, Size
from lineament.drawing.colours import Colour, colour_of
from lineament.drawing.overlays import DEFAULT_OVERLAYS, OVERLAYS
from lineament.drawing.styles import DEFAULT_STYLE, STYLES, Pen
from lineament.settings import check_choice


@dataclass(frozen=True, kw_only=True)
class Look:
    overlays: frozenset[str] = frozenset(DEFAULT_OVERLAYS)
    picture: bool = True
    """Without it, the overlays lie on the `background`."""
    background: Colour = BACKGROUND
    pen: Pen = field(default_factory=Pen)
    mirror: bool = False
    zoom: float = 1.0
    centre: tuple[float, float] = (0.5, 0.5)
    """The point of the frame that lies in the middle, as shares of its width and height."""
    landmark: int | None = None
    """A landmark of the main face to ring."""
    caption: str = ""

    def styled(
        self,
        style: str = DEFAULT_STYLE,
        *,
        overlays: Iterable[str] | None = None,
        colour: object = None,
        line_width: float | None = None,
        labels: bool | None = None,
        background: object = None,
    ) -> "Look":
        """The same view in one of `STYLES`, changed by whatever else is given."""
        check_choice("style", style, STYLES)
        row = STYLES[style]
        names = list(row.overlays if overlays is None else overlays)
        for name in names:
            check_choice("overlay", name, OVERLAYS)
        pen = replace(
            row.pen,
            colour=row.pen.colour if colour is None else colour_of(colour),
            line_width=row.pen.line_width if line_width is None else line_width,
            labels=row.pen.labels if labels is None else labels,
        )
        plain = row.background if background is None else colour_of(background)
        return replace(
            self,
            overlays=frozenset(names),
            pen=pen,
            picture=plain is None,
            background=plain or BACKGROUND,
        )

    @property
    def needs_trace(self) -> bool:
        return any(OVERLAYS[name].needs_trace for name in self.overlays)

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

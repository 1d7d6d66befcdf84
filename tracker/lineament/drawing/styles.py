"""The table of styles. A new one is a row here.

`--help` reads this module, so it imports neither NumPy nor OpenCV.
"""

from dataclasses import dataclass, field
from numbers import Real

from lineament.drawing.colours import COLOURS, Colour
from lineament.drawing.overlays import DEFAULT_OVERLAYS
from lineament.errors import InputError

THINNEST_LINE = 0.5
WIDEST_LINE = 12.0


@dataclass(frozen=True, kw_only=True)
class Pen:
    """How overlays are drawn. Sizes are in the pixels of a picture that is 720 high."""

    colour: Colour | None = None
    """Without one, each face has its own."""
    line_width: float = 1.0
    dot_size: float = 1.0
    """A factor on a size that follows the face's."""
    labels: bool = True
    text_size: float = 1.0
    edged: bool = True
    """Marks have a dark edge, so that they show on any skin."""
    shows_doubt: bool = True
    """Points that are covered or unclear turn red."""

    def __post_init__(self) -> None:
        width: object = self.line_width
        if not (isinstance(width, Real) and THINNEST_LINE <= float(width) <= WIDEST_LINE):
            raise InputError(
                f"A line's width must be from {THINNEST_LINE:g} to {WIDEST_LINE:g}, not {width!r}."
            )


@dataclass(frozen=True, kw_only=True)
class Style:
    name: str
    """What users type."""
    label: str
    summary: str
    """One sentence, for help and tooltips."""
    overlays: tuple[str, ...]
    pen: Pen = field(default_factory=Pen)
    background: Colour | None = None
    """It takes the picture's place."""


_ROWS = (
    Style(
        name="technical",
        label="Technical",
        summary="Contours, points that redden where unsure, and each face's id.",
        overlays=DEFAULT_OVERLAYS,
    ),
    Style(
        name="clean",
        label="Clean",
        summary="Fine white contours, and nothing else.",
        overlays=("contours",),
        pen=Pen(colour=COLOURS["white"], labels=False, shows_doubt=False),
    ),
    Style(
        name="bold",
        label="Bold",
        summary="Wide lines and large labels, for projectors and phones.",
        overlays=DEFAULT_OVERLAYS,
        pen=Pen(line_width=3, dot_size=1.3, text_size=1.5, shows_doubt=False),
    ),
    Style(
        name="landmarks",
        label="Landmarks alone",
        summary="The landmarks on black, with nothing of the picture.",
        overlays=("contours", "points"),
        pen=Pen(line_width=2, labels=False, edged=False, shows_doubt=False),
        background=COLOURS["black"],
    ),
    Style(
        name="keyable",
        label="Keyable",
        summary="White landmarks on pure green, for a chroma key.",
        overlays=("contours", "points"),
        pen=Pen(
            colour=COLOURS["white"], line_width=3, labels=False, edged=False, shows_doubt=False
        ),
        background=COLOURS["green"],
    ),
)

STYLES: dict[str, Style] = {style.name: style for style in _ROWS}
DEFAULT_STYLE = "technical"

"""What the frame of a finished video holds, and the table of panels.

`--help` reads this module, so it imports neither NumPy nor OpenCV: rows name their classes.
"""

import re
from dataclasses import dataclass

from lineament.errors import InputError
from lineament.settings import check_choice

SHORTEST_SIDE = 64
LONGEST_SIDE = 7680
NAMED_SIZES = {
    "480p": (854, 480),
    "720p": (1280, 720),
    "1080p": (1920, 1080),
    "4k": (3840, 2160),
    "square": (1080, 1080),
    "vertical": (1080, 1920),
}


@dataclass(frozen=True, kw_only=True)
class Panel:
    name: str
    """What users type."""
    label: str
    summary: str
    """One sentence, for tooltips."""
    painter: str
    """`module:Class`, a `Painter`."""
    room: float = 1.0
    """Its share of a row or column, against the other panels'."""
    is_wide: bool = False
    """It goes below the picture, and never into a column."""
    needs_trace: bool = False


_ROWS = (
    Panel(
        name="maps",
        label="Response maps",
        summary="The main face's 68 response maps.",
        painter="lineament.drawing.panels:Maps",
        needs_trace=True,
    ),
    Panel(
        name="face",
        label="Face",
        summary="The main face's 3D shape, its gaze, and its blendshapes as bars.",
        painter="lineament.drawing.panels:FaceInDepth",
    ),
    Panel(
        name="curves",
        label="Curves",
        summary="The last seconds of the main face's pose, eyes and mouth.",
        painter="lineament.drawing.curves:Curves",
        room=2.0,
        is_wide=True,
    ),
    Panel(
        name="timings",
        label="Timings",
        summary="Milliseconds spent on each frame, by step.",
        painter="lineament.drawing.panels:Timings",
        room=0.7,
    ),
)

PANELS: dict[str, Panel] = {panel.name: panel for panel in _ROWS}


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Everything lies inside the frame, whose shape it never changes."""

    size: tuple[int, int] | None = None
    """Width and height. Without one, it is the source's."""
    follow: bool = False
    """The view follows the main face."""
    side_by_side: bool = False
    """The original shows beside the result."""
    hides_original: bool = False
    """A look that hides the picture hides the original too."""
    panels: frozenset[str] = frozenset()
    curves: tuple[str, ...] = (
        "yaw",
        "pitch",
        "roll",
        "eye_open_left",
        "eye_open_right",
        "mouth_open",
    )
    """The channels that the panel of curves plots."""

    def __post_init__(self) -> None:
        for name in self.panels:
            check_choice("panel", name, PANELS)
        for side in self.size or ():
            if side % 2 or not SHORTEST_SIDE <= side <= LONGEST_SIDE:
                raise InputError(
                    f"A size's sides must be even, and from {SHORTEST_SIDE} to {LONGEST_SIDE}: "
                    f"{side} is not."
                )

    @property
    def needs_trace(self) -> bool:
        return any(PANELS[name].needs_trace for name in self.panels)


def size_in(text: str) -> tuple[int, int]:
    """From `1280x720`, or one of `NAMED_SIZES`."""
    text = text.strip().lower()
    if text in NAMED_SIZES:
        return NAMED_SIZES[text]
    if match := re.fullmatch(r"(\d{1,9})[x×](\d{1,9})", text):
        return int(match[1]), int(match[2])
    raise InputError(f"A size is like 1280x720, or one of {', '.join(NAMED_SIZES)}: not {text!r}.")

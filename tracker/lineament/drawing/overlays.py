"""The table of overlays. A new one is a row here, and a function that draws it.

`--help` reads this table, so it imports neither NumPy nor OpenCV: rows name their functions.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Overlay:
    name: str
    """What users type."""
    label: str
    summary: str
    """One sentence, for tooltips."""
    draw: str
    """`module:function`. It takes a `Canvas`, and each `Face` or else the frame's `Result`."""
    per_face: bool = True
    needs_trace: bool = False
    """It draws the steps of a fit, which are kept only on request."""


_ROWS = (
    Overlay(
        name="heat",
        label="Heat map",
        summary="The response maps, where they lie.",
        draw="lineament.drawing.layers:draw_heat",
        needs_trace=True,
    ),
    Overlay(
        name="mesh",
        label="Mesh",
        summary="Triangles between the landmarks.",
        draw="lineament.drawing.layers:draw_mesh",
    ),
    Overlay(
        name="contours",
        label="Contours",
        summary="Lines along the jaw, brows, eyes, nose and lips.",
        draw="lineament.drawing.layers:draw_contours",
    ),
    Overlay(
        name="points",
        label="Points",
        summary="The 68 landmarks: pale where sure, red where not.",
        draw="lineament.drawing.layers:draw_points",
    ),
    Overlay(
        name="box",
        label="Box and id",
        summary="Each face's number and confidence.",
        draw="lineament.drawing.layers:draw_box",
    ),
    Overlay(
        name="axes",
        label="Pose axes",
        summary="The head's right, down and forward.",
        draw="lineament.drawing.layers:draw_axes",
    ),
    Overlay(
        name="gaze",
        label="Gaze",
        summary="A line from each open eye, the way that it looks.",
        draw="lineament.drawing.eyes:draw_gaze",
    ),
    Overlay(
        name="pupils",
        label="Pupils",
        summary="A dot on the pupil of each open eye.",
        draw="lineament.drawing.eyes:draw_pupils",
    ),
    Overlay(
        name="difference",
        label="GFRM's move",
        summary="DFRM's shape in orange, GFRM's in blue, and the move magnified 5 times.",
        draw="lineament.drawing.layers:draw_difference",
        needs_trace=True,
    ),
    Overlay(
        name="timings",
        label="Timings",
        summary="Milliseconds spent on this frame.",
        draw="lineament.drawing.layers:draw_timings",
        per_face=False,
    ),
)

OVERLAYS: dict[str, Overlay] = {overlay.name: overlay for overlay in _ROWS}
"""From the bottom up."""
DEFAULT_OVERLAYS = ("contours", "points", "box")

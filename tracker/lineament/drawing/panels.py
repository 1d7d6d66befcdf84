"""The response maps and the timings, in a column beside a recording."""

import numpy as np

from lineament.arrays import Image
from lineament.drawing.canvas import GREY, PANEL, REFERENCE_HEIGHT, STEP_COLOURS, Canvas, blank
from lineament.drawing.look import Look
from lineament.drawing.map_sheet import map_sheet
from lineament.result import STEPS, Result

_WIDTH_PER_HEIGHT = 0.6
_MAPS_SHARE = 0.62  # of the height
_ROW_HEIGHT = 30
_FULL_BAR_SECONDS = 0.010
# Across a row of the timings, in row heights.
_NAME_LEFT = 0.5
_NUMBER_LEFT = 3.6
_BAR_LEFT = 6
_BAR_LENGTH = 7.5


def panel_column(result: Result, look: Look, height: int) -> Image:
    width = 2 * max(1, round(_WIDTH_PER_HEIGHT * height / 2))  # even, for video
    canvas = Canvas(blank((width, height), PANEL), unit=height / REFERENCE_HEIGHT)
    timings_top = 0
    if "maps" in look.panels:
        timings_top = round(_MAPS_SHARE * height)
        _draw_maps(canvas, result, look, timings_top)
    if "timings" in look.panels:
        _draw_timings(canvas, result.timings, timings_top)
    return canvas.image


def _draw_maps(canvas: Canvas, result: Result, look: Look, bottom: int) -> None:
    row = _ROW_HEIGHT * canvas.unit
    top = int(1.3 * row)
    face = result.main_face
    step = face.fit.shown_step if face else None
    size = canvas.image.shape[1], bottom - top
    canvas.image[top:bottom] = map_sheet(step.maps if step else None, size, look.mirror)
    canvas.text("Response maps", _NAME_LEFT * row, row, GREY)


def _draw_timings(canvas: Canvas, timings: dict[str, float], top: int) -> None:
    row = _ROW_HEIGHT * canvas.unit
    canvas.text("Milliseconds", _NAME_LEFT * row, top + row, GREY)
    for index, name in enumerate(STEPS):
        baseline = top + (index + 2.2) * row
        seconds = timings.get(name, 0.0)
        canvas.text(name, _NAME_LEFT * row, baseline)
        canvas.text(f"{1e3 * seconds:.2f}", _NUMBER_LEFT * row, baseline)
        left = _BAR_LEFT * row
        right = left + _BAR_LENGTH * row * min(1, seconds / _FULL_BAR_SECONDS)
        middle = baseline - row / 5
        canvas.lines(np.array([(left, middle), (right, middle)]), STEP_COLOURS[name], 8)

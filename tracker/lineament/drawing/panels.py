"""The painters of the panels in `layout.PANELS`."""

from abc import ABC, abstractmethod

import numpy as np

from lineament.drawing.canvas import GREY, STEP_COLOURS, Canvas, size_of
from lineament.drawing.face_panel import face_panel
from lineament.drawing.layout import Layout
from lineament.drawing.look import Look
from lineament.drawing.map_sheet import map_sheet
from lineament.result import STEPS, Result

_FULL_BAR_SECONDS = 0.010
_TIMINGS_WIDTH = 300  # in units of text, below which the text shrinks
_ROW_HEIGHT = 24
# Across a row of the timings, in row heights.
_NAME_LEFT = 0.5
_NUMBER_LEFT = 4.0
_BAR_LEFT = 6.5


class Painter(ABC):
    """Each video has its own, so one may remember earlier frames."""

    def __init__(self, layout: Layout) -> None:  # noqa: B027 (most need nothing of it)
        pass

    def note(self, result: Result, time: float) -> None:  # noqa: B027 (most remember nothing)
        """It is told of each frame in order, with its time in the video."""

    @abstractmethod
    def paint(self, canvas: Canvas, result: Result, look: Look) -> None:
        """On a canvas that holds the panel alone."""


class Maps(Painter):
    def paint(self, canvas: Canvas, result: Result, look: Look) -> None:
        face = result.main_face
        step = face.fit.shown_step if face else None
        maps = step.maps if step else None
        pupils = face.pupil_maps if face else None
        canvas.image[:] = map_sheet(maps, size_of(canvas.image), look.mirror, pupils=pupils)


class FaceInDepth(Painter):
    def paint(self, canvas: Canvas, result: Result, look: Look) -> None:
        canvas.image[:] = face_panel(result.main_face, size_of(canvas.image), look.mirror)


class Timings(Painter):
    def paint(self, canvas: Canvas, result: Result, look: Look) -> None:
        width, height = size_of(canvas.image)
        rows = len(STEPS) + 1.6
        canvas.unit = min(canvas.unit, width / _TIMINGS_WIDTH, height / rows / _ROW_HEIGHT)
        row = _ROW_HEIGHT * canvas.unit
        top = (height - rows * row) / 2
        canvas.text("Milliseconds", _NAME_LEFT * row, top + row, GREY)
        left = _BAR_LEFT * row
        longest = width - left - _NAME_LEFT * row
        for index, name in enumerate(STEPS):
            baseline = top + (index + 2) * row
            seconds = result.timings.get(name, 0.0)
            canvas.text(name, _NAME_LEFT * row, baseline)
            canvas.text(f"{1e3 * seconds:.2f}", _NUMBER_LEFT * row, baseline)
            right = left + longest * min(1, seconds / _FULL_BAR_SECONDS)
            middle = baseline - row / 5
            canvas.lines(np.array([(left, middle), (right, middle)]), STEP_COLOURS[name], 8)

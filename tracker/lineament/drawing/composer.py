"""The frames of a finished video: the rendered picture, with all else that its layout holds."""

import pkgutil
from dataclasses import replace

from lineament.arrays import Image
from lineament.drawing.arrangement import arrange
from lineament.drawing.canvas import BACKGROUND, PANEL, Canvas, Size, blank, size_of, unit_for
from lineament.drawing.following import Following
from lineament.drawing.layout import PANELS, Layout
from lineament.drawing.look import Look
from lineament.drawing.panels import Painter
from lineament.drawing.renderer import canvas_showing, render
from lineament.result import Result

_SMALLEST_PANEL_PIXELS = 24
_PANEL_GAP = 2  # in units of line width


class Composer:
    """Give it one video's results, in order. It raises `InputError` for an unusable layout."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._following = Following()
        self._painters: dict[str, Painter] = {
            name: pkgutil.resolve_name(PANELS[name].painter)(layout) for name in layout.panels
        }

    def note(self, result: Result, time: float) -> None:
        """Tell it of every frame, before `compose` or in its place. `time` is the video's."""
        for painter in self._painters.values():
            painter.note(result, time)

    def compose(self, result: Result, look: Look, size: Size) -> Image:
        layout = self._layout
        if not (layout.panels or layout.side_by_side) or min(size) < _SMALLEST_PANEL_PIXELS:
            return render(result, self._view(result, look, size), size)
        pictures, panels = arrange(layout, size_of(result.frame.image), size)
        look = self._view(result, look, pictures[-1].size)
        image = blank(size, BACKGROUND)
        image[pictures[-1].pixels] = render(result, look, pictures[-1].size)
        if layout.side_by_side:
            original = look if layout.hides_original else replace(look, picture=True)
            shown = canvas_showing(result.frame.image, original, pictures[0].size)
            image[pictures[0].pixels] = shown.image
        unit = unit_for(size)
        gap = round(_PANEL_GAP * unit)
        for name, area in panels.items():
            inner = area._replace(left=area.left + gap, top=area.top + gap)
            if min(inner.size) >= _SMALLEST_PANEL_PIXELS:
                canvas = Canvas(blank(inner.size, PANEL), unit=unit)
                self._painters[name].paint(canvas, result, look)
                image[inner.pixels] = canvas.image
        return image

    def _view(self, result: Result, look: Look, size: Size) -> Look:
        return self._following.update(result, look, size) if self._layout.follow else look

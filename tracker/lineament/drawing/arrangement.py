"""Where the pictures and the panels of a layout lie in a frame."""

from typing import NamedTuple

import numpy as np

from lineament.drawing.canvas import Size
from lineament.drawing.layout import PANELS, Layout

# Of the frame's side. Panels take more than the least only where the pictures leave it empty.
_COLUMN_SHARES = (0.28, 0.45)
_ROW_SHARES = (0.28, 0.5)
_DEEP_ASPECT = 2


class Area(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> Size:
        return self.right - self.left, self.bottom - self.top

    @property
    def pixels(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def columns(self, shares: list[float]) -> list["Area"]:
        spans = _spans(self.left, self.right, shares)
        return [self._replace(left=left, right=right) for left, right in spans]

    def rows(self, shares: list[float]) -> list["Area"]:
        spans = _spans(self.top, self.bottom, shares)
        return [self._replace(top=top, bottom=bottom) for top, bottom in spans]


def _spans(start: int, end: int, shares: list[float]) -> list[tuple[int, int]]:
    ends = np.cumsum(shares) / sum(shares) * (end - start) + start
    edges = ends.round().astype(int).tolist()
    return list(zip([start, *edges], edges, strict=False))


class Arrangement(NamedTuple):
    pictures: list[Area]
    """The result last, after the original if that shows."""
    panels: dict[str, Area]


def arrange(layout: Layout, source: Size, size: Size) -> Arrangement:
    """The panels go into a column or into a row, whichever leaves the pictures larger."""
    whole = Area(0, 0, *size)
    count = 2 if layout.side_by_side else 1
    shape = (1, 1) if layout.follow else source  # a followed face fills an area of any shape
    names = [name for name in PANELS if name in layout.panels]
    narrow = [name for name in names if not PANELS[name].is_wide]
    wide = [name for name in names if PANELS[name].is_wide]
    choices = [_with_row(whole, names, count, shape)]
    if narrow:
        choices.insert(0, _with_column(whole, narrow, wide, count, shape))
    return max(choices, key=lambda choice: round(_scale(shape, choice.pictures[0]), 2))


def _scale(shape: Size, area: Area) -> float:
    return float(np.divide(area.size, shape).min())


def _pictures(area: Area, count: int, shape: Size) -> list[Area]:
    choices = area.columns([1] * count), area.rows([1] * count)
    return max(choices, key=lambda areas: _scale(shape, areas[0]))


def _with_row(area: Area, names: list[str], count: int, shape: Size) -> Arrangement:
    if not names:
        return Arrangement(_pictures(area, count, shape), {})
    least, most = _ROW_SHARES
    pictures = _pictures(area.rows([1 - least, least])[0], count, shape)
    stacked = len({picture.top for picture in pictures})
    needed = stacked * shape[1] * _scale(shape, pictures[0])
    share = float(np.clip(1 - needed / area.size[1], least, most))
    above, row = area.rows([1 - share, share])
    return Arrangement(_pictures(above, count, shape), _abreast(row, names))


def _abreast(area: Area, names: list[str]) -> dict[str, Area]:
    """In a deep area, as of an upright video, the wide panels get a row of their own."""
    wide = [name for name in names if PANELS[name].is_wide]
    narrow = [name for name in names if name not in wide]
    width, height = area.size
    if wide and narrow and width < _DEEP_ASPECT * height:
        upper, lower = area.rows([1, 1])
        return _abreast(upper, narrow) | _abreast(lower, wide)
    return dict(zip(names, area.columns([PANELS[name].room for name in names]), strict=True))


def _with_column(
    area: Area, narrow: list[str], wide: list[str], count: int, shape: Size
) -> Arrangement:
    least, most = _COLUMN_SHARES
    pictures = _with_row(area.columns([1 - least, least])[0], wide, count, shape).pictures
    abreast = len({picture.left for picture in pictures})
    needed = abreast * shape[0] * _scale(shape, pictures[0])
    share = float(np.clip(1 - needed / area.size[0], least, most))
    beside, column = area.columns([1 - share, share])
    rest = _with_row(beside, wide, count, shape)
    panels = column.rows([PANELS[name].room for name in narrow])
    return Arrangement(rest.pictures, rest.panels | dict(zip(narrow, panels, strict=True)))

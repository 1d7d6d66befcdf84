"""All 68 maps, side by side, laid out like a face."""

import functools

import cv2
import numpy as np

from lineament.arrays import Floats, Image, Ints
from lineament.drawing.canvas import PANEL, WHITE, Size, blank, heat
from lineament.shapes.scheme import MIRRORED, POINTS

_MARGIN_TILES = 0.4
_EMPTY_TILE_GREY = 52
_MIDDLE = 7
# The left half and the middle, in tiles. No two are less than a tile apart.
_HALF = {
    0: (0, 2), 1: (0, 3.4), 2: (0.1, 4.8), 3: (0.4, 6.2), 4: (0.9, 7.7), 5: (1.7, 9.2),
    6: (3, 10.6), 7: (4.8, 11.6), 8: (7, 12),
    17: (1.5, 0.7), 18: (2.5, 0.2), 19: (3.5, 0), 20: (4.5, 0.1), 21: (5.5, 0.4),
    27: (7, 1.6), 28: (7, 2.6), 29: (7, 3.6), 30: (7, 4.6), 31: (5, 5.3),
    32: (6, 5.55), 33: (7, 5.65),
    36: (2, 2.6), 37: (3, 2.1), 38: (4, 2.1), 39: (5, 2.6), 40: (4, 3.1), 41: (3, 3.1),
    48: (3.7, 8.55), 49: (4.9, 7.45), 50: (6, 7.05), 51: (7, 7.1), 57: (7, 10.15), 58: (6, 10.1),
    59: (4.9, 9.65), 60: (4.8, 8.55), 61: (6, 8.05), 62: (7, 8.1), 66: (7, 9.1), 67: (6, 9.05),
}  # fmt: skip
FACE_LAYOUT = np.empty((POINTS, 2), np.float32)
for _point, (_x, _y) in _HALF.items():
    FACE_LAYOUT[MIRRORED[_point]] = 2 * _MIDDLE - _x, _y
    FACE_LAYOUT[_point] = _x, _y


@functools.lru_cache(8)
def tile_corners(size: Size, mirror: bool) -> tuple[Ints, int]:
    """The top left pixel of each landmark's tile in a sheet of `size`, and the tiles' side."""
    layout = FACE_LAYOUT[MIRRORED] if mirror else FACE_LAYOUT
    extent = FACE_LAYOUT.max(axis=0) + 1
    pitch = int((np.array(size) / (extent + _MARGIN_TILES)).min())
    corners = layout * pitch + (np.array(size) - extent * pitch) / 2
    gap = max(1, pitch // 12)
    return corners.astype(int), max(0, pitch - gap)


def map_sheet(
    maps: Floats | None, size: Size, mirror: bool = False, picked: int | None = None
) -> Image:
    """`(68, n, n)` values from 0 to 1; without them, empty tiles."""
    sheet = blank(size, PANEL)
    corners, side = tile_corners(size, mirror)
    if side == 0:
        return sheet
    if maps is None:
        tiles: Image = np.full((POINTS, side, side, 3), _EMPTY_TILE_GREY, np.uint8)
    else:
        if mirror:
            maps = maps[..., ::-1]
        strip = heat(maps).reshape(-1, maps.shape[-1], 3)
        enlarged = cv2.resize(strip, (side, POINTS * side), interpolation=cv2.INTER_NEAREST_EXACT)
        tiles = enlarged.reshape(POINTS, side, side, 3)
    for (x, y), tile in zip(corners.tolist(), tiles, strict=True):
        sheet[y : y + side, x : x + side] = tile
    if picked is not None:
        x, y = corners[picked].tolist()
        cv2.rectangle(sheet, (x - 1, y - 1), (x + side, y + side), WHITE, 2)
    return sheet

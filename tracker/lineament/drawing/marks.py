"""Shapes and response maps as marks on a canvas."""

import itertools
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from lineament.arrays import Floats, Image, Ints
from lineament.drawing.canvas import HEAT, SKY, VERMILION, Canvas, Colour, size_of
from lineament.drawing.map_sheet import contrasted
from lineament.measures.face import Face
from lineament.responses.scene import ResponseMaps
from lineament.shapes import scheme

Mask = NDArray[np.bool_]

_CONTOURS = [
    *(list(contour) for contour in scheme.OPEN_CONTOURS),
    *([*contour, contour[0]] for contour in scheme.CLOSED_CONTOURS),
]
_LEFT_HALF = [
    *range(8),
    *scheme.LEFT_BROW,
    31,
    32,
    *scheme.LEFT_EYE,
    48,
    49,
    50,
    58,
    59,
    60,
    61,
    67,
]
_RIGHT_HALF = scheme.MIRRORED[_LEFT_HALF]
_TURN_THAT_HIDES = math.radians(25)
_LEAST_SHOWN_CONFIDENCE = 0.35

_UNSURE_COLOUR = np.array(VERMILION)
_SURE_WHITENESS = 0.45  # a sure point is a paler shade of its face's colour
_FACE_SIZE_IN_DOT_RADII = 120
_SMALLEST_DOT_PIXELS = 1.1
_LARGEST_DOT_UNITS = 3.5

_HEAT_PIXELS_PER_CELL = 3  # before the face's heat is scaled to the output
_FARTHEST_MAP = 2  # face widths from the face's centre
_HEAT_OPACITY_GAIN = 1.6
_MOST_HEAT_OPACITY = 0.8


def shown_points(face: Face) -> Mask:
    """All but those that are turned away: the unsure ones on the far side of a turned head.

    A point that is merely covered, as by a hand, still has a place.
    """
    shown = face.point_confidence >= _LEAST_SHOWN_CONFIDENCE
    if shown.all():
        return shown
    pose = face.camera_pose
    heads_right = pose.rotation[:, 0]
    sine_of_turn = heads_right @ pose.position / math.hypot(*pose.position)
    is_far = np.zeros(scheme.POINTS, bool)
    if abs(sine_of_turn) > math.sin(_TURN_THAT_HIDES):
        is_far[_RIGHT_HALF if sine_of_turn > 0 else _LEFT_HALF] = True
    return shown | ~is_far


def outline(
    canvas: Canvas,
    points: Floats,
    colour: Colour,
    width: float = 1,
    shown: Mask | None = None,
    edged: bool = False,
) -> None:
    """No line leads to a point that is not `shown`."""
    paths = _CONTOURS
    if shown is not None and not shown.all():
        paths = [
            list(run)
            for contour in _CONTOURS
            for is_shown, run in itertools.groupby(contour, shown.item)
            if is_shown
        ]
    canvas.paths(points, paths, colour, width, edged)


def dot_radius(canvas: Canvas, points: Floats) -> float:
    face_size = np.ptp(canvas.place(points), axis=0).max()
    radius = face_size / _FACE_SIZE_IN_DOT_RADII
    return float(np.clip(radius, _SMALLEST_DOT_PIXELS, _LARGEST_DOT_UNITS * canvas.unit))


def landmark_dots(
    canvas: Canvas,
    points: Floats,
    confidences: Floats,
    colour: Colour = SKY,
    shown: Mask | None = None,
) -> None:
    pen = canvas.pen
    sure = np.array(colour, float)
    if pen.colour is None:
        sure += _SURE_WHITENESS * (255 - sure)
    sureness = confidences.clip(0, 1) if pen.shows_doubt else np.ones(len(points))
    colours = _UNSURE_COLOUR + (sure - _UNSURE_COLOUR) * sureness[:, None]
    # A dot stands out from a line, however wide that is.
    radius = pen.dot_size * dot_radius(canvas, points) + (pen.line_width - 1) * canvas.unit / 2
    drawn = slice(None) if shown is None else shown
    canvas.dots(points[drawn], colours[drawn], radius)


def heat_map(canvas: Canvas, response_maps: ResponseMaps) -> None:
    """All the maps where they lie. Where they overlap, the strongest shows."""
    pixels_per_unit = _HEAT_PIXELS_PER_CELL / response_maps.spacing
    sheet, origin = _upright_heat(response_maps, pixels_per_unit)
    height, width = sheet.shape
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]], np.float32)
    placed = canvas.place(response_maps.to_image((corners + origin) / pixels_per_unit))
    left, top = placed.min(axis=0).clip(0, size_of(canvas.image)).astype(int)
    right, bottom = placed.max(axis=0).clip(0, size_of(canvas.image)).astype(int)
    region = canvas.image[top:bottom, left:right]
    if not region.size:
        return
    to_region = cv2.getAffineTransform(corners[:3], (placed[:3] - (left, top)).astype(np.float32))
    values = cv2.warpAffine(sheet, to_region, size_of(region))
    opacity = values * np.float32(_HEAT_OPACITY_GAIN / 255)
    opacity = np.minimum(opacity, np.float32(_MOST_HEAT_OPACITY))
    colours = cv2.applyColorMap(values, HEAT[:, None])
    region[:] = cv2.blendLinear(colours, region, opacity, 1 - opacity)


def _upright_heat(response_maps: ResponseMaps, pixels_per_unit: float) -> tuple[Image, Ints]:
    """One grey picture of all the maps, and where its top left lies from the face's centre."""
    side = response_maps.maps.shape[-1] * _HEAT_PIXELS_PER_CELL
    centres = response_maps.centres.clip(-_FARTHEST_MAP, _FARTHEST_MAP) * pixels_per_unit
    corners = (centres - (side - 1) / 2).round().astype(int)
    origin = corners.min(axis=0)
    width, height = np.ptp(corners, axis=0) + side
    sheet = np.zeros((height, width), np.uint8)

    maps_as_channels = contrasted(response_maps.maps).transpose(1, 2, 0).copy()
    enlarged = cv2.resize(maps_as_channels, (side, side)).transpose(2, 0, 1)
    fade = np.hanning(side + 2)[1:-1] ** 0.5
    tiles = (enlarged * (255 * np.outer(fade, fade))).astype(np.uint8)
    for (x, y), tile in zip((corners - origin).tolist(), tiles, strict=True):
        place = sheet[y : y + side, x : x + side]
        np.maximum(place, tile, out=place)
    return sheet, origin

"""Shapes and response maps as marks on a canvas."""

import cv2
import numpy as np

from lineament.arrays import Floats, Image, Ints
from lineament.drawing.canvas import HEAT, VERMILION, Canvas, Colour, size_of
from lineament.fitters.base import Step
from lineament.shapes import scheme

_UNSURE_COLOUR = np.array(VERMILION)
_SURE_COLOUR = np.array((255, 235, 150))
_FACE_SIZE_IN_DOT_RADII = 120
_SMALLEST_DOT_PIXELS = 1.1
_LARGEST_DOT_UNITS = 3.5

_HEAT_PIXELS_PER_CELL = 3  # before the face's heat is scaled to the output
_FARTHEST_MAP = 2  # face widths from the face's centre
_HEAT_OPACITY_GAIN = 1.6
_MOST_HEAT_OPACITY = 0.8


def outline(canvas: Canvas, points: Floats, colour: Colour, width: float = 1) -> None:
    for contour in scheme.OPEN_CONTOURS:
        canvas.lines(points[contour], colour, width)
    for contour in scheme.CLOSED_CONTOURS:
        canvas.lines(points[contour], colour, width, closed=True)


def dot_radius(canvas: Canvas, points: Floats) -> float:
    face_size = np.ptp(canvas.place(points), axis=0).max()
    radius = face_size / _FACE_SIZE_IN_DOT_RADII
    return float(np.clip(radius, _SMALLEST_DOT_PIXELS, _LARGEST_DOT_UNITS * canvas.unit))


def landmark_dots(canvas: Canvas, points: Floats, confidences: Floats) -> None:
    colours = _UNSURE_COLOUR + (_SURE_COLOUR - _UNSURE_COLOUR) * confidences[:, None].clip(0, 1)
    canvas.dots(points, colours, dot_radius(canvas, points))


def heat_map(canvas: Canvas, step: Step) -> None:
    """All the maps where they lie. Where they overlap, the strongest shows."""
    pixels_per_unit = _HEAT_PIXELS_PER_CELL / step.response_maps.spacing
    sheet, origin = _upright_heat(step, pixels_per_unit)
    height, width = sheet.shape
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]], np.float32)
    placed = canvas.place(step.response_maps.to_image((corners + origin) / pixels_per_unit))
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


def _upright_heat(step: Step, pixels_per_unit: float) -> tuple[Image, Ints]:
    """One grey picture of all the maps, and where its top left lies from the face's centre."""
    side = step.maps.shape[-1] * _HEAT_PIXELS_PER_CELL
    centres = step.response_maps.centres.clip(-_FARTHEST_MAP, _FARTHEST_MAP) * pixels_per_unit
    corners = (centres - (side - 1) / 2).round().astype(int)
    origin = corners.min(axis=0)
    width, height = np.ptp(corners, axis=0) + side
    sheet = np.zeros((height, width), np.uint8)

    maps_as_channels = step.maps.transpose(1, 2, 0).copy()
    enlarged = cv2.resize(maps_as_channels, (side, side)).transpose(2, 0, 1)
    fade = np.hanning(side + 2)[1:-1] ** 0.5
    tiles = (enlarged * (255 * np.outer(fade, fade))).astype(np.uint8)
    for (x, y), tile in zip((corners - origin).tolist(), tiles, strict=True):
        place = sheet[y : y + side, x : x + side]
        np.maximum(place, tile, out=place)
    return sheet, origin

"""The overlays that can be drawn on a face."""

import functools
from collections.abc import Callable

import cv2
import numpy as np

from lineament.arrays import Floats, Ints
from lineament.drawing.canvas import (
    BLUE,
    GREEN,
    GREY,
    HEAT,
    ORANGE,
    PINK,
    SKY,
    VERMILION,
    WHITE,
    Canvas,
    Colour,
)  # fmt: skip
from lineament.drawing.map_sheet import FACE_LAYOUT
from lineament.fitters.base import Step
from lineament.measures.face import Face
from lineament.shapes import scheme
from lineament.shapes.mesh import triangulate

MAGNIFICATION = 5
_UNSURE, _SURE = np.array(VERMILION), np.array((255, 235, 150))
_HEAT_PIXELS = 3  # per cell of a map, before the face's heat is scaled to the output


def outline(canvas: Canvas, points: Floats, colour: Colour, width: float = 1) -> None:
    for closed, contours in ((False, scheme.OPEN_CONTOURS), (True, scheme.CLOSED_CONTOURS)):
        for contour in contours:
            canvas.lines(points[contour], colour, width, closed)


def dot_radius(canvas: Canvas, points: Floats) -> float:
    return float(np.clip(np.ptp(canvas.place(points), axis=0).max() / 120, 1.1, 3.5 * canvas.unit))


def marks(canvas: Canvas, points: Floats, sureness: Floats) -> None:
    colours = _UNSURE + (_SURE - _UNSURE) * sureness[:, None].clip(0, 1)
    canvas.dots(points, colours, dot_radius(canvas, points))


def heat_map(canvas: Canvas, step: Step) -> None:
    """All the maps where they lie, the strongest showing where they overlap."""
    response_maps, side = step.response_maps, step.maps.shape[-1] * _HEAT_PIXELS
    per_unit = _HEAT_PIXELS / response_maps.spacing
    corners = (response_maps.centres.clip(-2, 2) * per_unit - (side - 1) / 2).round().astype(int)
    first = corners.min(axis=0)
    sheet = np.zeros((np.ptp(corners, axis=0) + side)[::-1], np.uint8)
    fade = np.hanning(side + 2)[1:-1] ** 0.5
    enlarged = cv2.resize(step.maps.transpose(1, 2, 0).copy(), (side, side))
    tiles = (enlarged.transpose(2, 0, 1) * (255 * np.outer(fade, fade))).astype(np.uint8)
    for (x, y), tile in zip((corners - first).tolist(), tiles, strict=True):
        np.maximum(sheet[y : y + side, x : x + side], tile, out=sheet[y : y + side, x : x + side])

    height, width = sheet.shape
    frame = np.array([[0, 0], [width, 0], [0, height], [width, height]], np.float32)
    placed = canvas.place(response_maps.to_image((frame + first) / per_unit))
    (left, top), (right, bottom) = (
        end.clip(0, canvas.image.shape[1::-1]).astype(int) for end in (placed.min(0), placed.max(0))
    )
    part = canvas.image[top:bottom, left:right]
    if part.size:
        move = cv2.getAffineTransform(frame[:3], (placed[:3] - (left, top)).astype(np.float32))
        values = cv2.warpAffine(sheet, move, part.shape[1::-1])
        opacity = np.minimum(values * np.float32(1.6 / 255), np.float32(0.8))
        colours = cv2.applyColorMap(values, HEAT[:, None])
        part[:] = cv2.blendLinear(colours, part, opacity, 1 - opacity)


@functools.cache
def _triangles() -> Ints:
    return triangulate(FACE_LAYOUT)


def _heat(canvas: Canvas, face: Face) -> None:
    if step := face.fit.shown_step:
        heat_map(canvas, step)


def _box(canvas: Canvas, face: Face) -> None:
    low, high = face.points.min(axis=0), face.points.max(axis=0)
    low, high = low - 0.1 * (high - low), high + 0.1 * (high - low)
    corners = np.array([low, (high[0], low[1]), high, (low[0], high[1])])
    arms = [corners + 0.15 * (np.roll(corners, turn, axis=0) - corners) for turn in (1, -1)]
    canvas.lines(np.stack([arms[0], corners, arms[1]], axis=1), WHITE, 1.5)
    x, y = canvas.place(corners).min(axis=0)
    label = f"Face {face.id}   {face.confidence:.0%}{'   blink' if face.blinking else ''}"
    canvas.text(label, x + 5 * canvas.unit, y - 10 * canvas.unit, plate=True)


def _axes(canvas: Canvas, face: Face) -> None:
    """The head's x and y, and the way that it faces."""
    nose, length = face.points[30], 0.5 * np.ptp(face.points, axis=0).max()
    directions = face.pose.rotation.T * [[1], [1], [-1]]
    for direction, colour in zip(directions, (VERMILION, GREEN, BLUE), strict=True):
        canvas.lines(np.array([nose, nose + length * direction[:2]]), colour, 3)


def _difference(canvas: Canvas, face: Face) -> None:
    """What GFRM changed: DFRM's shape, its own, and each point's move made longer."""
    steps = face.fit.steps
    if steps and steps[-1].textures is not None:
        before = steps[face.fit.chosen].points
        magnified = before + MAGNIFICATION * (face.raw_points - before)
        outline(canvas, before, ORANGE)
        outline(canvas, face.raw_points, SKY)
        canvas.lines(np.stack([before, magnified], axis=1), PINK, 2)


FACE_LAYERS: dict[str, Callable[[Canvas, Face], None]] = {
    "heat": _heat,
    "mesh": lambda canvas, face: canvas.lines(face.points[_triangles()], GREY, closed=True),
    "contours": lambda canvas, face: outline(canvas, face.points, SKY),
    "points": lambda canvas, face: marks(canvas, face.points, face.point_confidence),
    "box": _box,
    "axes": _axes,
    "difference": _difference,
}

"""The functions that draw the overlays in `overlays.OVERLAYS`."""

import functools

import numpy as np

from lineament.arrays import Ints
from lineament.drawing.canvas import BLUE, GREEN, GREY, ORANGE, PINK, SKY, VERMILION, WHITE, Canvas
from lineament.drawing.map_sheet import FACE_LAYOUT
from lineament.drawing.marks import heat_map, landmark_dots, outline
from lineament.measures.face import Face
from lineament.result import STEPS, Result
from lineament.shapes.mesh import triangulate

TEXT_MARGIN = 14
_NOSE_TIP = 30
_BOX_MARGIN = 0.1  # of the face's size
_BOX_ARM = 0.15  # of a side
_AXIS_LENGTH = 0.5  # of the face's size
_MAGNIFICATION = 5


def draw_heat(canvas: Canvas, face: Face) -> None:
    if step := face.fit.shown_step:
        heat_map(canvas, step)


def draw_mesh(canvas: Canvas, face: Face) -> None:
    canvas.lines(face.points[_triangles()], GREY, closed=True)


@functools.cache
def _triangles() -> Ints:
    return triangulate(FACE_LAYOUT)


def draw_contours(canvas: Canvas, face: Face) -> None:
    outline(canvas, face.points, SKY)


def draw_points(canvas: Canvas, face: Face) -> None:
    landmark_dots(canvas, face.points, face.point_confidence)


def draw_box(canvas: Canvas, face: Face) -> None:
    """Only the box's corners, with a label above them."""
    margin = _BOX_MARGIN * np.ptp(face.points, axis=0)
    left, top = face.points.min(axis=0) - margin
    right, bottom = face.points.max(axis=0) + margin
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    towards_last = corners + _BOX_ARM * (np.roll(corners, 1, axis=0) - corners)
    towards_next = corners + _BOX_ARM * (np.roll(corners, -1, axis=0) - corners)
    canvas.lines(np.stack([towards_last, corners, towards_next], axis=1), WHITE, 1.5)
    label = f"Face {face.id}   {face.confidence:.0%}"
    if face.blinking:
        label += "   blink"
    x, y = canvas.place(corners).min(axis=0)
    canvas.text(label, x + 5 * canvas.unit, y - 10 * canvas.unit, plate=True)


def draw_axes(canvas: Canvas, face: Face) -> None:
    nose = face.points[_NOSE_TIP]
    length = _AXIS_LENGTH * np.ptp(face.points, axis=0).max()
    right, down, backward = face.pose.rotation.T
    for direction, colour in ((right, VERMILION), (down, GREEN), (-backward, BLUE)):
        canvas.lines(np.array([nose, nose + length * direction[:2]]), colour, 3)


def draw_difference(canvas: Canvas, face: Face) -> None:
    steps = face.fit.steps
    if steps and steps[-1].textures is not None:
        before = steps[face.fit.chosen].points
        magnified = before + _MAGNIFICATION * (face.raw_points - before)
        outline(canvas, before, ORANGE)
        outline(canvas, face.raw_points, SKY)
        canvas.lines(np.stack([before, magnified], axis=1), PINK, 2)


def draw_timings(canvas: Canvas, result: Result) -> None:
    timings = result.timings
    parts = [f"{step} {1e3 * timings[step]:.2f}" for step in STEPS if timings.get(step)]
    margin = TEXT_MARGIN * canvas.unit
    canvas.text(f"{'   '.join(parts)} ms", margin, 2 * margin, plate=True)

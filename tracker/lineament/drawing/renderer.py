"""A frame with its overlays, at any size. The window shows it and the recorder encodes it."""

import cv2
import numpy as np

from lineament.arrays import Image
from lineament.choices import LAYERS, STEPS
from lineament.drawing.canvas import BACKGROUND, GREY, PANEL, STEP_COLOURS, YELLOW, Canvas, blank
from lineament.drawing.layers import FACE_LAYERS, dot_radius
from lineament.drawing.look import Look
from lineament.drawing.map_sheet import map_sheet
from lineament.measures.face import Face

_FULL_BAR = 0.010  # seconds


def selected_face(faces: list[Face], id_: int | None) -> Face | None:
    return next((face for face in faces if face.id == id_), faces[0] if faces else None)


def output_size(image: Image) -> tuple[int, int]:
    """The frame's own size, made even for video."""
    height, width = image.shape[:2]
    return width + width % 2, height + height % 2


def render(
    image: Image, faces: list[Face], timings: dict[str, float], look: Look, size: tuple[int, int]
) -> Canvas:
    transform = look.transform((image.shape[1], image.shape[0]), size)
    if image.ndim == 2:
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    if not look.picture:
        picture = blank(size, BACKGROUND)
    elif image.shape[1::-1] == size and np.array_equal(transform, np.eye(2, 3)):
        picture = image.copy()
    else:
        picture = cv2.warpAffine(image, transform, size, borderValue=BACKGROUND)
    canvas = Canvas(picture, transform)
    for layer in LAYERS:
        if layer in look.layers and layer in FACE_LAYERS:
            for face in faces:
                FACE_LAYERS[layer](canvas, face)
    if look.landmark is not None and (chosen := selected_face(faces, look.selected)):
        radius = 3 * dot_radius(canvas, chosen.points)
        canvas.dots(chosen.points[[look.landmark]], [YELLOW], radius, filled=False)
    margin = 14 * canvas.unit
    if "timings" in look.layers:
        times = "   ".join(
            f"{step} {1e3 * timings[step]:.2f}" for step in STEPS if timings.get(step)
        )
        canvas.text(f"{times} ms", margin, 2 * margin, plate=True)
    if look.caption:
        canvas.text(look.caption, margin, size[1] - margin, plate=True)
    return canvas


def render_with_panels(
    image: Image,
    faces: list[Face],
    timings: dict[str, float],
    look: Look,
    size: tuple[int, int],
    panels: frozenset[str],
) -> Image:
    """A picture of `size`, with the `panels` in a column to its right."""
    picture = render(image, faces, timings, look, size).image
    if not panels:
        return picture
    height, width = size[1], 2 * max(1, round(0.3 * size[1]))
    column = Canvas(blank((width, height), PANEL), unit=height / 720)
    row, top = 30 * column.unit, 0
    if "maps" in panels:
        face = selected_face(faces, look.selected)
        step = face.fit.shown_step if face else None
        first, top = int(1.3 * row), round(0.62 * height)
        column.image[first:top] = map_sheet(
            step.maps if step else None, (width, top - first), look.mirror
        )
        column.text("Response maps", row / 2, row, GREY)
    if "timings" in panels:
        column.text("Milliseconds", row / 2, top + row, GREY)
        for index, name in enumerate(STEPS):
            y, seconds = top + (index + 2.2) * row, timings.get(name, 0.0)
            column.text(name, row / 2, y)
            column.text(f"{1e3 * seconds:.2f}", 3.6 * row, y)
            bar = np.array([0, 7.5 * row * min(1, seconds / _FULL_BAR)]) + 6 * row
            column.lines(np.column_stack([bar, [y - row / 5] * 2]), STEP_COLOURS[name], 8)
    return np.hstack([picture, column.image])

"""Outlines of things that cover a face. Each is drawn in white on a black stencil."""

import cv2
import numpy as np

from lineament.arrays import Complexes, Image
from lineament.shapes.scheme import LEFT_EYE, POINTS, RIGHT_EYE
from lineament.shapes.similarity import as_points

_WHITE = 255


def draw_object(stencil: Image, points: Complexes, width: float, rng: np.random.Generator) -> None:
    """A few fingers, an ellipse or a polygon, over a landmark of a face `width` pixels wide."""
    landmark = points[rng.integers(POINTS)]
    centre = landmark + rng.normal(0, 0.06 * width, 2) @ [1, 1j]
    axis = width * rng.uniform(0.08, 0.3) * np.exp(2j * np.pi * rng.random())
    kind = ("fingers", "ellipse", "polygon")[rng.integers(3)]
    if kind == "fingers":
        for finger in range(rng.integers(1, 5)):
            beside = 1j * axis / abs(axis) * finger * 0.12 * width
            tip = centre + beside + axis * rng.normal(0, 0.3)
            _line(stencil, tip, tip + 4 * axis, width * rng.uniform(0.07, 0.13))
    else:
        corners = 20 if kind == "ellipse" else rng.integers(3, 7)
        angles = (np.arange(corners) + rng.uniform(0, 0.5, corners)) * 2 * np.pi / corners
        _fill(stencil, centre + axis * (np.cos(angles) * rng.uniform(1, 1.7) + 1j * np.sin(angles)))


def draw_mask(stencil: Image, points: Complexes, width: float, rng: np.random.Generator) -> None:
    """A face mask, from the jaw up to the nose."""
    first = int(rng.integers(1, 4))
    jaw = points[first : 17 - first]
    on_nose = points[28] + rng.uniform(-0.2, 1.2) * (points[30] - points[28])
    covered = np.array([*jaw, on_nose, points[30], *points[48:60]])
    middle = covered.mean()
    covered = middle + (covered - middle) * rng.uniform(1.0, 1.12)
    covered += rng.normal(0, 0.012 * width, (len(covered), 2)) @ [1, 1j]
    cv2.fillConvexPoly(stencil, cv2.convexHull(as_points(covered).astype(np.int32)), _WHITE)


def draw_sunglasses(
    stencil: Image, points: Complexes, width: float, rng: np.random.Generator
) -> None:
    """Two lenses and their bridge. A lens narrows with its eye as the head turns."""
    down = points[8] - points[27]
    down /= abs(down) + 1e-9
    half_height = width * rng.uniform(0.08, 0.14)
    eye_widths = rng.uniform(0.8, 1.15)
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    centres = []
    for eye in (points[LEFT_EYE], points[RIGHT_EYE]):
        centre = eye.mean() + 0.2 * half_height * down
        half_width = eye_widths * abs(eye[3] - eye[0])
        lens = half_height * np.sin(angles) + 1j * half_width * np.cos(angles)
        _fill(stencil, centre + down * lens)
        centres.append(centre - 0.4 * half_height * down)
    _line(stencil, centres[0], centres[1], 0.03 * width)


def _fill(stencil: Image, outline: Complexes) -> None:
    cv2.fillPoly(stencil, [as_points(outline).astype(np.int32)], _WHITE)


def _line(stencil: Image, start: complex, end: complex, thickness: float) -> None:
    ends = as_points(np.array([start, end])).astype(int).tolist()
    cv2.line(stencil, ends[0], ends[1], _WHITE, max(1, int(thickness)))

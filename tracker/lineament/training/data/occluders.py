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
    lenses = _lenses(points, width, rng)
    for lens in lenses:
        _fill(stencil, lens)
    _line(stencil, lenses[0].mean(), lenses[1].mean(), 0.03 * width)


def draw_spectacles(
    stencil: Image, points: Complexes, width: float, rng: np.random.Generator
) -> None:
    """Two rims, which a network could take for lids or brows."""
    thickness = max(1, round(width * rng.uniform(0.008, 0.035)))
    rims = [as_points(lens).round().astype(np.int32) for lens in _lenses(points, width, rng)]
    cv2.polylines(stencil, rims, True, _WHITE, thickness)


def draw_border(stencil: Image, points: Complexes, width: float, rng: np.random.Generator) -> None:
    """All but a rectangle around the face."""
    corners = as_points(points)
    margins = width * rng.uniform(-0.12, 0.35, (2, 2))
    left, top = (corners.min(axis=0) - margins[0]).clip(0).astype(int)
    right, bottom = (corners.max(axis=0) + margins[1]).clip(0).astype(int)
    stencil[:] = _WHITE
    stencil[top:bottom, left:right] = 0


def _lenses(points: Complexes, width: float, rng: np.random.Generator) -> list[Complexes]:
    """An outline around each eye. It narrows with its eye as the head turns."""
    down = points[8] - points[27]
    down /= abs(down) + 1e-9
    half_height = width * rng.uniform(0.08, 0.14)
    eye_widths = rng.uniform(0.8, 1.15)
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    squareness = rng.uniform(0.5, 1)
    across = np.sign(np.cos(angles)) * np.abs(np.cos(angles)) ** squareness
    along = np.sign(np.sin(angles)) * np.abs(np.sin(angles)) ** squareness
    lenses = []
    for eye in (points[LEFT_EYE], points[RIGHT_EYE]):
        centre = eye.mean() + 0.2 * half_height * down
        half_width = eye_widths * abs(eye[3] - eye[0])
        lenses.append(centre + down * (half_height * along + 1j * half_width * across))
    return lenses


def _fill(stencil: Image, outline: Complexes) -> None:
    cv2.fillPoly(stencil, [as_points(outline).astype(np.int32)], _WHITE)


def _line(stencil: Image, start: complex, end: complex, thickness: float) -> None:
    ends = as_points(np.array([start, end])).astype(int).tolist()
    cv2.line(stencil, ends[0], ends[1], _WHITE, max(1, int(thickness)))

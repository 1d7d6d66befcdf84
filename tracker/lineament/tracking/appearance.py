"""Whether a face still looks as it did a moment ago. This does not recognise people.

An appearance is a coarse grid of edge directions and tones, laid on the face. It is like itself
over a few seconds in one place, and says nothing of a person on another day.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats, Image, as_rows
from lineament.backends.cpu.compiler import clamp, kernel
from lineament.shapes.scheme import JAW
from lineament.shapes.similarity import FaceSpace

# The grid, in face units: from the brows to the chin, and inside the cheeks.
_GRID_LEFT = -0.4
_GRID_TOP = -0.5
_GRID_WIDTH = 0.8
_GRID_HEIGHT = 0.85
_CELLS = 20
_CELLS_PER_TONE = 5
_TONES = _CELLS // _CELLS_PER_TONE
_INNER_POINTS_FROM = len(JAW)  # the outline slides over a face that turns
_FAINT_EDGE = 0.5  # of the mean edge; much fainter ones count for little
_DARKEST_TONE = 10.0  # grey levels

# Two appearances are of one face if the likeness of their edges, less a penalty for their
# difference in tone, is at least this. One pair of strangers in several hundred passes.
_LEAST_LIKENESS = 0.27
_TONE_WEIGHT = 2.0
_MOST_TONE_PENALTY = 0.33  # so that clearly equal edges outweigh any change of light

_MEMORY_STEP_SECONDS = 0.25
_REMEMBERED = 12


class Appearance(NamedTuple):
    edges: Floats
    """The brightness gradient in each cell, as one vector of unit length."""
    tones: Floats
    """`(regions, 3)`: the logarithm of each region's colour."""


class Describer:
    """Reads the appearance of a fitted face."""

    def __init__(self, face_space: FaceSpace) -> None:
        inner = face_space.mean[_INNER_POINTS_FROM:]
        self._to_affine = np.linalg.pinv(np.column_stack([inner, np.ones(len(inner))]))

    def __call__(self, image: Image, points: Floats) -> Appearance:
        return Appearance(*_describe(*as_rows(image), points, self._to_affine))


class Memory:
    """A face's latest appearance, and a few of the last seconds. It lives only in RAM."""

    def __init__(self) -> None:
        self._newest_first: deque[Appearance] = deque(maxlen=_REMEMBERED + 1)
        self._kept_at = -math.inf

    def add(self, appearance: Appearance, clock: float) -> None:
        if clock - self._kept_at >= _MEMORY_STEP_SECONDS:
            self._kept_at = clock
        elif len(self._newest_first) > 1:
            self._newest_first.popleft()
        self._newest_first.appendleft(appearance)

    def matches(self, appearance: Appearance, across_cut: bool = False) -> bool:
        """Across a cut, equal tones prove nothing: two people may well be lit alike."""
        for remembered in self._newest_first:
            if _likeness(*remembered, *appearance, across_cut) >= _LEAST_LIKENESS:
                return True
        return False


@kernel
def _likeness(
    edges: Floats, tones: Floats, other_edges: Floats, other_tones: Floats, ignore_tones: bool
) -> float:
    correlation = np.float32(0)
    for index in range(len(edges)):
        correlation += edges[index] * other_edges[index]
    if ignore_tones or correlation - _MOST_TONE_PENALTY >= _LEAST_LIKENESS:
        return float(correlation - _MOST_TONE_PENALTY)
    differences = np.zeros(len(tones), np.float32)
    for region in range(len(tones)):
        for channel in range(3):
            differences[region] += abs(tones[region, channel] - other_tones[region, channel]) / 3
    difference = _median(differences)  # a hand changes only some regions
    penalty = min(_TONE_WEIGHT * difference, _MOST_TONE_PENALTY)
    return float(correlation - penalty)


@kernel
def _median(values: Floats) -> float:
    """Of a few values. numba's own takes seconds to compile."""
    median = np.inf
    for value in values:
        not_above = 0
        for other in values:
            not_above += other <= value
        if 2 * not_above > len(values):
            median = min(median, value)
    return median


@kernel
def _describe(
    pixels: Image, channels: int, points: Floats, to_affine: Floats
) -> tuple[Floats, Floats]:
    """`pixels` is a frame as `(height, width * channels)`."""
    affine = np.zeros((3, 2), np.float32)  # takes (x, y, 1) in face units to the frame
    for row in range(3):
        for point in range(to_affine.shape[1]):
            for axis in range(2):
                affine[row, axis] += (
                    to_affine[row, point] * points[_INNER_POINTS_FROM + point, axis]
                )
    cells, tones = _sample(pixels, channels, affine)
    return _edges(cells), tones


@kernel
def _sample(pixels: Image, channels: int, affine: Floats) -> tuple[Floats, Floats]:
    """Each cell's sum of four green pixels, and each region's tone."""
    f32 = np.float32
    flat = pixels.reshape(-1)
    last_x = f32(pixels.shape[1] // channels - 1)
    last_y = f32(len(pixels) - 1)
    green = np.uint64(channels // 2)
    red = np.uint64(channels - 1)
    side = 2 * _CELLS
    offsets = np.empty(side, np.uint32)
    cells = np.zeros((_CELLS, _CELLS), f32)
    tones = np.zeros((_TONES * _TONES, 3), f32)
    for row in range(side):
        down = f32(_GRID_TOP + (row + 0.5) * _GRID_HEIGHT / side)
        for column in range(side):
            across = f32(_GRID_LEFT) + (f32(np.int32(column)) + f32(0.5)) * f32(_GRID_WIDTH / side)
            x = across * affine[0, 0] + down * affine[1, 0] + affine[2, 0] + f32(0.5)
            y = across * affine[0, 1] + down * affine[1, 1] + affine[2, 1] + f32(0.5)
            line_start = np.int32(clamp(y, f32(0), last_y)) * np.int32(pixels.shape[1])
            offsets[column] = line_start + np.int32(clamp(x, f32(0), last_x)) * np.int32(channels)
        for cell in range(_CELLS):
            left = flat[offsets[2 * cell] + green]
            right = flat[offsets[2 * cell + 1] + green]
            cells[row // 2, cell] += f32(left) + f32(right)
        if row % 2:
            continue
        for cell in range(_CELLS):
            region = row // 2 // _CELLS_PER_TONE * _TONES + cell // _CELLS_PER_TONE
            tones[region, 0] += flat[offsets[2 * cell]]
            tones[region, 1] += flat[offsets[2 * cell] + green]
            tones[region, 2] += flat[offsets[2 * cell] + red]
    for region in range(len(tones)):
        for channel in range(3):
            mean = tones[region, channel] / f32(_CELLS_PER_TONE**2)
            tones[region, channel] = math.log(mean + f32(_DARKEST_TONE))
    return cells, tones


@kernel
def _edges(cells: Floats) -> Floats:
    """Gradients whose direction counts for more than their strength, which light changes."""
    f32 = np.float32
    side = _CELLS - 1
    count = side * side
    for row in range(_CELLS):
        for column in range(_CELLS):
            cells[row, column] = np.sqrt(cells[row, column])
    edges = np.empty(2 * count, f32)
    for row in range(side):
        for column in range(side):
            edges[row * side + column] = cells[row, column + 1] - cells[row, column]
            edges[count + row * side + column] = cells[row + 1, column] - cells[row, column]
    total = f32(0)
    for index in range(2 * count):
        total += abs(edges[index])
    faint = f32(_FAINT_EDGE) * total / f32(2 * count) + f32(1e-6)
    squares = f32(1e-12)
    for index in range(count):
        strength = np.sqrt(edges[index] ** 2 + edges[count + index] ** 2)
        edges[index] /= strength + faint
        edges[count + index] /= strength + faint
        squares += (strength / (strength + faint)) ** 2
    for index in range(2 * count):
        edges[index] /= np.sqrt(squares)
    return edges

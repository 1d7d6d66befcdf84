"""Running the scout over a frame, one octave of face sizes at a time."""

import math
from typing import NamedTuple

import numpy as np

from lineament.arrays import Image, as_rows
from lineament.backends.cpu.network import free_network
from lineament.backends.cpu.regions import shrink
from lineament.finding.scout import ACROSS, DOWN, OCTAVES, ODDS, ROLL, Scout, toned
from lineament.shapes.spot import Spot

_SMALLEST_FACE = 50  # px
_MOST_PIXELS = 1_000_000  # in one octave's picture; a larger frame leaves out its smallest faces
_MOST_HUNCHES = 2000
_NEAR = 2.5  # face widths


class Detection(NamedTuple):
    """A place where the scout suspects a face."""

    log_odds: float
    spot: Spot
    roll: float


class Sweeper:
    """An octave is named by its step: the frame's pixels across one of the scout's."""

    def __init__(self, scout: Scout) -> None:
        self.scout, self._architecture = scout, scout.architecture
        self._run = free_network(scout.architecture, scout.weights, scout.biases)

    def steps(self, width: int, height: int) -> list[int]:
        """The octaves that a frame of this size has, from the largest faces down."""
        face_width = self._architecture.face_width
        steps = [int(_SMALLEST_FACE / face_width) << octave for octave in range(12)]
        return [
            step
            for step in reversed(steps)
            if step * face_width < 1.2 * min(width, height)
            and width * height <= _MOST_PIXELS * step**2
        ]

    def sweep_around(self, image: Image, spot: Spot, least_log_odds: float) -> list[Detection]:
        """Only near `spot`, and for faces of about its size."""
        step = max(1, round(spot.width / self._architecture.face_width / math.sqrt(2)))
        left, top, right, bottom = (
            max(0, int(middle + side * _NEAR * spot.width))
            for side in (-1, 1)
            for middle in (spot.x, spot.y)
        )
        part = np.ascontiguousarray(image[top:bottom, left:right])
        return self.sweep(part, step, least_log_odds, left, top) if part.size else []

    def sweep(
        self, image: Image, step: int, least_log_odds: float, left: int = 0, top: int = 0
    ) -> list[Detection]:
        """A hunch for each cell whose odds are enough. One face gives several.

        `left` and `top` say where `image` lies in the frame, if it is only a part.
        """
        architecture, grain = self._architecture, self._architecture.coarsest
        size = [grain * math.ceil(length / step / grain) for length in image.shape[:2]]
        grey = np.empty(size, np.float32)
        shrink(*as_rows(image), step, grey)
        cells = self._run(toned(grey)[None, None])[0]
        rows, columns = np.nonzero(cells[ODDS] > least_log_odds)
        best = np.argsort(-cells[ODDS, rows, columns], kind="stable")[:_MOST_HUNCHES]
        rows, columns = rows[best], columns[best]
        said, cell = cells[:, rows, columns], step * architecture.crop / architecture.cells
        said[ACROSS:] = np.nan_to_num(said[ACROSS:]).clip(-2, 2)
        xs = left + (columns + 0.5 + said[ACROSS]) * cell
        ys = top + (rows + 0.5 + said[DOWN]) * cell
        widths = step * architecture.face_width * 2 ** said[OCTAVES]
        table = np.column_stack([said[ODDS], xs, ys, widths, said[ROLL]]).tolist()
        return [
            Detection(log_odds, Spot(x, y, width), roll) for log_odds, x, y, width, roll in table
        ]

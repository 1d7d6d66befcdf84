"""Running the scout over a frame, one octave of face sizes at a time."""

import math
from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats, Image, as_rows
from lineament.backends.cpu.network import free_network
from lineament.backends.cpu.regions import shrink
from lineament.finding.scout import ACROSS, DOWN, OCTAVES, ODDS, Scout, rolls, toned
from lineament.shapes.spot import Spot

_SMALLEST_FACE = 50  # px
_LARGEST_FACE = 1.2  # of the frame's shorter side
_MOST_OCTAVES = 12
_MOST_PIXELS = 1_000_000  # in one octave's picture; a larger frame leaves out its smallest faces
_MOST_DETECTIONS = 2000
_REACH = 2.5  # face widths that `sweep_around` covers on each side
_LARGEST_OUTPUT = 2  # bounds a cell's offsets, size and roll, whatever a model's weights are


class Detection(NamedTuple):
    """A place where the scout suspects a face. Detections sort by their log-odds."""

    log_odds: float
    spot: Spot
    roll: float


class Sweeper:
    """An octave is named by its step: the frame's pixels across one of the scout's."""

    def __init__(self, scout: Scout) -> None:
        self.scout = scout
        self._architecture = scout.architecture
        self._run = free_network(scout)

    def steps(self, width: int, height: int, least_width: float = 0.0) -> list[int]:
        """The octaves that a frame of this size has, from the largest faces to `least_width`."""
        face_width = self._architecture.face_width
        finest = int(_SMALLEST_FACE / face_width)
        steps = [finest * 2**octave for octave in reversed(range(_MOST_OCTAVES))]
        return [
            step
            for step in steps
            if step * face_width < _LARGEST_FACE * min(width, height)
            and 2 * step * face_width > least_width
            and width * height <= _MOST_PIXELS * step**2
        ]

    def sweep_around(self, image: Image, spot: Spot, least_log_odds: float) -> list[Detection]:
        """Only near `spot`, and for faces of about its size."""
        step = max(1, round(spot.width / self._architecture.face_width / math.sqrt(2)))
        reach = _REACH * spot.width
        left = max(0, int(spot.x - reach))
        top = max(0, int(spot.y - reach))
        right = max(0, int(spot.x + reach))
        bottom = max(0, int(spot.y + reach))
        part = np.ascontiguousarray(image[top:bottom, left:right])
        if not part.size:
            return []
        return self.sweep(part, step, least_log_odds, left, top)

    def sweep(
        self, image: Image, step: int, least_log_odds: float, left: int = 0, top: int = 0
    ) -> list[Detection]:
        """A detection for each cell whose odds are enough. One face gives several.

        `left` and `top` say where `image` lies in the frame, if it is only a part.
        """
        architecture = self._architecture
        cells = self._cells(image, step)
        rows, columns = np.nonzero(cells[ODDS] > least_log_odds)
        best = np.argsort(-cells[ODDS, rows, columns], kind="stable")[:_MOST_DETECTIONS]
        rows = rows[best]
        columns = columns[best]
        outputs = cells[:, rows, columns]
        outputs[ACROSS:] = np.nan_to_num(outputs[ACROSS:]).clip(-_LARGEST_OUTPUT, _LARGEST_OUTPUT)

        cell_side = step * architecture.crop / architecture.cells
        xs = left + (columns + 0.5 + outputs[ACROSS]) * cell_side
        ys = top + (rows + 0.5 + outputs[DOWN]) * cell_side
        widths = step * architecture.face_width * 2 ** outputs[OCTAVES]
        table = np.column_stack([outputs[ODDS], xs, ys, widths, rolls(outputs)]).tolist()
        return [
            Detection(log_odds, Spot(x, y, width), roll) for log_odds, x, y, width, roll in table
        ]

    def _cells(self, image: Image, step: int) -> Floats:
        """The scout's `(OUTPUTS, rows, columns)` for one octave."""
        stride = self._architecture.coarsest
        size = [stride * math.ceil(length / step / stride) for length in image.shape[:2]]
        grey = np.empty(size, np.float32)
        shrink(*as_rows(image), step, grey)
        return self._run(toned(grey)[None, None])[0]

"""The built-in demo: NASA's public-domain portrait of Eileen Collins, panned, zoomed and rolled."""

import math
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np

from lineament.arrays import Image
from lineament.sources.frames import Frame, Source

CREDIT = "Built-in demo: a moving still of Eileen Collins (NASA, public domain)"
PORTRAIT_BOX = (179.0, 83.0, 266.0, 170.0)
_WIDTH, _HEIGHT, _SECONDS = 640, 480, 10


def portrait() -> Image:
    data = np.fromfile(Path(__file__).with_name("astronaut.jpg"), np.uint8)
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))


class Demo(Source):
    """Ten seconds that end where they began."""

    duration, frame_count = float(_SECONDS), 30 * _SECONDS

    def __init__(self) -> None:
        super().__init__("demo")
        self._portrait = portrait()

    def frames(self, start: float = 0.0) -> Iterator[Frame]:
        left, top, right, bottom = PORTRAIT_BOX
        face = (left + right) / 2, (top + bottom) / 2
        for index in range(int(start * self.fps + 1e-3), 30 * _SECONDS):
            began, phase = perf_counter(), 2 * math.pi * index / (30 * _SECONDS)
            move = cv2.getRotationMatrix2D(
                face, 16 * math.sin(2 * phase), 2.1 + 0.3 * math.sin(phase)
            )
            to = _WIDTH / 2 + 70 * math.sin(3 * phase), _HEIGHT / 2 - 25 + 20 * math.sin(4 * phase)
            move[:, 2] += np.subtract(to, face)
            image = cv2.warpAffine(
                self._portrait, move, (_WIDTH, _HEIGHT), borderMode=cv2.BORDER_REFLECT
            )
            yield Frame(image, index / self.fps, index, read_seconds=perf_counter() - began)

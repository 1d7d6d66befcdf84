"""The built-in demo: NASA's public-domain portrait of Eileen Collins, panned, zoomed and rolled."""

import math
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np

from lineament.arrays import Image
from lineament.sources.frames import SEEK_TOLERANCE, Frame, Source

CREDIT = "Built-in demo: a moving still of Eileen Collins (NASA, public domain)"
PORTRAIT_BOX = (179.0, 83.0, 266.0, 170.0)

_WIDTH = 640
_HEIGHT = 480
_FPS = 30
_SECONDS = 10


def portrait() -> Image:
    data = np.fromfile(Path(__file__).with_name("astronaut.jpg"), np.uint8)
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))


class Demo(Source):
    """Ten seconds that end where they began."""

    fps = float(_FPS)
    duration = float(_SECONDS)
    frame_count = _FPS * _SECONDS

    def __init__(self) -> None:
        super().__init__("demo")
        self._portrait = portrait()

    def frames(self, start: float = 0.0) -> Iterator[Frame]:
        for index in range(int((start + SEEK_TOLERANCE) * _FPS), _FPS * _SECONDS):
            began = perf_counter()
            image = self._picture(phase=2 * math.pi * index / (_FPS * _SECONDS))
            yield Frame(
                image=image, time=index / _FPS, index=index, read_seconds=perf_counter() - began
            )

    def _picture(self, phase: float) -> Image:
        """Each movement is a sine with a whole number of periods in the demo."""
        degrees = 16 * math.sin(2 * phase)
        zoom = 2.1 + 0.3 * math.sin(phase)
        x = _WIDTH / 2 + 70 * math.sin(3 * phase)
        y = _HEIGHT / 2 - 25 + 20 * math.sin(4 * phase)

        left, top, right, bottom = PORTRAIT_BOX
        face = (left + right) / 2, (top + bottom) / 2
        matrix = cv2.getRotationMatrix2D(face, degrees, zoom)
        matrix[:, 2] += np.subtract((x, y), face)
        size = _WIDTH, _HEIGHT
        return cv2.warpAffine(self._portrait, matrix, size, borderMode=cv2.BORDER_REFLECT)

"""Confidence and response maps for methods that have none of their own."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lineament.arrays import Floats, Image
from lineament.backends.cpu.backend import CpuBackend
from lineament.fitters.base import Fit, Step
from lineament.fitters.dfrm import Dfrm
from lineament.model.model import Model

Search = Callable[[Image, Floats, bool], Sequence[Floats | Step]]
"""From an image, a start and whether it is tracking, to the shape after each of its steps."""

_DISAGREEMENT = 0.15  # mean distance, in face widths, that halves the confidence


class ScoredByExperts:
    """Asks the model's experts about the shape that `search` finds, and leaves it as it is."""

    def __init__(self, search: Search, model: Model) -> None:
        self._search, self._face_space = search, model.face_space
        self._experts = Dfrm(model, CpuBackend())

    def fit(
        self, image: Image, starts: Floats, *, tracking: bool = False, trace: bool = False
    ) -> list[Fit]:
        fits = []
        for start in starts:
            path = self._search(image, start, tracking)
            points = path[-1].points if isinstance(path[-1], Step) else path[-1]
            (opinion,) = self._experts.fit(image, points[None], tracking=True, trace=True)
            distance = np.linalg.norm(opinion.points - points, axis=1).mean()
            doubt = float(distance / max(self._face_space.width(points), 1) / _DISAGREEMENT) ** 6
            steps = tuple(
                step if isinstance(step, Step) else opinion.steps[opinion.chosen].moved_to(step)
                for step in (path if trace else ())
            )
            fit = opinion.moved_to(points, steps)
            fits.append(
                replace(fit, confidence=fit.confidence / (1 + doubt), start=start.copy(), chosen=-1)
            )
        return fits

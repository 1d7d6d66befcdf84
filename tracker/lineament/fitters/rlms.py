"""Regularised Landmark Mean-Shift (Saragih, Lucey and Cohn, 2011), the paper's first baseline."""

import numpy as np

from lineament.arrays import Floats, Image
from lineament.backends.base import Backend
from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.layout import RIGID, SCALE
from lineament.fitters.base import Fit, Fitter, Step
from lineament.fitters.scored import ScoredByExperts
from lineament.model.model import Model
from lineament.responses.network import LearnedFilters
from lineament.responses.scene import Viewer
from lineament.shapes.model3d_kernels import mean_shift

_KERNEL_CELLS = (1.5, 1.0, 0.7)  # the density estimate's deviation, narrowing on each set of maps
_PRIOR_WEIGHT = 2.0


class Rlms:
    """Mean-shift on the maps of the model's own stages, regularised by the 3D model of Eq. 1.

    The maps are squared first: a soft logistic leaves too much in their tails.
    """

    def __init__(self, model: Model) -> None:
        self._model, backend = model, CpuBackend()
        self._viewers = [Viewer(stage.filters, backend, model.face_space) for stage in model.stages]
        self._prior = _PRIOR_WEIGHT * (np.arange(model.shape_model.size) >= RIGID)

    @property
    def judges_itself(self) -> bool:
        """Mean-shift finds peaks in HOG maps of anything. A network's know when no face shows."""
        tracking = self._model.stages[self._model.track_from :]
        return any(isinstance(stage.filters, LearnedFilters) for stage in tracking)

    def fit(
        self, image: Image, starts: Floats, *, tracking: bool = False, trace: bool = False
    ) -> list[Fit]:
        """Judged by the maps that it climbed, which only `judges_itself` makes honest."""
        fits = []
        for start in starts:
            steps = self.search(image, start, tracking)
            chances = self._model.confidence.of(np.array([step.responses for step in steps]))
            found = steps[-1].points, *chances, steps[-1].responses
            fits.append(Fit(*found, start.copy(), tuple(steps) if trace else ()))
        return fits

    def search(self, image: Image, start: Floats, tracking: bool) -> list[Step]:
        model, shape_model = self._model, self._model.shape_model
        (params,), steps = shape_model.fit(start[None], steps=3), []
        points, _ = shape_model.linearise(params)
        first = model.track_from if tracking else 0
        for stage, viewer in zip(model.stages[first:], self._viewers[first:], strict=True):
            response_maps = viewer.look(
                image, points, model.views.of(params[None])[0] if model.views else 0
            )
            for cells in _KERNEL_CELLS:
                now = (
                    response_maps.to_face(points) - response_maps.centres
                ) / response_maps.spacing
                means = response_maps.centres + response_maps.spacing * mean_shift(
                    response_maps.maps, now, cells
                )
                variance = (cells * response_maps.spacing * params[SCALE]) ** 2
                shape_model.approach(
                    params, response_maps.to_image(means), variance * self._prior + 1e-9
                )
                points, _ = shape_model.linearise(params)
            steps.append(Step.of(response_maps, points.astype(np.float32), stage))
        return steps


def build_rlms(model: Model, backend: Backend) -> Fitter:
    rlms = Rlms(model)
    return rlms if rlms.judges_itself else ScoredByExperts(rlms.search, model)

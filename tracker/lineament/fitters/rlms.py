"""Regularised Landmark Mean-Shift (Saragih, Lucey and Cohn, 2011), the paper's first baseline."""

import numpy as np

from lineament.arrays import Floats, Image
from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.layout import RIGID, SCALE
from lineament.fitters.base import Step
from lineament.fitters.model import Model
from lineament.responses.scene import Seen, Viewer

_KERNEL_CELLS = (1.5, 1.0, 0.7)  # the density estimate's deviation, narrowing on each set of maps
_PRIOR_WEIGHT = 2.0
_SHARPNESS = 2  # maps are raised to this power: a soft logistic leaves too much in their tails


class Rlms:
    """Mean-shift on the maps of the model's own stages, regularised by the 3D model of Eq. 1."""

    def __init__(self, model: Model) -> None:
        self._model, backend = model, CpuBackend()
        self._viewers = [Viewer(stage.filters, backend, model.frame) for stage in model.stages]

    def search(self, image: Image, start: Floats, tracking: bool) -> list[Step]:
        model, shape_model = self._model, self._model.shape_model
        params, steps = shape_model.fit(start[None], steps=3), []
        prior = np.diag(np.arange(shape_model.size) >= RIGID) * _PRIOR_WEIGHT
        first = model.track_from if tracking else 0
        for stage, viewer in zip(model.stages[first:], self._viewers[first:], strict=True):
            points = shape_model.project(params)[0]
            seen = viewer.look(image, points, model.views.of(params)[0] if model.views else 0)
            for cells in _KERNEL_CELLS:
                jacobian = shape_model.jacobian(params)[0]
                variance = (cells * seen.spacing * params[0, SCALE]) ** 2
                shift = (_mean_shift(seen, points, cells) - points).ravel()
                hessian = jacobian @ jacobian.T + variance * prior + 1e-6 * np.eye(len(prior))
                params += np.linalg.solve(hessian, jacobian @ shift - variance * prior @ params[0])
                points = shape_model.project(params)[0]
            steps.append(Step.of(seen, points.astype(np.float32), stage))
        return steps


def _mean_shift(seen: Seen, points: Floats, deviation: float) -> Floats:
    """The mean of each map under a Gaussian on its landmark, in the image."""
    cells = np.arange(seen.maps.shape[-1]) - seen.maps.shape[-1] // 2
    now = ((seen.to_face(points) - seen.centres) / seen.spacing).clip(cells[0], cells[-1])
    across, down = np.exp(-((cells - now.T[..., None]) ** 2) / (2 * deviation**2))
    weights = (seen.maps**_SHARPNESS + 1e-12) * down[:, :, None] * across[:, None]
    means = np.stack([weights.sum(axis=1) @ cells, weights.sum(axis=2) @ cells], axis=-1)
    return seen.to_image(seen.centres + seen.spacing * means / weights.sum(axis=(1, 2))[:, None])

"""One landmark's road from pixels to a low-rank map, as in Figure 2 of Asthana et al. (2015)."""

import cv2
import numpy as np

from lineament.arrays import Floats, Image
from lineament.backends.layout import ORIENTATIONS
from lineament.drawing.canvas import PANEL, WHITE, Canvas, blank, heat
from lineament.fitters.base import Step
from lineament.responses.experts import HogExperts
from lineament.responses.map_model import MapModel
from lineament.responses.network import LearnedFilters


def patch(image: Image, step: Step, landmark: int, side: int) -> Image:
    """The pixels under the landmark's map, upright."""
    response_maps, half = step.response_maps, step.maps.shape[-1] * step.response_maps.spacing / 2
    corners = np.array([[-1, -1], [1, -1], [-1, 1]], np.float32)
    source = response_maps.to_image(response_maps.centres[landmark] + half * corners).astype(
        np.float32
    )
    move = cv2.getAffineTransform(source, (corners + 1) * side / 2 - 0.5)
    return cv2.warpAffine(image, move, (side, side), flags=cv2.INTER_CUBIC)


def expert(filters: object, landmark: int, side: int) -> Image:
    """What the filter looks for: a HOG expert's edges, or a network's last weights by channel."""
    if isinstance(filters, LearnedFilters):
        weights = filters.weights[-1][landmark].ravel()
        columns = int(np.ceil(np.sqrt(len(weights))))
        grid = np.pad(weights, (0, columns**2 - len(weights))).reshape(columns, columns)
        return tile(0.5 + grid / (2 * np.abs(grid).max() + 1e-9), side)
    canvas = Canvas(blank((side, side), PANEL), unit=1)
    if isinstance(filters, HogExperts):
        wanted, cell = filters.weights[filters.views // 2, landmark].clip(0), side / filters.patch
        strengths = (wanted / (wanted.max() + 1e-9)).ravel()
        way, row, column = np.indices(wanted.shape).reshape(3, -1)
        centres = (np.column_stack([column, row]) + 0.5) * cell
        angles = 2 * np.pi * way / ORIENTATIONS  # of the gradient; an edge runs across it
        along = 0.45 * cell * np.column_stack([-np.sin(angles), np.cos(angles)])
        for index in np.argsort(strengths)[-len(strengths) // 4 :]:
            blue, green, red = (
                int(low + (high - low) * strengths[index])
                for low, high in zip(PANEL, WHITE, strict=True)
            )
            canvas.lines(centres[index] + [[-1], [1]] * along[index], (blue, green, red))
    return canvas.image


def rebuilt(map_model: MapModel, response_map: Floats, landmark: int, components: int) -> Floats:
    """The map from its first few components (Eq. 5), in the frontal view's basis."""
    view = len(map_model.means) // 2
    mean, basis = map_model.means[view, landmark], map_model.bases[view, landmark, :components]
    return (mean + basis @ (response_map.ravel() - mean) @ basis).reshape(response_map.shape)


def tile(values: Floats, side: int) -> Image:
    return cv2.resize(heat(values), (side, side), interpolation=cv2.INTER_NEAREST_EXACT)

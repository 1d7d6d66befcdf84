"""New poses and closed eyes for a labelled picture, by warping a mesh laid over the head."""

import cv2
import numpy as np

from lineament.arrays import Floats
from lineament.backends.layout import PITCH, RIGID, SCALE, YAW
from lineament.shapes import scheme
from lineament.shapes.mesh import triangulate, warp_map
from lineament.shapes.model3d import ShapeModel3D
from lineament.shapes.scheme import BROWS_OVER_LIDS, LOWER_LIDS, POINTS, UPPER_LIDS
from lineament.training.cascade.solvers import ridge_regression
from lineament.training.data.pictures import Picture
from lineament.training.recipe import Augmentation

_MOST_YAW, _MOST_YAW_ADDED, _MOST_PITCH_ADDED = np.radians([40, 27, 16])
_LEAST_YAW_SPREAD = np.radians(8)
_UNDER_FOREHEAD = [26, 24, 19, 17]
_OUTLINE = [*scheme.JAW[::2], *range(POINTS, POINTS + len(_UNDER_FOREHEAD))]
_HEAD = POINTS + len(_UNDER_FOREHEAD) + len(UPPER_LIDS)


def _yaw_terms(yaw: Floats) -> Floats:
    return np.stack([yaw, yaw * np.abs(yaw), yaw**2], axis=-1)


def _head(solid: Floats) -> Floats:
    """The 68 points, then a forehead, then the skin above each lid, as `(76, 3)`."""
    up = solid[27] - solid[8]
    back = (solid[0] + solid[16]) / 2 - solid[27]
    forehead = solid[_UNDER_FOREHEAD] + 0.35 * up + 0.1 * back
    above_lids = 0.55 * solid[UPPER_LIDS] + 0.45 * solid[BROWS_OVER_LIDS]
    return np.concatenate([solid, forehead, above_lids])


class HeadWarper:
    def __init__(self, pictures: list[Picture], model: ShapeModel3D) -> None:
        self._pictures, self._model = pictures, model
        self._params = model.fit(np.array([picture.points for picture in pictures], np.float64))
        # Labels follow the silhouette, which slides over a turning head. The modes take that up.
        terms = _yaw_terms(self._params[:, YAW])
        self._modes_by_yaw, _ = ridge_regression(terms, self._params[:, RIGID:], 1e-5)
        if self._params[:, YAW].std() < _LEAST_YAW_SPREAD:  # nothing to learn that from
            self._modes_by_yaw[:] = 0
        self._triangles: dict[int, np.ndarray] = {}

    def warp(self, index: int, shares: Augmentation, rng: np.random.Generator) -> Picture:
        picture, params = self._pictures[index], self._params[index]
        chances = shares.head_turn, shares.closed_eyes, shares.reshape
        turn, close, reshape = rng.random(3) < chances
        if not (turn or close or reshape):
            return picture
        before, after = self._model.posed(np.stack([params, self._turned(params, rng)]))
        labelled = np.column_stack([picture.points, before[:, 2]])
        head = _head(labelled)
        moved = _head(labelled + (after - before)) if turn else head.copy()
        if close:
            eyes = [slice(0, 2), slice(2, 4), slice(4), slice(4), slice(4)][rng.integers(5)]
            upper, lower = UPPER_LIDS[eyes], LOWER_LIDS[eyes]
            moved[upper] += min(rng.uniform(0.6, 1.2), 0.93) * (moved[lower] - moved[upper])
        source, target = self._with_background(head[:, :2], moved[:, :2])
        if reshape:
            target = self._reshaped(target, params[SCALE], rng)
        height, width = picture.image.shape
        target += head[_OUTLINE, :2].mean(axis=0) - target[_OUTLINE].mean(axis=0)

        if index not in self._triangles:
            self._triangles[index] = triangulate(source)
        triangles = self._triangles[index]
        depth = np.concatenate([moved[:, 2], np.full(len(source) - _HEAD, 1e6)])
        far_first = triangles[np.argsort(-depth[triangles].sum(axis=1))]
        places = warp_map(source, target, far_first, (height, width))
        image = cv2.remap(picture.image, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return Picture(image, target[:POINTS].astype(np.float32))

    def _turned(self, params: Floats, rng: np.random.Generator) -> Floats:
        """Only ever further from the camera: the hidden cheek has no pixels to show."""
        turned, yaw = params.copy(), params[YAW]
        side = np.sign(yaw + rng.normal(0, 0.05))
        turned[YAW] += side * rng.random() * np.clip(_MOST_YAW - abs(yaw), 0, _MOST_YAW_ADDED)
        turned[PITCH] += rng.uniform(-1, 1) * _MOST_PITCH_ADDED
        turned[RIGID:] += (_yaw_terms(turned[YAW]) - _yaw_terms(yaw)) @ self._modes_by_yaw
        return turned

    @staticmethod
    def _with_background(head: Floats, moved: Floats) -> tuple[Floats, Floats]:
        """Add two rings that move with the outline, so that the background is not torn."""
        outline = head[_OUTLINE]
        spokes, shift = outline - outline.mean(axis=0), moved[_OUTLINE] - outline
        near, far = outline + 0.5 * spokes, outline + 5 * spokes
        return (
            np.concatenate([head, near, far]),
            np.concatenate([moved, near + shift, far + shift.mean(axis=0)]),
        )

    @staticmethod
    def _reshaped(mesh: Floats, width: float, rng: np.random.Generator) -> Floats:
        """Another person's proportions: a stretch, and a few broad bulges."""
        offsets = mesh - mesh[:POINTS].mean(axis=0)
        anchors = mesh[rng.integers(POINTS, size=6)]
        nearness = np.exp(-((mesh[:, None] - anchors) ** 2).sum(axis=-1) / (0.3 * width) ** 2)
        bulges = nearness @ rng.normal(0, 0.018 * width, (6, 2))
        return mesh + offsets @ rng.normal(0, [[0.04, 0.015], [0.015, 0.04]]) + bulges

"""New poses and expressions for a labelled picture, by warping a mesh laid over the head."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from lineament.arrays import Floats, Ints
from lineament.backends.layout import PITCH, RIGID, SCALE, YAW
from lineament.shapes import scheme
from lineament.shapes.mesh import triangulate, warp_map
from lineament.shapes.model3d import ShapeModel3D
from lineament.shapes.scheme import BROWS_OVER_LIDS, LOWER_LIDS, POINTS, UPPER_LIDS
from lineament.training.cascade.solvers import ridge_regression
from lineament.training.data.pictures import Picture
from lineament.training.recipe import Augmentation

_MOST_YAW = np.radians(40)
_MOST_YAW_ADDED = np.radians(27)
_MOST_PITCH_ADDED = np.radians(16)
_LEAST_YAW_SPREAD = np.radians(8)

_UNDER_FOREHEAD = [26, 24, 19, 17]
_OUTLINE = [*scheme.JAW[::2], *range(POINTS, POINTS + len(_UNDER_FOREHEAD))]
_HEAD_POINTS = POINTS + len(_UNDER_FOREHEAD) + len(UPPER_LIDS)
_BACKGROUND_DEPTH = 1e6
# Which of the lids' points close: the left eye's, the right eye's or, most often, both.
_CLOSING_LIDS = [slice(0, 2), slice(2, 4), slice(4), slice(4), slice(4)]
_BULGES = 6

_BROWS = [*scheme.LEFT_BROW, *scheme.RIGHT_BROW]
_BROW_FALL = np.array([0.4, 0.7, 1, 1, 1, 1, 1, 1, 0.7, 0.4])  # a frown moves the outer ends least
_LIPS = [*scheme.OUTER_LIPS, *scheme.INNER_LIPS]
# Each from left to right, without the corners.
_OUTER_UPPER_LIP = [49, 50, 51, 52, 53]
_INNER_UPPER_LIP = [61, 62, 63]
_INNER_LOWER_LIP = [67, 66, 65]
_OUTER_LOWER_LIP = [59, 58, 57, 56, 55]


class HeadWarper:
    """It warps only pictures with all 68 labels: a mesh over a profile would fold."""

    def __init__(self, pictures: Sequence[Picture], model: ShapeModel3D) -> None:
        self._pictures = pictures
        self._model = model
        self._triangles: dict[int, Ints] = {}
        whole = {
            index: picture.points
            for index, picture in enumerate(pictures)
            if picture.labelled.all()
        }
        # A mix repeats faces. Each distinct shape is fitted and triangulated once.
        shapes = np.array(list(whole.values()), np.float64).reshape(-1, POINTS, 2)
        distinct, numbers = np.unique(shapes, axis=0, return_inverse=True)
        self._shape_numbers = dict(zip(whole, numbers.ravel().tolist(), strict=True))
        self._params = model.fit(distinct)
        params = self._params[numbers.ravel()]
        # Labels follow the silhouette, which slides over a turning head. The modes take that up.
        self._modes_by_yaw: Floats = np.zeros((3, len(model.modes)))
        if whole and params[:, YAW].std() >= _LEAST_YAW_SPREAD:
            terms = _yaw_terms(params[:, YAW])
            self._modes_by_yaw, _ = ridge_regression(terms, params[:, RIGID:], 1e-5)

    def warp(self, index: int, shares: Augmentation, rng: np.random.Generator) -> Picture:
        picture = self._pictures[index]
        turn = rng.random() < shares.head_turn
        close = rng.random() < shares.closed_eyes
        reshape = rng.random() < shares.reshape
        grimace = shares.grimace and rng.random() < shares.grimace
        number = self._shape_numbers.get(index)
        if number is None or not (turn or close or reshape or grimace):
            return picture
        params = self._params[number]
        before, after = self._model.posed(np.stack([params, self._turned(params, rng)]))
        solid = np.column_stack([picture.points, before[:, 2]])
        head = _head(solid)
        moved = _head(solid + (after - before)) if turn else head.copy()
        if close:
            _close_eyes(moved, rng)
        if grimace:
            change = _squeeze_eyes if rng.random() < 0.5 else _pucker
            change(moved, rng)
        source, target = _with_background(head[:, :2], moved[:, :2])
        if reshape:
            target = _reshaped(target, params[SCALE], rng)
        target += head[_OUTLINE, :2].mean(axis=0) - target[_OUTLINE].mean(axis=0)

        if number not in self._triangles:
            self._triangles[number] = triangulate(source)
        triangles = self._triangles[number]
        background = np.full(len(source) - _HEAD_POINTS, _BACKGROUND_DEPTH)
        depth = np.concatenate([moved[:, 2], background])
        far_first = triangles[np.argsort(-depth[triangles].sum(axis=1))]
        height, width = picture.image.shape
        places = warp_map(source, target, far_first, (height, width))
        image = cv2.remap(picture.image, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return replace(picture, image=image, points=target[:POINTS].astype(np.float32))

    def _turned(self, params: Floats, rng: np.random.Generator) -> Floats:
        """Only ever further from the camera: the hidden cheek has no pixels to show."""
        turned = params.copy()
        yaw = params[YAW]
        side = np.sign(yaw + rng.normal(0, 0.05))
        turned[YAW] += side * rng.random() * np.clip(_MOST_YAW - abs(yaw), 0, _MOST_YAW_ADDED)
        turned[PITCH] += rng.uniform(-1, 1) * _MOST_PITCH_ADDED
        turned[RIGID:] += (_yaw_terms(turned[YAW]) - _yaw_terms(yaw)) @ self._modes_by_yaw
        return turned


def _yaw_terms(yaw: Floats) -> Floats:
    return np.stack([yaw, yaw * np.abs(yaw), yaw**2], axis=-1)


def _head(solid: Floats) -> Floats:
    """The 68 points, then a forehead, then the skin above each lid, as `(76, 3)`."""
    up = solid[27] - solid[8]
    back = (solid[0] + solid[16]) / 2 - solid[27]
    forehead = solid[_UNDER_FOREHEAD] + 0.35 * up + 0.1 * back
    above_lids = 0.55 * solid[UPPER_LIDS] + 0.45 * solid[BROWS_OVER_LIDS]
    return np.concatenate([solid, forehead, above_lids])


def _close_eyes(head: Floats, rng: np.random.Generator) -> None:
    """Lower the upper lids of one eye or both, in place."""
    lids = _CLOSING_LIDS[rng.integers(len(_CLOSING_LIDS))]
    upper = UPPER_LIDS[lids]
    lower = LOWER_LIDS[lids]
    closure = min(rng.uniform(0.6, 1.2), 0.93)
    head[upper] += closure * (head[lower] - head[upper])


def _squeeze_eyes(head: Floats, rng: np.random.Generator) -> None:
    """Shut both eyes, and pull the brows down towards them, in place."""
    gaps = head[LOWER_LIDS] - head[UPPER_LIDS]
    head[UPPER_LIDS] += 0.6 * gaps
    head[LOWER_LIDS] -= 0.33 * gaps
    fall = rng.uniform(0.15, 0.5) * (head[UPPER_LIDS] - head[BROWS_OVER_LIDS]).mean(axis=0)
    head[_BROWS] += fall * _BROW_FALL[:, None]
    head[-len(UPPER_LIDS) :] = 0.55 * head[UPPER_LIDS] + 0.45 * head[BROWS_OVER_LIDS]


def _pucker(head: Floats, rng: np.random.Generator) -> None:
    """Narrow the mouth, nearly shut it and thicken its lips, in place."""
    lips = head[_LIPS, :2]
    middle = lips.mean(axis=0)
    across = head[54, :2] - head[48, :2]
    across /= np.linalg.norm(across) + 1e-9
    lips -= rng.uniform(0.15, 0.42) * np.outer((lips - middle) @ across, across)
    head[_LIPS, :2] = lips
    gaps = head[_INNER_LOWER_LIP] - head[_INNER_UPPER_LIP]
    closure = rng.uniform(0.3, 0.45)
    for inner, outer, move in (
        (_INNER_UPPER_LIP, _OUTER_UPPER_LIP, closure * gaps),
        (_INNER_LOWER_LIP, _OUTER_LOWER_LIP, -closure * gaps),
    ):
        thickness = (head[outer[1:-1]] - head[inner]).mean(axis=0)
        head[inner] += move
        head[outer] += move.mean(axis=0) + rng.uniform(0.1, 0.8) * thickness


def _with_background(head: Floats, moved: Floats) -> tuple[Floats, Floats]:
    """Both meshes with two rings that move with the outline, so that the background is not torn."""
    outline = head[_OUTLINE]
    spokes = outline - outline.mean(axis=0)
    shift = moved[_OUTLINE] - outline
    near = outline + 0.5 * spokes
    far = outline + 5 * spokes
    source = np.concatenate([head, near, far])
    target = np.concatenate([moved, near + shift, far + shift.mean(axis=0)])
    return source, target


def _reshaped(mesh: Floats, width: float, rng: np.random.Generator) -> Floats:
    """Another person's proportions: a stretch, and a few broad bulges."""
    offsets = mesh - mesh[:POINTS].mean(axis=0)
    anchors = mesh[rng.integers(POINTS, size=_BULGES)]
    nearness = np.exp(-((mesh[:, None] - anchors) ** 2).sum(axis=-1) / (0.3 * width) ** 2)
    bulges = nearness @ rng.normal(0, 0.018 * width, (_BULGES, 2))
    stretch = rng.normal(0, [[0.04, 0.015], [0.015, 0.04]])
    return mesh + offsets @ stretch + bulges

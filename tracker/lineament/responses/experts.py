"""HOG patch experts: a linear SVM (Eq. 3) and a logistic (Eq. 2) for each landmark."""

import math
from dataclasses import dataclass

from lineament.arrays import Buffer, Floats, seal_weights
from lineament.backends.layout import CELL, CELL_BORDER, ORIENTATIONS, PLANES, TILE
from lineament.errors import ModelError
from lineament.responses.scene import Cropper, Responder, Scene
from lineament.shapes.scheme import POINTS

FACE_WIDTHS = range(8, 257)
"""The widths, in pixels, that a model may crop a face to."""
WIDEST_PATCH = 15

_WINDOWS = (TILE - 1, 2 * TILE - 1)
_FACE_ROOM = 1.6  # face widths in which a turned head's landmarks lie


@dataclass(frozen=True, eq=False)
class HogExperts:
    face_width: int
    """Pixels across the face in the crop."""
    window: int
    """The side of a response map, in cells."""
    weights: Floats
    """`(views, 68, 8, patch, patch)`, of zero mean, times the logistic's slope."""
    biases: Floats
    """`(views, 68)`, in log-odds."""

    def __post_init__(self) -> None:
        seal_weights("the experts' weights", self.weights, None, POINTS, ORIENTATIONS, None, None)
        seal_weights("the experts' biases", self.biases, self.views, POINTS)
        is_square = self.weights.shape[3] == self.patch
        patch_fits = is_square and self.patch % 2 == 1 and self.patch <= WIDEST_PATCH
        if not (patch_fits and self.window in _WINDOWS and self.face_width in FACE_WIDTHS):
            raise ModelError("the experts have a patch, window or face width out of range")

    def __str__(self) -> str:
        return f"HOG experts, {self.face_width} px face"

    @property
    def views(self) -> int:
        return len(self.weights)

    @property
    def patch(self) -> int:
        """The side of what an expert sees, in cells."""
        return int(self.weights.shape[-1])

    @property
    def spacing(self) -> float:
        """Face widths per cell of a map."""
        return CELL / self.face_width

    @property
    def map_size(self) -> int:
        return self.window**2

    def bind(self, scene: Scene) -> "HogResponder":
        return HogResponder(self, scene)


class HogReader(Responder):
    """HOG features of an upright crop."""

    def __init__(self, scene: Scene, face_width: int, patch: int, window: int) -> None:
        self._patch = patch
        self._face_width = float(face_width)
        self._reach = window + patch  # the cells under one landmark's map, along each axis
        self._cells = TILE * math.ceil((_FACE_ROOM * face_width / CELL + self._reach) / TILE)
        cropper = Cropper(scene, face_width, CELL * self._cells + CELL_BORDER)
        super().__init__(scene, cropper, window, CELL / face_width)
        self.features = scene.backend.zeros(scene.faces, PLANES, self._cells, self._cells)

    def extract(self) -> None:
        """Fill `features` within the cropper's spans, which at first are the whole crop."""
        self.cropper.warp()
        self.backend.hog(self.cropper.crops, self.cropper.spans, self._patch, self.features)

    def extract_under(self, shapes: Buffer) -> None:
        """Fill `features` only under the landmarks' windows."""
        self.cropper.place(shapes)
        spans = self.cropper.spans
        self.backend.find_spans(self.centres, self._face_width, self._cells, self._reach, spans)
        self.extract()


class HogResponder(HogReader):
    """HOG experts at work on a scene."""

    def __init__(self, experts: HogExperts, scene: Scene) -> None:
        super().__init__(scene, experts.face_width, experts.patch, experts.window)
        self._weights = scene.backend.constant(experts.weights)
        self._biases = scene.backend.constant(experts.biases)
        self._views = scene.views.device

    def respond(self, shapes: Buffer) -> None:
        self.extract_under(shapes)
        self.backend.respond(
            self.features,
            self.centres,
            self._face_width,
            self._weights,
            self._biases,
            self._views,
            self.maps,
        )

"""HOG patch experts: a linear SVM (Eq. 3) and a logistic (Eq. 2) for each landmark."""

import math
from dataclasses import dataclass

from lineament.arrays import Buffer, Floats, seal_weights
from lineament.backends.layout import CELL, CELL_BORDER, ORIENTATIONS, PLANES, POINTS, TILE
from lineament.errors import ModelError
from lineament.responses.scene import Cropper, Responder, Scene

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
        square = self.weights.shape[3] == self.patch and self.patch in range(1, 17, 2)
        if not (square and self.window + 1 in (TILE, 2 * TILE) and 8 <= self.face_width <= 256):
            raise ModelError("the experts have a patch, window or face width out of range")

    @property
    def views(self) -> int:
        return len(self.weights)

    @property
    def patch(self) -> int:
        return int(self.weights.shape[-1])

    @property
    def spacing(self) -> float:
        """Face widths per cell of a map."""
        return CELL / self.face_width

    def bind(self, scene: Scene) -> "HogResponder":
        return HogResponder(self, scene)


class HogResponder(Responder):
    def __init__(self, experts: HogExperts, scene: Scene) -> None:
        backend, window = scene.backend, experts.window
        self._backend, self._patch, self._width = backend, experts.patch, float(experts.face_width)
        self._reach = window + experts.patch
        self._cells = TILE * math.ceil((_FACE_ROOM / experts.spacing + self._reach) / TILE)
        cropper = Cropper(scene, experts.face_width, CELL * self._cells + CELL_BORDER)
        super().__init__(scene, cropper, window, experts.spacing)
        self.features = backend.zeros(scene.faces, PLANES, self._cells, self._cells)
        self._scores = backend.zeros(scene.faces, POINTS, window + 1, window + 1)
        self._experts = backend.constant(experts.weights), backend.constant(experts.biases)
        self._views = scene.views.device

    def extract(self) -> None:
        """Fill `features` within the cropper's spans, which at first are the whole crop."""
        cropper = self.cropper
        cropper.warp()
        self._backend.hog(cropper.crops, cropper.spans, self._patch, self.features)

    def respond(self, shapes: Buffer) -> None:
        self.cropper.place(shapes)
        spans = self.cropper.spans
        self._backend.find_spans(self.centres, self._width, self._cells, self._reach, spans)
        self.extract()
        where = self.features, self.centres, self._width
        self._backend.respond(*where, *self._experts, self._views, self._scores, self.maps)

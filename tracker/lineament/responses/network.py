"""Learned filters: a small convolutional network that yields the 68 response maps."""

import math
from dataclasses import dataclass

from lineament.arrays import Buffer, Floats, seal_weights
from lineament.backends.layers import Architecture
from lineament.backends.layout import POINTS
from lineament.errors import ModelError
from lineament.responses.scene import Cropper, Responder, Scene

PEAK_DEVIATION = 0.8
"""The width, in output cells, of the Gaussian that a sure landmark's map should be."""
_PEAK_GAIN = 2 * math.pi * PEAK_DEVIATION**2  # lifts that Gaussian's peak to 1


@dataclass(frozen=True, eq=False)
class LearnedFilters:
    """The network's output is, per landmark, the log-odds of each cell against "not visible"."""

    architecture: Architecture
    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    window: int = 7

    def __post_init__(self) -> None:
        wiring = self.architecture.wiring
        if not len(wiring) == len(self.weights) == len(self.biases) or not 3 <= self.window <= 31:
            raise ModelError("the network's weights do not match its layers")
        for wire, weights, biases in zip(wiring, self.weights, self.biases, strict=True):
            seal_weights("a layer's weights", weights, *wire.weight_shape)
            seal_weights("a layer's biases", biases, wire.layer.channels)

    @property
    def spacing(self) -> float:
        return self.architecture.spacing

    @property
    def views(self) -> int:
        return 1

    def bind(self, scene: Scene) -> "NetworkResponder":
        return NetworkResponder(self, scene)


class NetworkCropper(Cropper):
    """The network's input, in training and in tracking."""

    def __init__(self, scene: Scene, architecture: Architecture) -> None:
        super().__init__(scene, architecture.face_width, architecture.crop)
        self._row_sums = scene.backend.zeros(scene.faces, architecture.crop, 2)

    def cut(self, shapes: Buffer) -> None:
        self.place(shapes)
        self.warp()
        self._backend.standardise(self.crops, self._row_sums)


class NetworkResponder(Responder):
    """The network sees the whole face, so each window goes to its map's mean, however far."""

    def __init__(self, filters: LearnedFilters, scene: Scene) -> None:
        self._backend, architecture = scene.backend, filters.architecture
        self._input = NetworkCropper(scene, architecture)
        super().__init__(scene, self._input, filters.window, filters.spacing)
        self._row_sums = self._backend.zeros(scene.faces, POINTS, architecture.cells, 2)
        self._run, self._logits = self._backend.network(
            architecture, filters.weights, filters.biases, self._input.crops
        )

    def respond(self, shapes: Buffer) -> None:
        self._input.cut(shapes)
        self._run()
        self._backend.locate(
            self._logits, self.spacing, _PEAK_GAIN, self._row_sums, self.centres, self.maps
        )

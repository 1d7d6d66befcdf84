"""One landmark's response over the whole face, of which a fit reads only a small window."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats, Image
from lineament.backends.cpu.backend import CpuBackend
from lineament.responses.experts import HogExperts, HogReader
from lineament.responses.network import LearnedFilters
from lineament.responses.scene import ResponseMaps, Scene, Viewer
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import FaceSpace

_HOG_FACE_WIDTHS = 1.5
_WIDEST_NETWORK_WINDOW = 31
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float32)


class PlacedMap(NamedTuple):
    values: Floats
    """`(n, n)` probabilities."""
    corners: Floats
    """`(4, 2)` in the image's pixels, clockwise from the map's top left."""

    @staticmethod
    def of(response_maps: ResponseMaps, index: int) -> "PlacedMap":
        values = response_maps.maps[index]
        reach = len(values) * response_maps.spacing / 2
        corners = response_maps.to_image(response_maps.centres[index] + reach * _CORNERS)
        return PlacedMap(values=values, corners=corners.astype(np.float32))


class WholeMapper:
    """For one set of filters, on the CPU. One thread at a time."""

    def __init__(self, filters: HogExperts | LearnedFilters, face_space: FaceSpace) -> None:
        self.filters = filters
        self._reader: _TilingReader | Viewer
        if isinstance(filters, HogExperts):
            self._reader = _TilingReader(filters, Scene(CpuBackend(), face_space, 1))
        else:
            widened = replace(filters, window=_WIDEST_NETWORK_WINDOW)
            self._reader = Viewer(widened, CpuBackend(), face_space)

    def map_of(self, image: Image, shape: Floats, landmark: int) -> PlacedMap:
        if isinstance(self._reader, Viewer):
            return PlacedMap.of(self._reader.look(image, shape), landmark)
        return PlacedMap.of(self._reader.look(image, shape, landmark), 0)


class _TilingReader(HogReader):
    """Gives one landmark's expert to all 68 windows, and lays those side by side over the face."""

    def __init__(self, experts: HogExperts, scene: Scene) -> None:
        super().__init__(scene, experts.face_width, experts.patch, experts.window)
        self._experts = experts
        self._scene = scene
        scene.views.host[0] = experts.views // 2  # the frontal one
        pitch = experts.window * experts.spacing
        self._across = max(1, int(_HOG_FACE_WIDTHS / pitch))
        offsets = pitch * (np.arange(self._across) - (self._across - 1) / 2)
        grid = np.stack(np.meshgrid(offsets, offsets), axis=-1).reshape(-1, 2)
        passes = math.ceil(len(grid) / POINTS)
        self._passes = np.resize(grid, (passes, 1, POINTS, 2)).astype(np.float32)

    def respond(self, shapes: Floats) -> None:
        self.cropper.place(shapes)
        self.extract()

    def look(self, image: Image, shape: Floats, landmark: int) -> ResponseMaps:
        """A single map, centred on the face."""
        shapes = np.array(shape[None], np.float32)
        self._scene.load(image, shapes)
        self.respond(shapes)
        only_this = [landmark] * POINTS
        weights = self._experts.weights.take(only_this, axis=1)
        biases = self._experts.biases.take(only_this, axis=1)
        views = self._scene.views.device
        windows = []
        for centres in self._passes:
            self.backend.respond(
                self.features, centres, self._face_width, weights, biases, views, self.maps
            )
            windows += list(self.maps[0].copy())
        across = self._across
        whole = np.block([windows[row * across : (row + 1) * across] for row in range(across)])
        return self.fetch(0)._replace(maps=whole[None], centres=np.zeros((1, 2), np.float32))

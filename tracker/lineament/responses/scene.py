"""The pixels that a fit sees, and the step from them to response maps."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

import numpy as np

from lineament.arrays import Buffer, Floats, Image, as_rows
from lineament.backends.base import Backend
from lineament.backends.cpu.maps import read_responses
from lineament.backends.cpu.regions import cut_regions
from lineament.backends.layout import PYRAMID_ROWS, REGION
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import FaceSpace

_TRACKED_REACH = 0.82  # face widths each way; a tracked face needs less room to be found in


class Scene:
    """The region around each of a fixed number of faces. The rest of a frame is never touched."""

    def __init__(self, backend: Backend, face_space: FaceSpace, faces: int) -> None:
        self.backend, self.face_space, self.faces = backend, face_space, faces
        self.pyramids = backend.shared(faces, PYRAMID_ROWS, REGION, dtype=np.uint8)
        self.regions = backend.shared(faces, 5, dtype=np.int32)
        self.views = backend.shared(faces, dtype=np.int32)

    def load(self, image: Image, shapes: Floats, tracking: bool = False) -> None:
        """Cut the regions of a contiguous image around contiguous float32 shapes."""
        reach, into = _TRACKED_REACH if tracking else 1.0, (self.pyramids.host, self.regions.host)
        cut_regions(*as_rows(image), shapes, self.face_space.placer, reach, *into)


class Cropper:
    """Turns each face of a scene upright, at a fixed width in pixels."""

    def __init__(self, scene: Scene, face_width: float, side: int) -> None:
        backend, faces = scene.backend, scene.faces
        self._backend, self._face_width = backend, float(face_width)
        self._pixels = scene.pyramids.device, scene.regions.device
        self._placer = backend.constant(scene.face_space.placer)
        self.placements = backend.zeros(faces, 4)
        self.points = backend.zeros(faces, POINTS, 2)
        self.spans = backend.copy(np.tile(np.array([0, 0, side, side], np.int32), (faces, 1)))
        self.crops = backend.zeros(faces, side, side)

    def place(self, shapes: Buffer) -> None:
        self._backend.place(shapes, self._placer, self.placements, self.points)

    def warp(self) -> None:
        self._backend.warp(*self._pixels, self.placements, self._face_width, self.spans, self.crops)

    def cut_standardised(self, shapes: Buffer) -> None:
        """Whole crops, with zero mean and unit variance."""
        self.place(shapes)
        self.warp()
        self._backend.standardise(self.crops)


class Responder(ABC):
    """Filters at work on a scene. Whoever reads the maps need not know which kind made them."""

    def __init__(self, scene: Scene, cropper: Cropper, window: int, spacing: float) -> None:
        self.backend, self.cropper, self.spacing = scene.backend, cropper, spacing
        self.placements = cropper.placements
        self.centres = cropper.points
        self.maps = scene.backend.zeros(scene.faces, POINTS, window, window)

    @abstractmethod
    def respond(self, shapes: Buffer) -> None:
        """Fill `placements`, `centres` and `maps` for faces of these shapes."""

    def read(self, shapes: Buffer, responses: Buffer) -> None:
        """Each map's value at its landmark of `shapes`."""
        self.backend.read_responses(
            self.maps, self.centres, self.spacing, self.placements, shapes, responses
        )

    def fetch(self) -> list["ResponseMaps"]:
        """What it last saw of each face, on the host."""
        buffers = map(self.backend.fetch, (self.maps, self.centres, self.placements))
        return [
            ResponseMaps(maps, centres, at, self.spacing)
            for maps, centres, at in zip(*buffers, strict=True)
        ]


class ResponseMaps(NamedTuple):
    """One face's response maps, and where they lie."""

    maps: Floats
    centres: Floats
    placement: Floats
    spacing: float

    def to_image(self, upright: Floats) -> Floats:
        a, b, x, y = self.placement.tolist()
        return upright @ np.array([[a, b], [-b, a]], np.float32) + np.array([x, y], np.float32)

    def to_face(self, points: Floats) -> Floats:
        a, b, x, y = self.placement.tolist()
        return (points - (x, y)) @ np.array([[a, -b], [b, a]]) / (a * a + b * b + 1e-12)

    def responses_at(self, points: Floats) -> Floats:
        responses = np.empty((1, POINTS), np.float32)
        shapes = np.array(points[None], np.float32)
        maps, centres, placements = self.maps[None], self.centres[None], self.placement[None]
        read_responses(maps, centres, self.spacing, placements, shapes, responses)
        return responses[0]


class Bindable(Protocol):
    def bind(self, scene: Scene) -> Responder: ...


class Viewer:
    """One set of filters on one face at a time, for fitters that optimise on the host."""

    def __init__(self, filters: Bindable, backend: Backend, face_space: FaceSpace) -> None:
        self._scene = scene = Scene(backend, face_space, 1)
        self.responder, self._shapes = filters.bind(scene), backend.shared(1, POINTS, 2)
        inputs = [scene.pyramids, scene.regions, scene.views, self._shapes]
        self._run = backend.record(lambda: self.responder.respond(self._shapes.device), inputs, [])

    def look(self, image: Image, shape: Floats, view: int = 0) -> ResponseMaps:
        self._shapes.host[0], self._scene.views.host[0] = shape, view
        self._scene.load(image, self._shapes.host)
        self._run()
        return self.responder.fetch()[0]

"""The pixels that a fit sees, and the step from them to response maps."""

from abc import ABC, abstractmethod

import numpy as np

from lineament.arrays import Buffer, Floats, Image
from lineament.backends.base import Backend
from lineament.backends.cpu.regions import cut_regions
from lineament.backends.layout import POINTS, PYRAMID_ROWS, REGION
from lineament.shapes.similarity import FaceFrame


class Scene:
    """The region around each of a fixed number of faces. The rest of a frame is never touched."""

    def __init__(self, backend: Backend, frame: FaceFrame, faces: int) -> None:
        self.backend, self.frame, self.faces = backend, frame, faces
        self.pyramids = backend.shared(faces, PYRAMID_ROWS, REGION, dtype=np.uint8)
        self.regions = backend.shared(faces, 5, dtype=np.int32)
        self.views = backend.shared(faces, dtype=np.int32)

    def load(self, image: Image, shapes: Floats) -> None:
        """Cut the regions of a contiguous image around contiguous float32 shapes."""
        pixels = image.reshape(len(image), -1)
        pixels.flags.writeable = False  # or read-only frames would compile the kernel again
        channels = pixels.shape[1] // image.shape[1]
        cut_regions(pixels, channels, shapes, self.frame.placer, self.pyramids.host, self.regions.host)


class Cropper:
    """Turns each face of a scene upright, at a fixed width in pixels."""

    def __init__(self, scene: Scene, face_width: float, side: int) -> None:
        backend, faces = scene.backend, scene.faces
        self._backend, self._face_width = backend, float(face_width)
        self._pixels = scene.pyramids.device, scene.regions.device
        self._placer = backend.constant(scene.frame.placer)
        self.placements = backend.zeros(faces, 4)
        self.points = backend.zeros(faces, POINTS, 2)
        self.spans = backend.copy(np.tile(np.array([0, 0, side, side], np.int32), (faces, 1)))
        self.crops = backend.zeros(faces, side, side)

    def place(self, shapes: Buffer) -> None:
        self._backend.place(shapes, self._placer, self.placements, self.points)

    def warp(self) -> None:
        self._backend.warp(*self._pixels, self.placements, self._face_width, self.spans, self.crops)


class Responder(ABC):
    """Filters at work on a scene. Whoever reads the maps need not know which kind made them."""

    def __init__(self, scene: Scene, cropper: Cropper, window: int, spacing: float) -> None:
        self.cropper, self.spacing = cropper, spacing
        self.placements = cropper.placements
        self.centres = cropper.points
        self.maps = scene.backend.zeros(scene.faces, POINTS, window, window)

    @abstractmethod
    def respond(self, shapes: Buffer) -> None:
        """Fill `placements`, `centres` and `maps` for faces of these shapes."""

"""The HOG patches that experts see, handed on as they are. SDM regresses on these."""

from dataclasses import dataclass

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.layout import ORIENTATIONS
from lineament.errors import ModelError
from lineament.responses.experts import HogReader
from lineament.responses.scene import Scene
from lineament.shapes.scheme import POINTS


@dataclass(frozen=True, eq=False)
class HogPatches:
    """It stands where a stage's filters do, on the CPU only."""

    face_width: int
    patch: int

    def __post_init__(self) -> None:
        if not (8 <= self.face_width <= 256 and 1 <= self.patch <= 15):
            raise ModelError("the patches have a size or face width out of range")

    @property
    def views(self) -> int:
        return 1

    @property
    def map_size(self) -> int:
        return ORIENTATIONS * self.patch**2

    def bind(self, scene: Scene) -> "PatchResponder":
        return PatchResponder(self, scene)


class PatchResponder(HogReader):
    def __init__(self, patches: HogPatches, scene: Scene) -> None:
        super().__init__(scene, patches.face_width, patches.patch, window=1)
        self.maps = np.zeros((scene.faces, POINTS, ORIENTATIONS, patches.patch**2), np.float32)

    def respond(self, shapes: Buffer) -> None:
        self.extract_under(shapes)
        self.backend.gather_patches(
            self.features, self.centres, self._width, self._patch, self.maps
        )

    def read(self, shapes: Buffer, responses: Buffer) -> None:
        """Patches are no probabilities, so there is nothing to read."""

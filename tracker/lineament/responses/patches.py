"""The HOG patches that experts see, handed on as they are. SDM regresses on these."""

from dataclasses import dataclass

from lineament.arrays import Buffer
from lineament.backends.layout import ORIENTATIONS
from lineament.errors import ModelError
from lineament.responses.experts import FACE_WIDTHS, WIDEST_PATCH, HogReader
from lineament.responses.scene import Scene


@dataclass(frozen=True, eq=False)
class HogPatches:
    """In a stage, it takes the place of the filters. It runs on the CPU only."""

    face_width: int
    """Pixels across the face in the crop."""
    patch: int
    """A patch's side, in cells."""

    def __post_init__(self) -> None:
        if not (self.face_width in FACE_WIDTHS and 1 <= self.patch <= WIDEST_PATCH):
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
    """Its `maps` hold each landmark's patch."""

    def __init__(self, patches: HogPatches, scene: Scene) -> None:
        super().__init__(scene, patches.face_width, patches.patch, window=1)
        self.allocate_maps(ORIENTATIONS, patches.patch**2)

    def respond(self, shapes: Buffer) -> None:
        self.extract_under(shapes)
        self.backend.gather_patches(
            self.features, self.centres, self._face_width, self._patch, self.maps
        )

    def read(self, shapes: Buffer, responses: Buffer) -> None:
        """Patches are no probabilities, so there is nothing to read."""

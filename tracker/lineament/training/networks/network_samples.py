"""Batches of crops for the network, cut by the same kernels that tracking uses."""

import numpy as np

from lineament.arrays import Floats
from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.layers import Architecture
from lineament.responses.scene import Cropper, Scene
from lineament.shapes.scheme import MIRRORED, mirror
from lineament.shapes.similarity import FaceSpace
from lineament.training.cascade.starts import box_start, jittered
from lineament.training.data.augmentation import Augmenter
from lineament.training.data.pictures import Picture
from lineament.training.recipe import Jitter

# Wider than the starts of the stages after it: the network is what catches a poor box.
_BOX = Jitter(shift=0.075, scale=0.11, roll_degrees=17)
_TRACKED = Jitter(shift=0.035, scale=0.045, roll_degrees=5)
_BOX_SHARE, _FACELESS_SHARE = 0.3, 0.03
# Augmenting costs as much as learning, so a picture serves a few batches before it is replaced.
_POOL, _USES = 1500, 3


class NetworkSamples:
    def __init__(
        self, augmenter: Augmenter, face_space: FaceSpace, architecture: Architecture
    ) -> None:
        self._augmenter, self._face_space = augmenter, face_space
        self._pool: list[Picture] = []
        self._scene = Scene(CpuBackend(), face_space, 1)
        self._cropper = Cropper(self._scene, architecture.face_width, architecture.crop)

    def batch(self, size: int, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
        """Crops, their landmarks in face units, and which landmarks are visible."""
        face_space, augmenter = self._face_space, self._augmenter
        for index in rng.integers(len(augmenter.pictures), size=-(-size // _USES)):
            faceless = rng.random() < _FACELESS_SHARE
            self._pool.append((augmenter.draw_faceless if faceless else augmenter.draw)(index, rng))
        del self._pool[:-_POOL]
        pictures = [self._pool[index] for index in rng.integers(len(self._pool), size=size)]
        truth = np.array([picture.points for picture in pictures])
        starts = jittered(face_space, truth, _TRACKED, rng)
        for index in range(round(size * _BOX_SHARE)):
            starts[index] = box_start(face_space, truth[index], _BOX, rng)
        crops = self.crops(pictures, starts)
        points = face_space.upright(truth, by=starts)
        visible = np.array([picture.visible for picture in pictures])
        crops[::2], points[::2] = crops[::2, :, ::-1], mirror(points[::2])
        visible[::2] = visible[::2, MIRRORED]
        return crops, points, visible

    def crops(self, pictures: list[Picture], starts: Floats) -> Floats:
        crops = []
        for picture, start in zip(pictures, starts[:, None], strict=True):
            self._scene.load(picture.image, start)
            self._cropper.cut_standardised(start)
            crops.append(self._cropper.crops.copy())
        return np.concatenate(crops)

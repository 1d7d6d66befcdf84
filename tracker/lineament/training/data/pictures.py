"""Labelled faces as small grey pictures in memory, and their split for validation."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import cv2
import numpy as np

from lineament.arrays import Floats, Image
from lineament.errors import InputError
from lineament.shapes.scheme import MIRRORED, POINTS, mirror
from lineament.shapes.similarity import FaceSpace
from lineament.sources.images import read_image
from lineament.training.data.datasets import LabelledFace

_REACH = 1.1  # face widths kept on each side of the centre
_WIDEST_FACE = 170


@dataclass(frozen=True, eq=False)
class Picture:
    image: Image
    points: Floats
    visible: Floats = field(default_factory=lambda: np.ones(POINTS, np.float32))
    """0 for a landmark that augmentation has covered."""

    def mirrored(self) -> "Picture":
        points = mirror(self.points, (self.image.shape[1] - 1) / 2)
        return Picture(cv2.flip(self.image, 1), points, self.visible[MIRRORED])

    def shrunk(self, factor: float) -> "Picture":
        if factor >= 1:
            return self
        old = np.array(self.image.shape[1::-1])
        new = (old * factor).round().clip(1).astype(int)
        image = cv2.resize(self.image, (int(new[0]), int(new[1])), interpolation=cv2.INTER_AREA)
        points = (self.points + 0.5) * (new / old) - 0.5
        return Picture(image, points.astype(np.float32), self.visible)


def load_pictures(faces: Iterable[LabelledFace], face_space: FaceSpace) -> list[Picture]:
    pictures = []
    for face in faces:
        grey = cv2.cvtColor(read_image(face.image), cv2.COLOR_BGR2GRAY)
        turn, centre = (part[0] for part in face_space.place(face.points))
        reach = _REACH * abs(turn)
        left, top = (max(0, int(value - reach)) for value in (centre.real, centre.imag))
        right, bottom = (max(0, int(value + reach)) for value in (centre.real, centre.imag))
        crop = grey[top:bottom, left:right].copy()
        if min(crop.shape) < 8:
            raise InputError(
                f"The labels of {face.image} lie outside it, or the face is too small."
            )
        picture = Picture(crop, face.points - np.array([left, top], np.float32))
        pictures.append(picture.shrunk(_WIDEST_FACE / abs(turn)))
    return pictures


def is_held_out(face: LabelledFace, share: float) -> bool:
    """Whether a face is kept for validation. The faces of one photograph stay together.

    AFW and HELEN name those `<number>_<face>`.
    """
    prefix = face.image.stem.split("_")[0]
    photograph = prefix if prefix.isdigit() else face.image.stem
    return zlib.crc32(photograph.encode(errors="replace")) % 1000 < 1000 * share

"""Batches of collages for the scout: labelled faces pasted on clutter or on real backgrounds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lineament.arrays import Floats, Image
from lineament.backends.layers import Architecture
from lineament.finding.scout import toned
from lineament.shapes.similarity import FaceSpace
from lineament.training.data.augmentation import Augmenter
from lineament.training.data.backgrounds import Backgrounds
from lineament.training.data.pictures import Picture
from lineament.training.networks.collage import clutter, paste, paste_piece, random_square

_MOST_FACES = 4
# Augmenting and clutter are slow, so each picture and each sheet serves several collages.
_COLLAGES_PER_PICTURE = 4
_COLLAGES_PER_SHEET = 64
_UPRIGHT_SHARE = 0.6
_UPRIGHT_ROLL = 0.25  # radians, as a deviation
_OUT_OF_RANGE_SHARE = 0.25  # of faces, which may be too small or too large for this octave
_FINER = 2  # collages are made this much larger and then shrunk, as frames are
# Face widths that are pasted around a face's centre.
_LEAST_REACH = 0.65
_MOST_REACH = 1.1


class ScoutBatch(NamedTuple):
    collages: Floats
    faces: Floats
    """`(collages, 4, 4)`: each face's x, y and width in pixels, and its roll. 0 is no face."""


class ScoutSamples:
    def __init__(
        self,
        augmenter: Augmenter,
        scenery: Sequence[Picture],
        backgrounds: Backgrounds,
        background_share: float,
        face_space: FaceSpace,
        architecture: Architecture,
    ) -> None:
        """The margins of `scenery` make the clutter, so the sharper it is the better."""
        self._augmenter = augmenter
        self._scenery = scenery
        self._backgrounds = backgrounds
        self._background_share = background_share if backgrounds else 0
        self._face_space = face_space
        self._side = architecture.crop
        self._face_width = architecture.face_width

    def batches(self, count: int, size: int, rng: np.random.Generator) -> Iterator[ScoutBatch]:
        picture_count = 1 + count * size // _COLLAGES_PER_PICTURE
        indices = rng.integers(len(self._augmenter.pictures), size=picture_count)
        pictures = [self._augmenter.draw(index, rng) for index in indices.tolist()]
        sheet_count = 1 + int(count * size * (1 - self._background_share) / _COLLAGES_PER_SHEET)
        sheets = [clutter(self._scenery, 2 * _FINER * self._side, rng) for _ in range(sheet_count)]
        for _ in range(count):
            collages = []
            faces = []
            for _ in range(size):
                canvas = self._canvas(sheets, rng)
                faces.append(self._paste_faces(canvas, pictures, rng))
                collages.append(self._photographed(canvas, rng))
            yield ScoutBatch(collages=toned(np.array(collages)), faces=np.array(faces))

    def _canvas(self, sheets: list[Image], rng: np.random.Generator) -> Image:
        side = _FINER * self._side
        sheet = sheets[rng.integers(len(sheets))]
        if rng.random() >= self._background_share:
            return random_square(sheet, 0.3, side, rng)
        canvas = random_square(self._backgrounds.draw(rng), 0.4, side, rng)
        if rng.random() < 0.5:  # or else any pasted patch would be a face
            paste_piece(canvas, sheet, _FINER * self._face_width * rng.uniform(0.6, 2), rng)
        return canvas

    def _paste_faces(
        self, canvas: Image, pictures: list[Picture], rng: np.random.Generator
    ) -> Floats:
        """Paste up to four faces that do not cover each other, and say where they are."""
        faces = np.zeros((_MOST_FACES, 4), np.float32)
        count = 0
        for _ in range(rng.integers(_MOST_FACES + 1)):
            in_range = rng.random() > _OUT_OF_RANGE_SHARE
            octaves = rng.uniform(-0.25, 1.2) if in_range else rng.uniform(-1.5, 3.2)
            width = self._face_width * 2**octaves
            x, y = rng.uniform(0, self._side, 2)
            upright = rng.random() < _UPRIGHT_SHARE
            roll = rng.normal(0, _UPRIGHT_ROLL) if upright else rng.uniform(-np.pi, np.pi)
            others = faces[:count]
            apart = np.hypot(others[:, 0] - x, others[:, 1] - y)
            if (apart > 0.75 * width + 0.4 * others[:, 2]).all():
                faces[count] = (x, y, width, roll)
                count += 1
                picture = pictures[rng.integers(len(pictures))]
                turn = _FINER * width * np.exp(1j * roll)
                self._paste_face(canvas, picture, _FINER * complex(x, y), turn, rng)
        return faces

    def _paste_face(
        self,
        canvas: Image,
        picture: Picture,
        centre: complex,
        turn: complex,
        rng: np.random.Generator,
    ) -> None:
        own_turn = complex(self._face_space.place(picture.points)[0][0])
        # Beyond a tight crop there is only its reflection, with pieces of a second face.
        available = min(picture.image.shape) / 2 / abs(own_turn)
        most = min(max(available, _LEAST_REACH), _MOST_REACH)
        paste(
            canvas,
            picture.image,
            source=complex(*picture.points.mean(axis=0)),
            target=centre,
            turn=turn / own_turn,
            reach=abs(turn) * rng.uniform(_LEAST_REACH, most),
            rng=rng,
        )

    def _photographed(self, canvas: Image, rng: np.random.Generator) -> Floats:
        """The canvas at the scout's size, as some camera would give it in some light."""
        size = (self._side, self._side)
        grey = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        if rng.random() < 0.2:
            cv2.GaussianBlur(grey, (3, 3), rng.uniform(0.3, 0.9), grey)
        if rng.random() < 0.4:  # cameras harden their tones, and sharpen
            grey = (grey - 110) * rng.uniform(1, 1.6) + 110
            grey += rng.uniform(0, 1) * (grey - cv2.blur(grey, (3, 3)))
            grey = grey.clip(0, 255)
        gain = 1.15 * float(np.exp(-abs(rng.normal(0, 0.7))))
        haze = max(0, rng.normal(0, 0.3)) * 255 * max(0, 1 - gain)
        noise = rng.standard_normal(grey.shape, np.float32) * abs(rng.normal(0, 1.2))
        return (gain * grey + haze + noise).clip(0, 255)

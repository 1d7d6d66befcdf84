"""Collages for the scout: labelled faces pasted on clutter.

Photographs cropped around a face hold little scenery, so the clutter is made of their margins,
and of random shapes and lettering.
"""

import cv2
import numpy as np

from lineament.arrays import Floats, Image
from lineament.backends.layers import Architecture
from lineament.finding.scout import toned
from lineament.shapes.similarity import FaceSpace
from lineament.training.data.augmentation import Augmenter
from lineament.training.data.pictures import Picture

MOST_FACES = 4
_POOL, _SHEETS, _PIECES = 3000, 300, 70
_PHOTOGRAPHS_PER_FACE = 1 / 8  # augmenting is slow, so each picture is pasted several times
_UPRIGHT_SHARE, _USUAL_ROLL, _MOST_ROLL = 0.6, 0.25, 1.65  # radians
_OUT_OF_RANGE_SHARE = 0.25
_FINER = 2  # collages are made this much larger and then shrunk, as frames are


class ScoutSamples:
    def __init__(
        self,
        augmenter: Augmenter,
        scenery: list[Picture],
        face_space: FaceSpace,
        architecture: Architecture,
        seed: int,
    ) -> None:
        """The margins of `scenery` make the clutter, so the sharper it is the better."""
        self._augmenter, self._face_space, self._architecture = augmenter, face_space, architecture
        self._scenery, self._pool = scenery, list[Picture]()
        rng = np.random.default_rng(seed)
        self._sheets = [self._clutter(rng) for _ in range(min(_SHEETS, len(augmenter.pictures)))]

    def batch(self, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Collages, and `(size, 4, 4)` faces: x, y and width in pixels, and roll. 0 is no face."""
        fresh = 1 + int(size * MOST_FACES / 2 * _PHOTOGRAPHS_PER_FACE)
        for index in rng.integers(len(self._augmenter.pictures), size=fresh):
            self._pool.append(self._augmenter.draw(index, rng))
        del self._pool[:-_POOL]
        self._sheets[rng.integers(len(self._sheets))] = self._clutter(rng)
        collages, faces = zip(*(self._collage(rng) for _ in range(size)), strict=True)
        return toned(np.array(collages)), np.array(faces)

    def _collage(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        side = self._architecture.crop
        canvas = self._cut(self._sheets[rng.integers(len(self._sheets))], _FINER * side, rng)
        faces, count = np.zeros((MOST_FACES, 4), np.float32), 0
        for _ in range(rng.integers(MOST_FACES + 1)):
            in_range = rng.random() > _OUT_OF_RANGE_SHARE
            octaves = rng.uniform(-0.25, 1.2) if in_range else rng.uniform(-1.5, 3.2)
            width = self._architecture.face_width * 2**octaves
            x, y = rng.uniform(0, side, 2)
            upright = rng.random() < _UPRIGHT_SHARE
            roll = rng.normal(0, _USUAL_ROLL) if upright else rng.uniform(-_MOST_ROLL, _MOST_ROLL)
            others = faces[:count]
            apart = np.hypot(others[:, 0] - x, others[:, 1] - y)
            if (apart > 0.75 * width + 0.4 * others[:, 2]).all():
                faces[count], count = (x, y, width, roll), count + 1
                turn = _FINER * width * np.exp(1j * roll)
                self._paste_face(canvas, _FINER * complex(x, y), turn, rng)
        small = cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)
        if rng.random() < 0.2:
            cv2.GaussianBlur(small, (3, 3), rng.uniform(0.3, 0.9), small)
        if rng.random() < 0.4:  # cameras harden their tones, and sharpen
            small = (small - 110) * rng.uniform(1, 1.6) + 110
            small += rng.uniform(0, 1) * (small - cv2.blur(small, (3, 3)))
            small = small.clip(0, 255)
        gain = np.exp(-abs(rng.normal(0, 0.7))) * 1.15
        haze = max(0, rng.normal(0, 0.3)) * 255 * max(0, 1 - gain)
        noise = rng.standard_normal(small.shape, np.float32) * abs(rng.normal(0, 1.2))
        return (gain * small + haze + noise).clip(0, 255), faces

    def _paste_face(
        self, canvas: Image, centre: complex, turn: complex, rng: np.random.Generator
    ) -> None:
        picture = self._pool[rng.integers(len(self._pool))]
        own_turn = complex(self._face_space.place(picture.points)[0][0])
        middle = complex(*picture.points.mean(axis=0))
        reach = abs(turn) * rng.uniform(0.65, 1.1)
        self._paste(canvas, picture.image, middle, centre, turn / own_turn, reach, rng)

    def _paste(
        self,
        canvas: Image,
        image: Image,
        middle: complex,
        centre: complex,
        turn: complex,
        reach: float,
        rng: np.random.Generator,
    ) -> None:
        """Blend in what lies around `middle` of `image`, turned, as a disc or a square."""
        left, top = (max(0, int(value - reach)) for value in (centre.real, centre.imag))
        under = canvas[top : int(centre.imag + reach) + 1, left : int(centre.real + reach) + 1]
        shift = centre - complex(left + 0.5, top + 0.5) - turn * middle
        move = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        over = cv2.warpAffine(image, move, under.shape[::-1], borderMode=cv2.BORDER_REFLECT)
        ys = np.abs(np.arange(len(under), dtype=np.float32) + (top - centre.imag)) / reach
        xs = np.abs(np.arange(under.shape[1], dtype=np.float32) + (left - centre.real)) / reach
        distance = np.hypot(ys[:, None], xs) if rng.random() < 0.6 else np.maximum(ys[:, None], xs)
        opacity = ((1 - distance) * np.float32(rng.uniform(4, 20))).clip(0, 1).astype(np.float32)
        under[:] = cv2.blendLinear(over, under, opacity, 1 - opacity)

    def _clutter(self, rng: np.random.Generator) -> Image:
        side = 2 * _FINER * self._architecture.crop
        sheet = np.full((side, side), rng.integers(256), np.uint8)
        count = int(_PIECES * rng.uniform(0.2, 1.3))
        for reach in np.sort(np.exp(rng.uniform(np.log(8), np.log(side / 3), count)))[::-1]:
            centre = complex(*rng.uniform(0, side, 2))
            if rng.random() < 0.7:
                margin = self._margin(rng)
                turn = max(0.4, reach / min(margin.shape)) * rng.uniform(0.7, 2)
                turn *= 1j ** rng.integers(4) if rng.random() < 0.6 else np.exp(6.3j * rng.random())
                middle = complex(*(rng.uniform(0.2, 0.8, 2) * margin.shape[::-1]))
                self._paste(sheet, margin, middle, centre, turn, reach, rng)
            else:
                _scribble(sheet, centre, reach, rng)
        return sheet

    def _margin(self, rng: np.random.Generator) -> Image:
        """What a picture shows above, below or beside the middle of its face."""
        picture = self._scenery[rng.integers(len(self._scenery))]
        inner, image = picture.points[17:], picture.image
        (left, top), (right, bottom) = np.array([inner.min(axis=0), inner.max(axis=0)], int).clip(4)
        margin = (image[:top], image[bottom:], image[:, :left], image[:, right:])[rng.integers(4)]
        return margin if min(margin.shape) >= 4 else image[:4]

    @staticmethod
    def _cut(sheet: Image, side: int, rng: np.random.Generator) -> Image:
        length = int(side * rng.uniform(0.6, 2))
        top, left = rng.integers(len(sheet) - length + 1, size=2)
        return cv2.resize(sheet[top : top + length, left : left + length], (side, side))


def _scribble(sheet: Image, centre: complex, reach: float, rng: np.random.Generator) -> None:
    """What rooms have and portraits lack: flat shapes, rows of things, and lettering."""
    kind, step = rng.integers(4), reach * rng.uniform(0.3, 1) * 1j ** rng.integers(4)
    width, height = (1 + reach * rng.uniform(0.05, 0.7, 2)).astype(int).tolist()
    for repeat in range(rng.integers(1, 7)):
        at, grey = centre + repeat * step, int(rng.integers(256))
        x, y, outline = int(at.real), int(at.imag), int(rng.choice([-1, -1, 1, 3]))
        if kind == 0:
            cv2.rectangle(sheet, (x, y), (x + width, y + height), grey, outline)
        elif kind == 1:
            cv2.ellipse(sheet, (x, y), (width, height), rng.uniform(0, 180), 0, 360, grey, outline)
        elif kind == 2:
            cv2.line(
                sheet, (x, y), (x + 6 * width - 3 * height, y + 4 * height), grey, abs(outline)
            )
        else:
            letters = "".join(map(chr, rng.integers(48, 123, 6)))
            cv2.putText(sheet, letters, (x, y), cv2.FONT_HERSHEY_SIMPLEX, height / 20, grey, 2)

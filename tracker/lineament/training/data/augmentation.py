"""What a webcam does to a face: turned, covered, badly lit, blurred, noisy and compressed."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from lineament.arrays import Image
from lineament.shapes.model3d import ShapeModel3D
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import FaceSpace, as_complex, as_points
from lineament.training.cascade.starts import astray
from lineament.training.data.head_turns import HeadWarper
from lineament.training.data.pictures import Picture
from lineament.training.recipe import Augmentation

_NOISE_SIDE = 768


class Augmenter:
    """An endless supply of changed pictures. All of its chance comes from the `rng` it is given."""

    def __init__(
        self,
        pictures: list[Picture],
        face_space: FaceSpace,
        model: ShapeModel3D,
        shares: Augmentation,
    ) -> None:
        self.pictures, self._face_space, self._shares = pictures, face_space, shares
        self._warper = HeadWarper(pictures, model)
        self._noise = np.random.default_rng(0).standard_normal((_NOISE_SIDE,) * 2, np.float32)

    def draw(self, index: int, rng: np.random.Generator) -> Picture:
        shares = self._shares
        picture = self._warper.warp(index, shares, rng)
        if rng.random() < 0.5:
            picture = picture.mirrored()
        width = float(self._face_space.width(picture.points))
        if rng.random() < shares.occluder:
            picture = self._covered(picture, width, rng)
        image = picture.image
        if rng.random() < shares.lighting:
            image = _relit(image, rng)
        if rng.random() < shares.motion_blur:
            image = _smeared(image, width, rng)
        picture = replace(picture, image=image)
        if rng.random() < shares.small_face:
            picture = picture.shrunk(rng.uniform(28, 80) / width)
        image = picture.image
        if rng.random() < shares.low_light:
            image = self._darkened(image, rng)
        if rng.random() < shares.compression:
            image = _compressed(image, rng)
        return replace(picture, image=image)

    def draw_faceless(self, index: int, rng: np.random.Generator) -> Picture:
        """A picture whose points miss the face, so that none of them is visible."""
        picture = self.draw(index, rng)
        points = astray(self._face_space, picture.points, rng)
        return Picture(picture.image, points, np.zeros(POINTS, np.float32))

    def _covered(self, picture: Picture, width: float, rng: np.random.Generator) -> Picture:
        """Paste a polygon, an ellipse or a few fingers of some other surface over a landmark."""
        mask = np.zeros_like(picture.image)
        landmark = as_complex(picture.points[rng.integers(POINTS)])
        centre = landmark + rng.normal(0, 0.06 * width, 2) @ [1, 1j]
        axis = width * rng.uniform(0.08, 0.3) * np.exp(2j * np.pi * rng.random())
        kind = rng.integers(3)
        if kind == 0:
            for finger in range(rng.integers(1, 5)):
                tip = (
                    centre
                    + 1j * axis / abs(axis) * finger * 0.12 * width
                    + axis * rng.normal(0, 0.3)
                )
                ends = as_points(np.array([tip, tip + 4 * axis])).astype(int).tolist()
                cv2.line(mask, ends[0], ends[1], 255, max(1, int(width * rng.uniform(0.07, 0.13))))
        else:
            corners = 20 if kind == 1 else rng.integers(3, 7)
            angles = (np.arange(corners) + rng.uniform(0, 0.5, corners)) * 2 * np.pi / corners
            outline = centre + axis * (np.cos(angles) * rng.uniform(1, 1.7) + 1j * np.sin(angles))
            cv2.fillPoly(mask, [as_points(outline).astype(np.int32)], 255)
        x, y = picture.points.round().astype(int).T
        covered = mask[y.clip(0, mask.shape[0] - 1), x.clip(0, mask.shape[1] - 1)] > 0
        opacity = cv2.blur(mask, (2, 2)).astype(np.float32) / 255
        image = cv2.blendLinear(self._surface(picture, rng), picture.image, opacity, 1 - opacity)
        return Picture(image, picture.points, (~covered).astype(np.float32))

    def _surface(self, picture: Picture, rng: np.random.Generator) -> Image:
        """An enlarged piece of any picture, half of the time in the tone of this one's skin."""
        donor = self.pictures[rng.integers(len(self.pictures))].image
        side = max(2, int(min(donor.shape) * rng.uniform(0.05, 0.45)))
        top, left = (rng.integers(length - side + 1) for length in donor.shape)
        piece = donor[top : top + side, left : left + side]
        if rng.random() < 0.5:
            shift = cv2.mean(picture.image)[0] + rng.normal(15, 25) - cv2.mean(piece)[0]
            piece = cv2.convertScaleAbs(piece, beta=shift)
        surface = cv2.resize(piece, picture.image.shape[::-1])
        return self._noisy(surface, 1, rng.uniform(0, 50), rng) if rng.random() < 0.15 else surface

    def _darkened(self, image: Image, rng: np.random.Generator) -> Image:
        gain = rng.uniform(0.15, 1)
        return self._noisy(image, gain, rng.uniform(1, 9) * np.sqrt(gain), rng)

    def _noisy(
        self, image: Image, gain: float, deviation: float, rng: np.random.Generator
    ) -> Image:
        height, width = image.shape
        top, left = (rng.integers(_NOISE_SIDE - length) for length in image.shape)
        noise = self._noise[top : top + height, left : left + width]
        return cv2.addWeighted(image, gain, noise, deviation, 0, dtype=cv2.CV_8U)


def _relit(image: Image, rng: np.random.Generator) -> Image:
    """Another tone curve, under light that is uneven and sometimes casts a hard shadow."""
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.35))
    light: Any = np.exp(rng.normal(0, 0.3, (rng.integers(2, 6),) * 2)).astype(np.float32)
    light = cv2.resize(light, image.shape[::-1])
    if rng.random() < 0.3:
        light = np.where(light < 1, light * rng.uniform(0.35, 0.8), light)
        light = cv2.blur(light, (int(rng.integers(2, 9)),) * 2)
    return cv2.multiply(cv2.LUT(image, curve.astype(np.float32)), light, dtype=cv2.CV_8U)


def _smeared(image: Image, width: float, rng: np.random.Generator) -> Image:
    reach = max(1, round(width * rng.uniform(0.01, 0.045)))
    stroke, angle = np.zeros((2 * reach + 1,) * 2, np.float32), rng.uniform(0, np.pi)
    x, y = round(reach * np.cos(angle)), round(reach * np.sin(angle))
    cv2.line(stroke, (reach - x, reach - y), (reach + x, reach + y), 1)
    return cv2.filter2D(image, -1, stroke / stroke.sum())


def _compressed(image: Image, rng: np.random.Generator) -> Image:
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(12, 60))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))

"""What a webcam does to a face: turned, covered, badly lit, blurred, noisy and compressed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from lineament.arrays import Image
from lineament.shapes.model3d import ShapeModel3D
from lineament.shapes.similarity import FaceSpace, as_complex
from lineament.training.cascade.starts import off_face_start
from lineament.training.data import occluders
from lineament.training.data.head_turns import HeadWarper
from lineament.training.data.pictures import Picture
from lineament.training.recipe import Augmentation

_NOISE_SIDE = 768  # px; larger than any picture


class Augmenter:
    """An endless supply of changed pictures. All of its chance comes from the `rng` it is given."""

    def __init__(
        self,
        pictures: Sequence[Picture],
        face_space: FaceSpace,
        model: ShapeModel3D,
        shares: Augmentation,
    ) -> None:
        self.pictures = pictures
        self._face_space = face_space
        self._shares = shares
        self._warper = HeadWarper(pictures, model)
        self._noise = np.random.default_rng(0).standard_normal((_NOISE_SIDE,) * 2, np.float32)

    def draw(self, index: int, rng: np.random.Generator) -> Picture:
        """A changed copy of the picture at `index`."""
        picture = self._warper.warp(index, self._shares, rng)
        if rng.random() < 0.5:
            picture = picture.mirrored()
        width = float(self._face_space.width(picture.points))
        return self.degrade(self.occlude(picture, width, rng), rng)

    def draw_faceless(self, index: int, rng: np.random.Generator) -> Picture:
        """The same, with points that miss the face."""
        picture = self.draw(index, rng)
        return Picture.faceless(
            picture.image, off_face_start(self._face_space, picture.points, rng)
        )

    def degrade(self, picture: Picture, rng: np.random.Generator) -> Picture:
        """Only the changes that light and a camera make."""
        shares = self._shares
        width = float(self._face_space.width(picture.points))
        if rng.random() < shares.lighting:
            picture = replace(picture, image=_relit(picture.image, rng))
        if rng.random() < shares.motion_blur:
            picture = replace(picture, image=_motion_blurred(picture.image, width, rng))
        if rng.random() < shares.small_face:
            picture = picture.shrunk(rng.uniform(28, 80) / width)
        if rng.random() < shares.low_light:
            picture = replace(picture, image=self._darkened(picture.image, rng))
        if rng.random() < shares.compression:
            picture = replace(picture, image=_compressed(picture.image, rng))
        return picture

    def occlude(self, picture: Picture, width: float, rng: np.random.Generator) -> Picture:
        """Only the things that cover a face, which is `width` pixels wide."""
        shares = self._shares
        points = as_complex(picture.points)
        # A share of 0 draws no number, so recipes without it keep their results.
        if shares.mask and rng.random() < shares.mask:
            stencil = np.zeros_like(picture.image)
            occluders.draw_mask(stencil, points, width, rng)
            picture = _covered(picture, stencil, _shaded(stencil, rng.uniform(-20, 255), rng))
        if shares.sunglasses and rng.random() < shares.sunglasses:
            stencil = np.zeros_like(picture.image)
            occluders.draw_sunglasses(stencil, points, width, rng)
            picture = _covered(picture, stencil, _shaded(stencil, rng.uniform(0, 60), rng))
        if shares.spectacles and rng.random() < shares.spectacles:
            stencil = np.zeros_like(picture.image)
            occluders.draw_spectacles(stencil, points, width, rng)
            framed = _covered(picture, stencil, _shaded(stencil, rng.uniform(0, 110), rng))
            picture = replace(picture, image=framed.image)  # a thin rim hides no landmark
        if rng.random() < shares.occluder:
            stencil = np.zeros_like(picture.image)
            occluders.draw_object(stencil, points, width, rng)
            picture = _covered(picture, stencil, self._texture(picture, rng))
        if shares.cut_off and rng.random() < shares.cut_off:
            stencil = np.zeros_like(picture.image)
            occluders.draw_border(stencil, points, width, rng)
            picture = _covered(picture, stencil, np.full_like(stencil, rng.integers(256)))
        return picture

    def _texture(self, picture: Picture, rng: np.random.Generator) -> Image:
        """An enlarged piece of any picture, half of the time in the tone of this one's skin."""
        donor = self.pictures[int(rng.integers(len(self.pictures)))].image
        side = max(2, int(min(donor.shape) * rng.uniform(0.05, 0.45)))
        top, left = (rng.integers(length - side + 1) for length in donor.shape)
        piece = donor[top : top + side, left : left + side]
        if rng.random() < 0.5:
            shift = cv2.mean(picture.image)[0] + rng.normal(15, 25) - cv2.mean(piece)[0]
            piece = cv2.convertScaleAbs(piece, beta=shift)
        texture = cv2.resize(piece, picture.image.shape[::-1])
        return self._noisy(texture, 1, rng.uniform(0, 50), rng) if rng.random() < 0.15 else texture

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


def _covered(picture: Picture, stencil: Image, surface: Image) -> Picture:
    """The picture with `surface` laid over it where the stencil is white."""
    height, width = stencil.shape
    x, y = picture.points.round().astype(int).T
    uncovered = stencil[y.clip(0, height - 1), x.clip(0, width - 1)] == 0
    opacity = cv2.blur(stencil, (2, 2)).astype(np.float32) / 255
    image = cv2.blendLinear(surface, picture.image, opacity, 1 - opacity)
    return replace(picture, image=image, visible=picture.visible * uncovered)


def _shaded(like: Image, grey: float, rng: np.random.Generator) -> Image:
    """A surface of about one grey, with folds or reflections that run mostly across."""
    shades = rng.normal(grey, rng.uniform(0, 25), (rng.integers(4, 30), rng.integers(3, 10)))
    return cv2.resize(shades.clip(0, 255).astype(np.uint8), like.shape[::-1])


def _relit(image: Image, rng: np.random.Generator) -> Image:
    """Another tone curve, under light that is uneven and sometimes casts a hard shadow."""
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.35))
    light: Any = np.exp(rng.normal(0, 0.3, (rng.integers(2, 6),) * 2)).astype(np.float32)
    light = cv2.resize(light, image.shape[::-1])
    if rng.random() < 0.3:
        light = np.where(light < 1, light * rng.uniform(0.35, 0.8), light)
        light = cv2.blur(light, (int(rng.integers(2, 9)),) * 2)
    return cv2.multiply(cv2.LUT(image, curve.astype(np.float32)), light, dtype=cv2.CV_8U)


def _motion_blurred(image: Image, width: float, rng: np.random.Generator) -> Image:
    reach = max(1, round(width * rng.uniform(0.01, 0.045)))
    angle = rng.uniform(0, np.pi)
    x = round(reach * np.cos(angle))
    y = round(reach * np.sin(angle))
    stroke = np.zeros((2 * reach + 1,) * 2, np.float32)
    cv2.line(stroke, (reach - x, reach - y), (reach + x, reach + y), 1)
    return cv2.filter2D(image, -1, stroke / stroke.sum())


def _compressed(image: Image, rng: np.random.Generator) -> Image:
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(12, 60))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))

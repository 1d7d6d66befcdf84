"""Patches of eyes that people have sorted into open and shut, pasted over a picture's own."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from lineament.arrays import Floats, Image
from lineament.errors import InputError
from lineament.responses.parts import EYE_CORNERS
from lineament.shapes.similarity import as_complex
from lineament.sources import folders
from lineament.training.data.pictures import Picture, read_grey

_SIDE = 24  # px
_WIDTHS = (1.1, 1.5)  # of a patch, over the distance between the eye's corners
_SHUT_DROP = 0.06  # of that distance, by which a shut eye's lashes lie below its corners


def _opacity() -> Floats:
    """Whole in the middle, and fading to nothing at the edge."""
    distance = np.abs(np.linspace(-1, 1, _SIDE))
    radius = (distance[:, None] ** 3 + distance**3) ** (1 / 3)
    return ((1 - radius) / 0.35).clip(0, 1).astype(np.float32)


_OPACITY = _opacity()


class EyePatches:
    """The square patches in all the subfolders of `folder` that are named `open` and `closed`."""

    def __init__(self, folder: Path) -> None:
        self._open = _read_patches(folder, "open")
        self._shut = _read_patches(folder, "closed")

    def pasted(self, picture: Picture, eye: int, shut: bool, rng: np.random.Generator) -> Picture:
        """Open eyes are pasted too, so that the seam tells a network nothing."""
        patches = self._shut if shut else self._open
        patch = patches[rng.integers(len(patches))][:, :: rng.choice([-1, 1])].astype(np.float32)
        left, right = as_complex(picture.points[sorted(EYE_CORNERS[eye])])
        turn = (right - left) * rng.uniform(*_WIDTHS) / _SIDE
        centre = (left + right) / 2 + 1j * (right - left) * _SHUT_DROP * shut
        corner = centre - turn * (1 + 1j) * (_SIDE - 1) / 2
        move = np.array([[turn.real, -turn.imag, corner.real], [turn.imag, turn.real, corner.imag]])

        size = picture.image.shape[::-1]
        under = cv2.warpAffine(picture.image, move, (_SIDE, _SIDE), flags=cv2.WARP_INVERSE_MAP)
        rim = 1 - _OPACITY
        patch *= (under * rim).sum() / ((patch * rim).sum() + 1)
        opacity = cv2.warpAffine(_OPACITY, move, size)
        placed = cv2.convertScaleAbs(cv2.warpAffine(patch, move, size))
        return replace(picture, image=cv2.blendLinear(placed, picture.image, opacity, 1 - opacity))


def _read_patches(folder: Path, name: str) -> list[Image]:
    subfolders = sorted(path for path in folder.rglob(name) if path.is_dir())
    paths = [path for each in subfolders for path in folders.contents(each).stills]
    if not paths:
        raise InputError(f"{folder} has no subfolder named {name} with pictures of eyes in it.")
    return [cv2.resize(read_grey(path), (_SIDE, _SIDE)) for path in paths]

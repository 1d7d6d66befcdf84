"""Photographs with no face in them, which teach what a face is not."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from lineament.arrays import Image
from lineament.errors import InputError
from lineament.finding.scout import Scout
from lineament.finding.sweeper import Sweeper
from lineament.shapes.boxes import box_around, shape_in_box
from lineament.shapes.similarity import FaceSpace
from lineament.sources.file_kinds import IMAGE_SUFFIXES
from lineament.training.data.pictures import Picture, read_grey
from lineament.training.progress import Progress

_LONGEST_SIDE = 480  # px
_CACHED_IMAGES = 8000
_FAINTEST_LOG_ODDS = -3.0
_MOST_SEARCHED = 6000
_MOST_PER_IMAGE = 2
_LOOKALIKE_WIDTH = 110  # px


def _images_in(folder: Path) -> list[Path]:
    """The images in a folder and its subfolders."""
    files = [file for file in sorted(folder.rglob("*")) if not file.name.startswith(".")]
    images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    if not images:
        raise InputError(f"There are no images in the folder {folder}.")
    return images


class Backgrounds:
    """Grey images, read as they are needed. Each folder is drawn from equally often."""

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        self._by_folder = [_images_in(folder) for folder in folders]
        self.paths = [path for paths in self._by_folder for path in paths]
        self._read = functools.lru_cache(_CACHED_IMAGES)(_read_small)

    def __len__(self) -> int:
        return len(self.paths)

    def draw(self, rng: np.random.Generator) -> Image:
        paths = self._by_folder[rng.integers(len(self._by_folder))]
        return self._read(paths[rng.integers(len(paths))])

    def lookalikes(self, scout: Scout, face_space: FaceSpace, progress: Progress) -> list[Picture]:
        """The places that the scout most takes for faces, each with the shape a fit starts from."""
        sweeper = Sweeper(scout)
        pictures = []
        searched = self.paths[:: 1 + len(self.paths) // _MOST_SEARCHED]
        for path in progress(searched, "Searching backgrounds"):
            image = self._read(path)
            detections = [
                detection
                for step in sweeper.steps(image.shape[1], image.shape[0])
                for detection in sweeper.sweep(image, step, _FAINTEST_LOG_ODDS)
            ]
            for _ in range(_MOST_PER_IMAGE):
                if not detections:
                    break
                best = max(detections, key=lambda detection: detection.log_odds)
                detections = [other for other in detections if not other.spot.overlaps(best.spot)]
                box = box_around(best.spot.x, best.spot.y, best.spot.width, best.roll)
                picture = Picture.faceless(image, shape_in_box(face_space, box, best.roll))
                pictures.append(picture.cropped(face_space, _LOOKALIKE_WIDTH))
        return [picture for picture in pictures if min(picture.image.shape) >= 8]


def _read_small(path: Path) -> Image:
    image = read_grey(path)
    factor = min(1, _LONGEST_SIDE / max(image.shape))
    height, width = (math.ceil(factor * length) for length in image.shape)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)

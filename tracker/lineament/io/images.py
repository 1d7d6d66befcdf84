"""Still images."""

from pathlib import Path

import cv2
import numpy as np

from lineament.arrays import Image
from lineament.errors import SourceError

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm"})


def read_image(path: Path) -> Image:
    """An 8-bit BGR image, upright by its EXIF orientation."""
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}.") from error
    except cv2.error:
        image = None
    if image is None:
        raise SourceError(f"Cannot read {path}: it is damaged, or not an image.")
    return image

"""Still images, and folders of them."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
from pi_heif import register_heif_opener

from lineament.arrays import MOST_PIXELS, Image, too_large
from lineament.errors import SourceError
from lineament.sources.frames import Frame, Source

IMAGE_SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .jfif .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split()
)
_FORMATS = ["AVIF", "BMP", "GIF", "HEIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP"]

register_heif_opener()
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)  # ours is stricter


def read_image(path: Path) -> Image:
    """An 8-bit BGR image, upright by its EXIF orientation, with white behind any transparency."""
    try:
        with PIL.Image.open(path, formats=_FORMATS) as opened:
            if problem := too_large(*opened.size):
                raise SourceError(f"{path} is too large: {problem}.")
            picture = PIL.ImageOps.exif_transpose(opened)
    except PIL.Image.DecompressionBombError as error:
        limit = f"the limit is {MOST_PIXELS // 10**6} megapixels"
        raise SourceError(f"{path} is too large: {limit}.") from error
    except PIL.UnidentifiedImageError as error:
        raise SourceError(f"Cannot read {path}: it is damaged, or not an image.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise SourceError(f"Cannot read {path}: {reason}.") from error
    if picture.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white
        picture = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        white = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(white, picture.convert("RGBA"))
    return cv2.cvtColor(np.asarray(picture.convert("RGB")), cv2.COLOR_RGB2BGR)


def files_in(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """In natural order, so that 2 comes before 10. Hidden files are left out."""

    def natural(path: Path) -> list[int | str]:
        parts = re.split(r"([0-9]+)", path.name.casefold())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    try:
        files = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in suffixes]
    except OSError as error:
        raise SourceError(f"Cannot read {folder}: {error.strerror}.") from error
    return sorted((path for path in files if path.is_file() and path.name[0] != "."), key=natural)


class Stills(Source):
    """Photographs, a second apart: long enough for a tracker to search each one afresh."""

    fps = 1.0

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.paths = files_in(path, IMAGE_SUFFIXES) if path.is_dir() else [path]
        if not self.paths:
            raise SourceError(f"There are no images in {path}.")
        self.frame_count, self.duration = len(self.paths), float(len(self.paths))

    def frames(self, start: float = 0.0) -> Iterator[Frame]:
        for index in range(int(start), len(self.paths)):
            began = perf_counter()
            try:
                image = read_image(self.paths[index])
            except SourceError as error:
                if len(self.paths) == 1:
                    raise
                self.report(str(error))
            else:
                yield Frame(
                    image, float(index), index, 1.0, self.paths[index], perf_counter() - began
                )

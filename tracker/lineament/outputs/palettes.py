"""Pictures in the 256 colours of a GIF."""

import av
import cv2
import numpy as np
import PIL.Image

from lineament.arrays import Image

_COLOURS = 255  # the encoder takes one more, for "as in the last frame"
_SAMPLE_STRIDE = 2
_MOST_ERROR_GROWTH = 1.3
_NEGLIGIBLE_ERROR = 0.5  # grey levels


class Palettes:
    """A palette lasts until it no longer suits the picture, so what is still does not flicker."""

    def __init__(self) -> None:
        self._palette: PIL.Image.Image | None = None
        self._tolerated_error = 0.0

    def indexed(self, image: Image) -> av.VideoFrame:
        rgb = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        sample = PIL.Image.fromarray(rgb[::_SAMPLE_STRIDE, ::_SAMPLE_STRIDE])
        if self._palette is None or _error(sample, self._palette) > self._tolerated_error:
            self._palette = sample.quantize(_COLOURS, PIL.Image.Quantize.MAXCOVERAGE, kmeans=1000)
            error = _error(sample, self._palette)
            self._tolerated_error = _MOST_ERROR_GROWTH * error + _NEGLIGIBLE_ERROR
        indices = np.asarray(_in_palette(PIL.Image.fromarray(rgb), self._palette))
        colours = np.reshape(self._palette.getpalette() or [], (-1, 3))[:_COLOURS]
        argb = np.full((_COLOURS + 1, 4), 255, np.uint8)  # a clear entry would make holes
        argb[: len(colours), 1:] = colours
        return av.VideoFrame.from_ndarray((indices, argb), "pal8")  # type: ignore[arg-type]


def _in_palette(picture: PIL.Image.Image, palette: PIL.Image.Image) -> PIL.Image.Image:
    return picture.quantize(palette=palette, dither=PIL.Image.Dither.NONE)


def _error(picture: PIL.Image.Image, palette: PIL.Image.Image) -> float:
    """The root of the mean square, which a small patch of a new colour moves too."""
    shown = np.asarray(_in_palette(picture, palette).convert("RGB"))
    return float(cv2.norm(shown, np.asarray(picture), cv2.NORM_L2) / np.sqrt(shown.size))

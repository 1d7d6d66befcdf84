"""Decoded video frames, as a player would show them."""

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from lineament.arrays import Image, too_large
from lineament.errors import SourceError
from lineament.sources.tone_mapping import ToneMap, is_hdr

# Colour matrices, as ITU-T H.273 numbers them.
_UNSPECIFIED = 2
_RESERVED = 3
_UNSUPPORTED = {
    8: "YCgCo",
    10: "BT.2020 with constant luminance",
    11: "SMPTE 2085",
    12: "chromaticity-derived YCbCr",
    13: "chromaticity-derived YCbCr",
    14: "ICtCp",
    15: "IPT-C2",
    16: "YCgCo-Re",
    17: "YCgCo-Ro",
}


class Display:
    """Turns a stream's frames into BGR: upright, with square pixels, and HDR tone-mapped."""

    def __init__(self, stream: av.VideoStream, name: str) -> None:
        self._name = name
        self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self._reformatter = VideoReformatter()
        self._tone_map: ToneMap | None = None

    def image(self, frame: av.VideoFrame) -> Image:
        """A frame that cannot be converted is a `SourceError` that names its kind."""
        # Only ever stretch, so that no detail is lost.
        width = round(frame.width * max(1, self._pixel_aspect))
        height = round(frame.height / min(1, self._pixel_aspect))
        if problem := too_large(width, height):
            raise SourceError(f"A frame of {self._name} is too large: {problem}.")
        try:
            image = self._bgr(frame, width, height)
        except av.FFmpegError as error:
            kind = _UNSUPPORTED.get(frame.colorspace, frame.format.name)
            raise SourceError(
                f"Cannot read {self._name}: its colours ({kind}) cannot be converted to RGB."
            ) from error
        return np.ascontiguousarray(_upright(image, frame))

    def _bgr(self, frame: av.VideoFrame, width: int, height: int) -> Image:
        if frame.colorspace == _RESERVED:
            frame.colorspace = _UNSPECIFIED
        if not is_hdr(frame):
            return self._reformatter.reformat(frame, width, height, "bgr24", threads=1).to_ndarray()
        bgra = self._reformatter.reformat(frame, width, height, "bgra", threads=1).to_ndarray()
        if self._tone_map is None:
            self._tone_map = ToneMap(frame)
        return self._tone_map.apply(bgra)


def _upright(image: Image, frame: av.VideoFrame) -> Image:
    """Apply the frame's display matrix: a quarter turn or several, and a mirroring."""
    stated = frame.side_data.get("DISPLAYMATRIX")
    if stated is None:
        return image
    # Its rows say where the stored picture's x and y axes point on the screen.
    x_axis, y_axis = np.frombuffer(stated, np.int32).reshape(3, 3)[:2, :2]
    if abs(x_axis[1]) > abs(x_axis[0]):
        image = cv2.transpose(image)
        x_axis, y_axis = y_axis, x_axis
    if y_axis[1] < 0:
        image = cv2.flip(image, 0)
    if x_axis[0] < 0:
        image = cv2.flip(image, 1)
    return image

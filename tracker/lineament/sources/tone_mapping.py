"""HDR to BT.709, by FFmpeg's perceptual tone mapping.

FFmpeg takes seconds to set that up, and is slow on every frame. So it maps each 8-bit colour once,
and frames are looked up in the result.
"""

import functools
from dataclasses import dataclass, field
from fractions import Fraction

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from lineament.arrays import Image

# Transfer functions and primaries, as ITU-T H.273 numbers them.
_PQ = 16
_HLG = 18
_UNSTATED_PRIMARIES = 0, 2, 3
_BT2020 = 9

_COLOURS = 2**24
_PALETTE_SIDE = 2**12  # of a square picture that holds every colour


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (_PQ, _HLG)


class ToneMap:
    """For the frames of one HDR video, of which `example` is any."""

    def __init__(self, example: av.VideoFrame) -> None:
        stated = example.color_primaries not in _UNSTATED_PRIMARIES
        mastering = example.side_data.get("MASTERING_DISPLAY_METADATA")
        grading = _Grading(
            transfer=example.color_trc,
            primaries=example.color_primaries if stated else _BT2020,
            mastering=b"" if mastering is None else bytes(mastering),
            example=example,
        )
        self._table = _table(grading)

    def apply(self, bgra: Image) -> Image:
        """From `(height, width, 4)` HDR code values to BT.709 BGR."""
        colours = bgra.view(np.uint32) & (_COLOURS - 1)
        return cv2.cvtColor(self._table.take(colours).view(np.uint8), cv2.COLOR_BGRA2BGR)


@dataclass(frozen=True)
class _Grading:
    """All that a table depends on, so that the videos of one phone share theirs."""

    transfer: int
    primaries: int
    mastering: bytes
    example: av.VideoFrame = field(compare=False)


@functools.lru_cache(maxsize=2)  # 64 MB each
def _table(grading: _Grading) -> NDArray[np.uint32]:
    """What each colour becomes. A colour is its BGRA bytes as one number, with no alpha."""
    # Made from a real frame, which is the only way to give it the mastering display's brightness.
    palette = grading.example.reformat(_PALETTE_SIDE, _PALETTE_SIDE, "bgr0")
    palette.color_primaries = grading.primaries
    palette.planes[0].update(np.arange(_COLOURS, dtype=np.uint32).tobytes())

    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_buffer(
            width=palette.width, height=palette.height, format=palette.format, time_base=Fraction(1)
        ),
        graph.add("sidedata", "mode=delete:type=DYNAMIC_HDR_PLUS"),  # it holds for one scene only
        graph.add("scale", "out_transfer=bt709:out_primaries=bt709:intent=perceptual"),
        graph.add("format", "bgra"),
        graph.add("buffersink"),
    ).configure()
    graph.vpush(palette)
    return graph.vpull().to_ndarray().view(np.uint32).flatten()

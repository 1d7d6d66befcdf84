"""Encoding pictures and sound into a file that is playable at every moment."""

import shutil
from collections import deque
from fractions import Fraction
from typing import NamedTuple

import av
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

from lineament.arrays import Floats, Image
from lineament.errors import OutputError
from lineament.outputs.files import OutputFile
from lineament.outputs.palettes import Palettes
from lineament.outputs.yuv import yuv420
from lineament.sources.sound import RATE

_TICKS_PER_SECOND = 90000
_TICK = Fraction(1, _TICKS_PER_SECOND)
_KEYFRAME_SECONDS = 4
# An MP4 ends where the frame that is stored last does, so that must be the one that shows last.
_LAST_FRAMES_IN_ORDER = 2
_SPARE_BYTES = 16 << 20  # left on the disk, so that the file can still be finished
_DISK_CHECK_SECONDS = 0.25
_BT709 = 1


class _Codec(NamedTuple):
    name: str
    options: dict[str, str]
    file_options: dict[str, str]
    live_options: dict[str, str]
    """No look-ahead and no reordering: a frame that was handed over is on its way to the disk."""


class _Format(NamedTuple):
    container: str
    options: dict[str, str]
    video: _Codec
    audio: str


# Looking ahead halves a file, by sparing the bits that the ever-moving marks would take.
_X264_LOOK_AHEAD = "mbtree=1:rc-lookahead=10"
# Some of that is given back for an eighth of the encoder's time.
_X264_SHORT_CUTS = "b-adapt=0:scenecut=0:weightp=0:weightb=0:partitions=none:subme=0"
_H264 = _Codec(
    name="libx264",
    options={"preset": "superfast", "crf": "20"},
    file_options={"x264-params": f"{_X264_LOOK_AHEAD}:{_X264_SHORT_CUTS}"},
    live_options={"tune": "zerolatency"},
)
_VP9 = _Codec(
    name="libvpx-vp9",
    options={"deadline": "realtime", "cpu-used": "8", "crf": "30", "b": "0", "row-mt": "1"},
    file_options={},
    live_options={"lag-in-frames": "0"},
)
_GIF = _Codec(name="gif", options={"global_palette": "0"}, file_options={}, live_options={})
_CLUSTERS = {"cluster_time_limit": "500"}
# In fragments while it is written, and indexed as an ordinary MP4 when it is closed.
_FRAGMENTS = {"movflags": "hybrid_fragmented+delay_moov", "frag_duration": "500000"}
_FORMATS = {
    ".mp4": _Format("mp4", _FRAGMENTS, _H264, "aac"),
    ".mov": _Format("mov", _FRAGMENTS, _H264, "aac"),
    ".mkv": _Format("matroska", _CLUSTERS, _H264, "libopus"),
    ".webm": _Format("webm", _CLUSTERS, _VP9, "libopus"),
    ".gif": _Format("gif", {}, _GIF, ""),
}


class VideoWriter:
    """Pictures must all be of `size`, whose sides must be even. A GIF takes no sound.

    Unless it is `live`, the encoder holds some frames back, to make a smaller file sooner.
    """

    def __init__(
        self, file: OutputFile, size: tuple[int, int], fps: float, sound: bool, live: bool = False
    ) -> None:
        self.fps = fps
        self._file = file
        kind = _FORMATS[file.path.suffix.lower()]
        options = {**kind.options, "flush_packets": "1", "max_interleave_delta": "300000"}
        self._container = av.open(file, "w", kind.container, container_options=options)
        rate = Fraction(fps).limit_denominator(1001)
        codec_options = kind.video.options | (
            kind.video.live_options if live else kind.video.file_options
        )
        video = self._container.add_stream(kind.video.name, rate, options=codec_options)
        assert isinstance(video, av.VideoStream)
        self._video = video
        video.width, video.height = size
        codec = video.codec_context
        video.time_base = codec.time_base = _TICK
        self._palettes = Palettes() if kind.video is _GIF else None
        if self._palettes:
            video.pix_fmt = "pal8"
        else:
            video.pix_fmt = "yuv420p"
            codec.thread_type = "SLICE" if live else "FRAME"
            codec.gop_size = max(1, round(_KEYFRAME_SECONDS * fps))
            codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
            codec.color_range = ColorRange.MPEG
        self._audio = (
            self._container.add_stream(kind.audio, RATE, layout="stereo") if sound else None
        )
        self._durations: dict[int, int] = {}
        """Of the frames that are in the encoder, by their times, in ticks."""
        self._held: deque[av.VideoFrame] = deque()
        self._most_held = 0 if live or self._palettes else _LAST_FRAMES_IN_ORDER
        self._next_check = 0.0
        self.samples = 0
        """How much sound has been written."""

    def write_picture(self, image: Image, start: float, end: float) -> None:
        if start >= self._next_check:
            self._next_check = start + _DISK_CHECK_SECONDS
            if shutil.disk_usage(self._file.path.parent).free < _SPARE_BYTES:
                raise OutputError(f"The disk is full, so {self._file.path} ends at {start:.1f} s.")
        frame = self._converted(image)
        frame.pts = round(start * _TICKS_PER_SECOND)
        frame.time_base = _TICK
        self._durations[frame.pts] = round(end * _TICKS_PER_SECOND) - frame.pts
        self._held.append(frame)
        if len(self._held) > self._most_held:
            self._encode(self._held.popleft())

    def _converted(self, image: Image) -> av.VideoFrame:
        if self._palettes:
            return self._palettes.indexed(image)
        return av.VideoFrame.from_numpy_buffer(yuv420(image), "yuv420p")

    def _encode(self, frame: av.VideoFrame | None) -> None:
        """None empties the encoder."""
        for packet in self._video.encode(frame):
            assert packet.pts is not None
            packet.duration = self._durations.pop(packet.pts)
            self._container.mux(packet)

    def write_sound(self, samples: Floats) -> None:
        assert isinstance(self._audio, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
        frame.sample_rate = RATE
        frame.pts = self.samples
        frame.time_base = Fraction(1, RATE)
        self.samples += frame.samples
        self._container.mux(self._audio.encode(frame))

    def close(self) -> None:
        try:
            for frame in self._held:
                frame.pict_type = PictureType.P
                self._encode(frame)
            self._encode(None)
            if isinstance(self._audio, av.AudioStream):
                self._container.mux(self._audio.encode(None))
        finally:
            self._container.close()

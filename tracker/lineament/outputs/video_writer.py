"""Encoding pictures and sound into a file that is playable at every moment."""

import shutil
from fractions import Fraction
from typing import NamedTuple

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from lineament.arrays import Floats, Image
from lineament.errors import OutputError
from lineament.outputs.files import OutputFile
from lineament.sources.sound import RATE

_TICKS_PER_SECOND = 90000
_KEYFRAME_SECONDS = 2
_SPARE_BYTES = 16 << 20  # left on the disk, so that the file can still be finished
_DISK_CHECK_SECONDS = 0.25
_BT709 = 1


class _Format(NamedTuple):
    container: str
    options: dict[str, str]
    video: str
    video_options: dict[str, str]
    audio: str


# No look-ahead and no reordering: a frame that was handed over is on its way to the disk.
_H264 = {"preset": "superfast", "tune": "zerolatency", "crf": "20"}
_VP9 = {
    "deadline": "realtime",
    "cpu-used": "8",
    "lag-in-frames": "0",
    "crf": "30",
    "b": "0",
    "row-mt": "1",
}
_CLUSTERS = {"cluster_time_limit": "500"}
# In fragments while it is written, and indexed as an ordinary MP4 when it is closed.
_FRAGMENTS = {"movflags": "hybrid_fragmented+delay_moov", "frag_duration": "500000"}
_FORMATS = {
    ".mp4": _Format("mp4", _FRAGMENTS, "libx264", _H264, "aac"),
    ".mkv": _Format("matroska", _CLUSTERS, "libx264", _H264, "libopus"),
    ".webm": _Format("webm", _CLUSTERS, "libvpx-vp9", _VP9, "libopus"),
}


class VideoWriter:
    """Pictures must all be of `size`, whose sides must be even."""

    def __init__(self, file: OutputFile, size: tuple[int, int], fps: float, sound: bool) -> None:
        self.fps = fps
        self._file = file
        kind = _FORMATS[file.path.suffix.lower()]
        options = {**kind.options, "flush_packets": "1", "max_interleave_delta": "300000"}
        self._container = av.open(file, "w", kind.container, container_options=options)
        rate = Fraction(fps).limit_denominator(1001)
        video = self._container.add_stream(kind.video, rate, options=kind.video_options)
        assert isinstance(video, av.VideoStream)
        self._video = video
        video.width, video.height = size
        video.pix_fmt = "yuv420p"
        codec = video.codec_context
        video.time_base = codec.time_base = Fraction(1, _TICKS_PER_SECOND)
        codec.gop_size = max(1, round(_KEYFRAME_SECONDS * fps))
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG
        self._audio = (
            self._container.add_stream(kind.audio, RATE, layout="stereo") if sound else None
        )
        self._reformatter = VideoReformatter()
        self._next_check = 0.0
        self.samples = 0
        """How much sound has been written."""

    def write_picture(self, image: Image, start: float, end: float) -> None:
        if start >= self._next_check:
            self._next_check = start + _DISK_CHECK_SECONDS
            if shutil.disk_usage(self._file.path.parent).free < _SPARE_BYTES:
                raise OutputError(f"The disk is full, so {self._file.path} ends at {start:.1f} s.")
        frame = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(image, "bgr24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        frame.pts = round(start * _TICKS_PER_SECOND)
        frame.time_base = Fraction(1, _TICKS_PER_SECOND)
        for packet in self._video.encode(frame):
            packet.duration = round(end * _TICKS_PER_SECOND) - frame.pts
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
            for stream in (self._video, self._audio):
                if isinstance(stream, av.VideoStream | av.AudioStream):
                    self._container.mux(stream.encode(None))
        finally:
            self._container.close()

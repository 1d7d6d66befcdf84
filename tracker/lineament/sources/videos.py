"""Video files, with their own timestamps and whatever they state about their display."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from lineament.arrays import MOST_PIXELS, Image, too_large
from lineament.errors import SourceError
from lineament.sources.file_kinds import VIDEO_SUFFIXES as VIDEO_SUFFIXES
from lineament.sources.frames import Frame, Source

_MISSING_END = 0.5  # seconds by which a whole file may fall short of its stated length


def open_container(path: Path) -> InputContainer:
    try:
        # Absolute, so that a colon in a name is not taken for a protocol.
        return av.open(str(path.absolute()), metadata_errors="ignore")
    except av.FFmpegError as error:
        reason = (
            "it is damaged, or not a video"
            if isinstance(error, ValueError | EOFError)
            else error.strerror
        )
        raise SourceError(f"Cannot read {path}: {reason}.") from error


def video_stream(container: InputContainer, name: str) -> av.VideoStream:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        raise SourceError(f"{name} has no video that can be decoded.")
    if problem := too_large(stream.width, stream.height):
        raise SourceError(f"{name} is too large: {problem}.")
    stream.codec_context.options = {"max_pixels": str(2 * MOST_PIXELS)}
    return stream


def first_time(stream: av.VideoStream) -> float:
    """The stream's time that we call 0."""
    return float((stream.start_time or 0) * (stream.time_base or 0))


class Uprighter:
    """Turns decoded frames into BGR as a player would show them."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._aspect, self._reformatter = float(stream.sample_aspect_ratio or 1), VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> Image:
        width, height = frame.width, frame.height
        # Only ever stretch, so that no detail is lost.
        width, height = round(width * max(1, self._aspect)), round(height / min(1, self._aspect))
        if problem := too_large(width, height):
            raise SourceError(f"A frame is too large: {problem}.")
        image: Image = self._reformatter.reformat(
            frame, width, height, "bgr24", threads=1
        ).to_ndarray()
        if (display := frame.side_data.get("DISPLAYMATRIX")) is not None:
            matrix = np.frombuffer(display, np.int32).reshape(3, 3)
            (across_x, across_y), (down_x, down_y) = matrix[:2, :2]
            if abs(across_y) > abs(across_x):
                image, across_x, down_y = cv2.transpose(image), down_x, across_y
            image = image[:: -1 if down_y < 0 else 1]
            image = cv2.flip(image, 1) if across_x < 0 else image
        return np.ascontiguousarray(image)


class VideoFile(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.paths = [path]
        with open_container(path) as container:
            stream = video_stream(container, self.name)
            self.fps = float(stream.guessed_rate or stream.average_rate or 30)
            self.frame_count = stream.frames or None
            self.sound_file = path if container.streams.audio else None
            self._promised = float((stream.duration or 0) * (stream.time_base or 0))
            whole = (container.duration or 0) / av.time_base
            self.duration = self._promised or whole or None
            if container.format.name == "avi":  # its header counts frames; the rest is a guess
                self._promised = stream.frames * float(stream.time_base or 0)
            elif tag := stream.metadata.get("DURATION"):  # Matroska's, as hours:minutes:seconds
                parts = [
                    float(part) for part in tag.split(":") if part.replace(".", "").isdecimal()
                ]
                self._promised = float(np.polyval(parts, 60)) - first_time(stream)
            elif not self.sound_file:
                self._promised = self._promised or whole - first_time(stream)

    def frames(self, start: float = 0.0) -> Iterator[Frame]:
        with open_container(self.paths[0]) as container:
            stream = video_stream(container, self.name)
            # On two cores, more threads for a modest video only get in the tracker's way.
            modest = (os.cpu_count() or 1) <= 2 and stream.width * stream.height <= 1280 * 720
            stream.thread_type = "SLICE" if modest else "AUTO"
            upright = Uprighter(stream)
            origin, unit = first_time(stream), float(stream.time_base or 1)
            if start > 0:
                with contextlib.suppress(av.FFmpegError):  # with no index, read from the beginning
                    container.seek(int((origin + start) / unit), stream=stream)
            index, time, end, began = round(start * self.fps), -1.0, 0.0, perf_counter()
            for decoded in self._decode(container, stream):
                stated = None if decoded.pts is None else decoded.pts * unit - origin
                time = stated if stated is not None and stated > time else end
                duration = (decoded.duration or 0) * unit or 1 / self.fps
                end = time + duration
                if end > start + 1e-4:
                    image = upright(decoded)
                    yield Frame(image, time, index, duration, None, perf_counter() - began)
                    index, began = index + 1, perf_counter()
        if start == 0 and end == 0:
            raise SourceError(f"No frame of {self.name} can be decoded.")
        if 0 < end < self._promised - _MISSING_END:
            self.report(
                f"{self.name} is cut short: it ends at {end:.1f} s of {self._promised:.1f} s."
            )

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        damaged = f"{self.name} is damaged: some of its frames could not be decoded whole."
        try:
            for packet in container.demux(stream):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    self.report(damaged)
                    continue
                if packet.is_corrupt or any(frame.is_corrupt for frame in frames):
                    self.report(damaged)
                yield from frames
        except av.FFmpegError as error:
            self.report(f"{self.name} could not be read to its end: {error.strerror}.")

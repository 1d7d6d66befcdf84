"""Opening video files with FFmpeg, and finding the joins in those that were put end to end."""

import contextlib
import functools
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer

from lineament.arrays import MOST_PIXELS, too_large
from lineament.errors import SourceError
from lineament.sources.frames import USUAL_FPS

LONGEST_STEP = 10.0
"""Seconds. A broadcast stream's clock that leaps further has been restarted, and did not pause."""

_JOINABLE_FORMATS = "mpegts", "mpeg"  # .ts and .m2ts; .mpg and .vob


@dataclass(frozen=True)
class Part:
    """A stretch of a file with one unbroken clock. Most files are one part."""

    path: Path
    start: float = 0.0
    """Seconds from the file's first frame to this part's."""
    duration: float | None = None
    """Known only in a file of several parts, like `byte_range`."""
    byte_range: range | None = None

    def open(self) -> InputContainer:
        """The part, as if it were a file of its own."""
        url = str(self.path.absolute())  # so that a colon in a name is not taken for a protocol
        if self.byte_range:
            url = f"subfile,,start,{self.byte_range.start},end,{self.byte_range.stop},,:{url}"
        try:
            return av.open(url, metadata_errors="ignore")
        except av.FFmpegError as error:
            unreadable = isinstance(error, ValueError | EOFError)
            reason = "it is damaged, or not a video" if unreadable else error.strerror
            raise SourceError(f"Cannot read {self.path}: {reason}.") from error


def video_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The video that a player would show."""
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        raise SourceError(f"{name} has no video that can be decoded.")
    if problem := too_large(stream.width, stream.height):
        raise SourceError(f"{name} is too large: {problem}.")
    stream.codec_context.options = {"max_pixels": str(2 * MOST_PIXELS)}
    return stream


def first_time(stream: av.VideoStream) -> float:
    """The stream's own time, in seconds, at its first frame."""
    return float((stream.start_time or 0) * (stream.time_base or 0))


def parts_of(path: Path) -> tuple[Part, ...]:
    """A file's parts, in order. To find them, an MPEG stream is read through once, undecoded."""
    with Part(path).open() as container:
        if container.format.name not in _JOINABLE_FORMATS:
            return (Part(path),)
    status = path.stat()
    return _scan(path, status.st_size, status.st_mtime_ns)


def parts_from(parts: tuple[Part, ...], time: float) -> tuple[Part, ...]:
    """The part that plays at `time`, and those after it."""
    return parts[sum(part.start <= time for part in parts[1:]) :]


@dataclass
class _Run:
    """Video packets whose times follow one another. Times are the file's own, in seconds."""

    first_byte: int
    start: float
    end: float
    last_decoded: float
    has_keyframe: bool = False

    def goes_on_at(self, decoded: float) -> bool:
        return 0 <= decoded - self.last_decoded <= LONGEST_STEP


@functools.lru_cache(maxsize=4)
def _scan(path: Path, size: int, _modified: int) -> tuple[Part, ...]:
    """Cached, as the picture and the sound both ask."""
    with Part(path).open() as container:
        runs = _runs(container, video_stream(container, str(path)))
    if len(runs) < 2:
        return (Part(path),)
    edges = [0, *(run.first_byte for run in runs[1:]), size]
    parts = []
    start = 0.0
    for run, first_byte, end_byte in zip(runs, edges, edges[1:], strict=False):
        duration = run.end - run.start
        parts.append(
            Part(path, start=start, duration=duration, byte_range=range(first_byte, end_byte))
        )
        start += duration
    return tuple(parts)


def _runs(container: InputContainer, stream: av.VideoStream) -> list[_Run]:
    """A leap of the clock starts a run only if a keyframe follows. Otherwise it is damage."""
    unit = float(stream.time_base or 1)
    runs: list[_Run] = []
    with contextlib.suppress(av.FFmpegError):  # reading the frames will report it
        for packet in container.demux(stream):
            if packet.pts is None or packet.dts is None:
                continue
            shown = packet.pts * unit
            decoded = packet.dts * unit
            if runs and not runs[-1].has_keyframe and not runs[-1].goes_on_at(decoded):
                runs.pop()
            if not runs or not runs[-1].goes_on_at(decoded):
                if packet.pos is None:
                    continue
                runs.append(_Run(packet.pos, start=shown, end=shown, last_decoded=decoded))
            run = runs[-1]
            duration = decoded - run.last_decoded or 1 / USUAL_FPS  # the file states none
            run.last_decoded = decoded
            run.has_keyframe |= packet.is_keyframe
            if shown - decoded < LONGEST_STEP:
                run.end = max(run.end, shown + duration)
    return [run for run in runs if run.has_keyframe]

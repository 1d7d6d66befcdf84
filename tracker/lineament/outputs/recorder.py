"""Recording results as video, on a thread of its own."""

import contextlib
import queue
import threading
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import av

from lineament.arrays import Image
from lineament.drawing.look import Look
from lineament.drawing.renderer import output_size, render_with_panels
from lineament.errors import OutputError
from lineament.outputs.files import OutputFile
from lineament.outputs.video_writer import VideoWriter, check_video_name
from lineament.result import Result
from lineament.sources.sound import RATE, Sound

_LIVE_BACKLOG, _FILE_BACKLOG = 45, 4
_SHORTEST_FRAME = 0.0015  # seconds; Matroska counts in milliseconds


class _Shown(NamedTuple):
    image: Image
    start: float
    end: float
    sound_time: float


class Recorder:
    """Give it results in order, then close it.

    Each frame shows from its timestamp until the next. With `constant_rate`, frames are repeated
    or left out to fill a grid of `fps`. A `live` recorder drops frames rather than make its caller
    wait. `look` may be changed while it runs.
    """

    def __init__(
        self,
        path: Path,
        look: Look,
        fps: float,
        *,
        sound: Sound | None = None,
        constant_rate: bool = False,
        live: bool = False,
        overwrite: bool = False,
    ) -> None:
        check_video_name(path)
        self.look, self.dropped = look, 0
        self.timings: dict[str, float] = {}
        """Seconds that the latest frame took to `draw` and to `encode`."""
        self._file = OutputFile(path, overwrite)
        self._fps, self._sound, self._constant_rate, self._live = fps, sound, constant_rate, live
        self._panels = look.panels
        self._failure: OutputError | None = None
        self._queue: queue.Queue[tuple[Result, Look, float] | None] = queue.Queue(
            _LIVE_BACKLOG if live else _FILE_BACKLOG
        )
        self._writer: VideoWriter | None = None
        self._size, self._origin, self._written = (0, 0), 0.0, 0.0
        self._thread = threading.Thread(target=self._run, name="lineament-recorder")
        self._thread.start()

    def write(self, result: Result, at: float | None = None) -> None:
        """`at` is when the frame shows in the recording, if not at its own time."""
        if self._failure:
            raise self._failure
        try:
            self._queue.put(
                (result, self.look, result.frame.time if at is None else at), not self._live
            )
        except queue.Full:
            self.dropped += 1

    def close(self) -> None:
        """Finish the file. Raises what went wrong, if anything did."""
        if self._thread.is_alive():
            self._queue.put(None)
            self._thread.join()
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        entries = iter(self._queue.get, None)
        try:
            try:
                shown = None
                for entry in entries:
                    following = self._draw(*entry)
                    if shown:
                        self._encode(shown._replace(end=following.start))
                    shown = following
                entries = iter(())
                if shown:
                    self._encode(shown)
            finally:
                if self._writer:
                    self._writer.close()
        except Exception as error:
            reason = error.strerror if isinstance(error, av.FFmpegError | OSError) else error
            known = error if isinstance(error, OutputError) else self._file.failure
            self._failure = known or OutputError(f"Cannot record to {self._file.path}: {reason}.")
            for _ in entries:  # so that nobody waits on a full queue
                pass
        finally:
            self._file.close()
            with contextlib.suppress(OSError):
                if self._file.path.stat().st_size == 0:
                    self._file.path.unlink()

    def _draw(self, result: Result, look: Look, at: float) -> _Shown:
        began, frame = perf_counter(), result.frame
        if self._writer is None:
            self._size, self._origin = output_size(frame.image), at
        timings = result.timings | self.timings
        image = render_with_panels(
            frame.image, result.faces, timings, look, self._size, self._panels
        )
        if self._writer is None:
            size = image.shape[1], image.shape[0]
            self._writer = VideoWriter(self._file, size, self._fps, self._sound is not None)
        self.timings = self.timings | {"draw": perf_counter() - began}
        start = at - self._origin
        return _Shown(
            image, start, start + frame.duration, self._sound.time_of(frame) if self._sound else 0
        )

    def _encode(self, shown: _Shown) -> None:
        assert self._writer is not None
        began = perf_counter()
        spans = [(self._written, max(shown.end, self._written + _SHORTEST_FRAME))]
        if self._constant_rate:
            slots = range(round(self._written * self._fps), round(shown.end * self._fps))
            spans = [(slot / self._fps, (slot + 1) / self._fps) for slot in slots]
        for start, end in spans:
            self._writer.write_picture(shown.image, start, end)
            self._written = end
            while (
                self._sound and (count := min(RATE, round(end * RATE) - self._writer.samples)) > 0
            ):
                time = shown.sound_time + self._writer.samples / RATE - shown.start
                self._writer.write_sound(self._sound.read(time, count))
        self.timings = self.timings | {"encode": perf_counter() - began}

"""Results as annotated video, drawn and encoded on a thread of its own."""

import queue
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

import av

from lineament.arrays import Image
from lineament.drawing.canvas import size_of
from lineament.drawing.renderer import output_size, render
from lineament.errors import OutputError
from lineament.outputs.base import Entry, Sink, Target
from lineament.outputs.files import OutputFile
from lineament.outputs.video_writer import VideoWriter
from lineament.sources.sound import RATE, FileSound, Microphone, Sound

# How many frames may wait. A camera's are lost beyond that, while a file only slows down.
_LIVE_BACKLOG = 45
_FILE_BACKLOG = 4
_SHORTEST_FRAME_SECONDS = 0.0015  # Matroska counts in milliseconds


class _Picture(NamedTuple):
    image: Image
    start: float
    end: float
    sound_time: float
    """When it shows, on the sound's own clock."""


class Recorder(Sink):
    """Each frame shows from its entry's time until the next one's.

    At a constant rate, frames are repeated or left out to fill a grid of the source's rate.
    """

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._opened = ExitStack()
        self._sound = self._open_sound()
        self._file = OutputFile(target.path)
        self._writer: VideoWriter | None = None
        self._size = (0, 0)
        self._origin = 0.0
        self._written_seconds = 0.0
        self._timings: dict[str, float] = {}
        self._failure: OutputError | None = None
        backlog = _LIVE_BACKLOG if target.source.live else _FILE_BACKLOG
        self._queue: queue.Queue[Entry | None] = queue.Queue(backlog)
        self._thread = threading.Thread(target=self._run, name="lineament-recorder")
        self._thread.start()

    def _open_sound(self) -> Sound | None:
        microphone = self.target.options.microphone
        if isinstance(microphone, Sound):
            return microphone
        if microphone:
            return self._opened.enter_context(closing(Microphone(microphone)))
        if path := self.target.source.sound_file:
            return self._opened.enter_context(closing(FileSound(path)))
        return None

    @property
    def is_behind(self) -> bool:
        return self._queue.full()

    @property
    def timings(self) -> dict[str, float]:
        return self._timings

    def write(self, entry: Entry) -> None:
        if self._failure:
            raise self._failure
        self._queue.put(entry)

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()
        self._file.close()
        self._opened.close()
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        entries = iter(self._queue.get, None)
        try:
            try:
                self._record(entries)
            finally:
                if self._writer:
                    self._writer.close()
        except Exception as error:
            self._failure = self._explained(error)
            for _ in entries:  # so that nobody waits on a full queue
                pass

    def _record(self, entries: Iterator[Entry]) -> None:
        """A picture is held until the next one says when it ends."""
        held = None
        for entry in entries:
            picture = self._draw(entry)
            if held:
                self._encode(held._replace(end=picture.start))
            held = picture
        if held:
            self._encode(held)

    def _explained(self, error: Exception) -> OutputError:
        if isinstance(error, OutputError):
            return error
        reason = error.strerror if isinstance(error, av.FFmpegError | OSError) else error
        return self._file.failure or OutputError(f"Cannot record to {self._file.path}: {reason}.")

    def _draw(self, entry: Entry) -> _Picture:
        began = perf_counter()
        frame = entry.result.frame
        if self._writer is None:
            self._size = output_size(frame.image)
            self._origin = entry.time
        result = replace(entry.result, timings=entry.result.timings | self._timings)
        image = render(result, entry.look, self._size)
        if self._writer is None:
            fps = self.target.source.fps
            self._writer = VideoWriter(self._file, size_of(image), fps, self._sound is not None)
        self._timings = self._timings | {"draw": perf_counter() - began}
        start = entry.time - self._origin
        sound_time = self._sound.time_of(frame) if self._sound else 0
        return _Picture(image=image, start=start, end=start + frame.duration, sound_time=sound_time)

    def _encode(self, picture: _Picture) -> None:
        assert self._writer is not None
        began = perf_counter()
        for start, end in self._spans_until(picture.end):
            self._writer.write_picture(picture.image, start, end)
            self._written_seconds = end
            if self._sound:
                self._copy_sound(self._sound, self._writer, picture.sound_time - picture.start)
        self._timings = self._timings | {"encode": perf_counter() - began}

    def _spans_until(self, end: float) -> list[tuple[float, float]]:
        """The start and end of each video frame that the next picture fills."""
        start = self._written_seconds
        if not self.target.options.constant_rate:
            return [(start, max(end, start + _SHORTEST_FRAME_SECONDS))]
        assert self._writer is not None
        fps = self._writer.fps
        slots = range(round(start * fps), round(end * fps))
        return [(slot / fps, (slot + 1) / fps) for slot in slots]

    def _copy_sound(self, sound: Sound, writer: VideoWriter, offset: float) -> None:
        """Up to the end of the pictures. `offset` takes the video's time to the sound's."""
        while (missing := round(self._written_seconds * RATE) - writer.samples) > 0:
            time = offset + writer.samples / RATE
            writer.write_sound(sound.read(time, min(missing, RATE)))

"""Sources that do not wait: only the newest frame is kept, and a lost connection is made again."""

import atexit
import logging
import threading
from abc import abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing
from time import perf_counter

from lineament.arrays import Image
from lineament.errors import SourceError
from lineament.sources.frames import Frame, Source

_log = logging.getLogger(__name__)

_RETRY_SECONDS = 0.5
# How long we wait for the reading thread. It is a daemon, as a driver may hang for ever.
_JOIN_SECONDS = 1.0
_JOIN_SECONDS_AT_EXIT = 10.0
# A wait for a frame is a stall if it is this long, and this many times the wait before it.
_STALL_SECONDS = 3.0
_STALL_RATIO = 5
_MOST_GAPS_LISTED = 20

Images = Generator[tuple[Image, float], None, None]
"""Images, each with the seconds that decoding it took."""


class LiveSource(Source):
    """A thread reads it. Each gap in its frames is one of its `problems`."""

    live = True
    patience = 10.0
    """Seconds without a frame, after which the source counts as gone."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.trouble = ""
        """Why no frames are coming, while that is so."""
        self._closed = threading.Event()
        self._changed = threading.Condition()
        self._newest: Frame | None = None
        self._failure: Exception | None = None
        self._ended = False
        # Only the reading thread changes these.
        self._count = 0
        self._origin = 0.0
        self._last_time = 0.0
        self._last_step = 0.0
        self._gaps = 0
        self._open_gap = ""

    @property
    def stalled(self) -> bool:
        """Whether the next frame is long overdue, by the pace of those before it."""
        return self._count > 0 and self._is_stall(perf_counter() - self._origin - self._last_time)

    @abstractmethod
    def _connect(self) -> Images:
        """Open the device and read it. A `SourceError` means "try again"; returning, "the end"."""

    def frames(self, start: float = 0.0) -> Iterator[Frame]:
        reader = threading.Thread(target=self._read, name="lineament-capture", daemon=True)
        atexit.register(self._stop_at_exit, reader)
        reader.start()
        try:
            while frame := self._take():
                yield frame
        finally:
            self.close()
            reader.join(_JOIN_SECONDS)

    def close(self) -> None:
        self._closed.set()
        with self._changed:
            self._changed.notify_all()

    def _stop_at_exit(self, reader: threading.Thread) -> None:
        """A thread that is still inside FFmpeg or OpenCV as Python shuts down would crash it."""
        self.close()
        reader.join(_JOIN_SECONDS_AT_EXIT)

    def _take(self) -> Frame | None:
        """The next frame; None once the source has ended or is closed."""
        with self._changed:
            in_time = self._changed.wait_for(
                lambda: self._newest or self._ended or self._closed.is_set(), self.patience
            )
            if not in_time:
                reason = self.trouble or f"It sent no frame for {self.patience:g} s."
                raise SourceError(f"{self.name} is gone. {reason}")
            if self._closed.is_set():
                return None
            if self._failure and not self._newest:
                raise self._failure
            frame = self._newest
            self._newest = None
            return frame

    def _read(self) -> None:
        try:
            while not self._closed.is_set() and self._read_one_connection():
                self._closed.wait(_RETRY_SECONDS)
        except Exception as error:
            self._failure = error
        with self._changed:
            self._ended = True
            self._changed.notify_all()
        atexit.unregister(self._stop_at_exit)

    def _read_one_connection(self) -> bool:
        """True if the connection was lost, and is worth making again."""
        try:
            with closing(self._connect()) as images:
                for image, read_seconds in images:
                    self._publish(image, read_seconds)
                    if self._closed.is_set():
                        break
        except SourceError as error:
            if self._count == 0:  # it never worked
                raise
            if not self.trouble and not self._closed.is_set():
                _log.warning("%s Trying again.", error)
                self._open_gap = self._report_gap(f"after {self._last_time:.1f} s")
            self.trouble = str(error)
            return True
        if self._count == 0:
            raise SourceError(f"No frame of {self.name} can be decoded.")
        return False

    def _publish(self, image: Image, read_seconds: float) -> None:
        now = perf_counter()
        if self._count == 0:
            self._origin = now
        else:
            self._note_arrival(now - self._origin)
        frame = Frame(
            image=image,
            time=now - self._origin,
            index=self._count,
            duration=1 / self.fps,
            read_seconds=read_seconds,
            captured=now,
        )
        self._count += 1
        with self._changed:
            self._newest = frame
            self._changed.notify_all()

    def _note_arrival(self, time: float) -> None:
        """If this frame ends a gap, put its span in `problems`."""
        step = time - self._last_time
        pace_is_known = self._count > 1
        if self.trouble or (pace_is_known and self._is_stall(step)):
            span = f"from {self._last_time:.1f} s to {time:.1f} s"
            if self._open_gap:
                self.problems[self.problems.index(self._open_gap)] = self._gap_text(span)
            else:
                self._report_gap(span)
            self._open_gap = ""
            self.trouble = ""
        self._last_time = time
        self._last_step = step

    def _is_stall(self, step: float) -> bool:
        return step > _STALL_SECONDS and step > _STALL_RATIO * self._last_step

    def _report_gap(self, span: str) -> str:
        """The gap's entry in `problems`, or "" if there have been too many to list."""
        self._gaps += 1
        if self._gaps > _MOST_GAPS_LISTED:
            self.report(f"{self.name} had more gaps than these.")
            return ""
        self.report(self._gap_text(span))
        return self._gap_text(span)

    def _gap_text(self, span: str) -> str:
        return f"{self.name} sent no frames {span}."

"""Sources that do not wait: only the newest frame is kept, and a lost connection is made again."""

import logging
import threading
from abc import abstractmethod
from collections.abc import Generator, Iterator
from time import perf_counter

from lineament.arrays import Image
from lineament.errors import SourceError
from lineament.sources.frames import Frame, Source

_log = logging.getLogger(__name__)
_RETRY_SECONDS = 0.5

Images = Generator[tuple[Image, float], None, None]
"""Images, each with the seconds that decoding it took."""


class LiveSource(Source):
    live = True
    patience = 10.0
    """Seconds without a frame, after which the source counts as gone."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.trouble = ""
        """Why no frames are coming, while that is so."""
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._newest: Frame | None = None
        self._failure: Exception | None = None

    @abstractmethod
    def _connect(self) -> Images:
        """Open the device and read it until it fails, with a `SourceError` that says why."""

    def frames(self, start: float = 0.0) -> Iterator[Frame]:
        reader = threading.Thread(target=self._read, name="lineament-capture", daemon=True)
        reader.start()
        try:
            while frame := self._take():
                yield frame
        finally:
            self.close()
            reader.join(1)  # a driver may hang, and the thread is a daemon for that

    def close(self) -> None:
        self._closed.set()
        with self._changed:
            self._changed.notify_all()

    def _take(self) -> Frame | None:
        with self._changed:
            if not self._changed.wait_for(
                lambda: self._newest or self._failure or self._closed.is_set(), self.patience
            ):
                reason = self.trouble or f"It sent no frame for {self.patience:g} s."
                raise SourceError(f"{self.name} is gone. {reason}")
            if self._failure:
                raise self._failure
            frame, self._newest = self._newest, None
        return None if self._closed.is_set() else frame

    def _read(self) -> None:
        index, origin = 0, 0.0
        while not self._closed.is_set():
            images = self._connect()
            try:
                for image, seconds in images:
                    now, self.trouble = perf_counter(), ""
                    origin = origin or now
                    with self._changed:
                        self._newest = Frame(
                            image, now - origin, index, 1 / self.fps, None, seconds, now
                        )
                        self._changed.notify_all()
                    index += 1
                    if self._closed.is_set():
                        return
            except Exception as error:
                if index == 0 or not isinstance(error, SourceError):  # it never worked
                    with self._changed:
                        self._failure = error
                        self._changed.notify_all()
                    return
                if not self.trouble:
                    _log.warning("%s Trying again.", error)
                self.trouble = str(error)
            finally:
                images.close()
            self._closed.wait(_RETRY_SECONDS)

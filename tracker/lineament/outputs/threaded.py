"""Outputs that take long over a frame, and so work on a thread of their own."""

import queue
import threading
from abc import abstractmethod
from collections.abc import Iterator

from lineament.errors import OutputError, message_of
from lineament.outputs.base import Entry, Sink, Target

# How many frames may wait. A camera's are lost beyond that, while a file only slows down.
_LIVE_BACKLOG = 45
_FILE_BACKLOG = 4


class ThreadedSink(Sink):
    """A subclass calls this constructor last, as it starts the thread."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._failure: OutputError | None = None
        backlog = _LIVE_BACKLOG if target.source.live else _FILE_BACKLOG
        self._queue: queue.Queue[Entry | None] = queue.Queue(backlog)
        self._thread = threading.Thread(target=self._run, name="lineament-recorder")
        self._thread.start()

    @abstractmethod
    def _record(self, entries: Iterator[Entry]) -> None:
        """All the work, from the first entry to the finished output."""

    def _explained(self, error: Exception) -> OutputError:
        return OutputError(message_of(error))

    @property
    def is_behind(self) -> bool:
        return self._queue.full()

    def write(self, entry: Entry) -> None:
        if self._failure:
            raise self._failure
        self._queue.put(entry)

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        entries = iter(self._queue.get, None)
        try:
            self._record(entries)
        except Exception as error:
            self._failure = error if isinstance(error, OutputError) else self._explained(error)
            for _ in entries:  # so that nobody waits on a full queue
                pass

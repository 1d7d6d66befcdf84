"""A live output of the window, on a thread of its own."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from lineament.drawing.look import Look
from lineament.errors import message_of
from lineament.outputs.mailbox import Mailbox
from lineament.pipeline.loading import TrackerInfo
from lineament.pipeline.request import Request
from lineament.pipeline.run import Run
from lineament.result import Result
from lineament.sources.frames import Source


class Sending(NamedTuple):
    """What a user asked to have sent."""

    request: Request
    failed: Callable[[str], None]
    """Told why, on the sender's thread. Nothing is sent after that."""


class Parcel(NamedTuple):
    source: Source
    tracker: TrackerInfo
    result: Result
    look: Look


class LiveSender:
    """Neither looking up a host nor opening a device holds up whoever gives it results."""

    def __init__(self, sending: Sending, after: "LiveSender | None") -> None:
        """It begins once the stopped sender `after` has ended, as that may hold its device."""
        self.request = sending.request
        self._failed = sending.failed
        self._after = after
        self._run: Run | None = None
        self._mailbox = Mailbox[Parcel]()
        self._thread = threading.Thread(target=self._work, name="lineament-send")
        self._thread.start()

    @property
    def is_on(self) -> bool:
        return not self._mailbox.is_closed

    def send(self, parcel: Parcel) -> None:
        if self.is_on:
            self._mailbox.put(parcel)

    def stop(self) -> None:
        self._mailbox.close()

    def wait(self) -> None:
        self._thread.join()

    def _work(self) -> None:
        if self._after:
            self._after.wait()
            self._after = None
        try:
            while (parcel := self._mailbox.take()) and self.is_on:
                self._deliver(parcel)
        except Exception as error:
            if self.is_on:
                self.stop()
                self._failed(message_of(error))
        finally:
            self._close_run()

    def _deliver(self, parcel: Parcel) -> None:
        if self._run is None or self._run.source is not parcel.source:
            self._close_run()
            self._run = Run(parcel.source, parcel.tracker, self.request)
        self._run.look = parcel.look
        self._run.write(parcel.result)

    def _close_run(self) -> None:
        if self._run:
            self._run.close(whole=True)
            self._run = None

"""The capture thread: it opens a source, and hands on its frames at their own pace."""

import threading
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from time import perf_counter
from typing import NamedTuple

from lineament.errors import LineamentError
from lineament.sources.frames import Frame, Source
from lineament.sources.images import Stills
from lineament.sources.live import LiveSource

_MOST_LAG = 0.25  # seconds; further behind than this, playing goes on from where it is


class State(Enum):
    OPENING = auto()
    PLAYING = auto()
    PAUSED = auto()
    FAILED = auto()


class Played(NamedTuple):
    frame: Frame
    at: float
    """Seconds of video played before it. Unlike the frame's time, this never jumps."""
    jumped: bool
    """It does not follow the frame before."""
    paused: bool


class Player:
    """Any thread may call its methods, and none of them waits. Callbacks come on its own thread."""

    def __init__(
        self,
        open_: Callable[[], Source],
        deliver: Callable[["Player", Played], None],
        changed: Callable[[], None],
        loop: bool = False,
    ) -> None:
        self.source: Source | None = None
        self.state, self.error, self.loop = State.OPENING, "", loop
        self._open, self._deliver, self._changed = open_, deliver, changed
        self._wake, self._stopping = threading.Condition(), False
        self._seek: float | None = 0.0
        self._steps, self._at, self._ended = 0, 0.0, False
        self._shown: Frame | None = None
        self.thread = threading.Thread(target=self._run, name="lineament-player", daemon=True)

    def set_paused(self, paused: bool) -> None:
        with self._wake:
            if self.source and not self.source.live and self.state is not State.FAILED:
                if self._ended and not paused:
                    self._seek = 0.0
                self.state = State.PAUSED if paused else State.PLAYING
                self._wake.notify()
        self._changed()

    def seek(self, time: float) -> None:
        with self._wake:
            if self.source and not self.source.live:
                self._seek = max(0.0, time)
                self._wake.notify()

    def step(self, forwards: bool) -> None:
        self.set_paused(True)
        if not forwards and self._shown:
            self.seek(self._shown.time - 0.002)
        elif forwards:
            with self._wake:
                self._steps += 1
                self._wake.notify()

    def stop(self) -> None:
        with self._wake:
            self._stopping = True
            self._wake.notify()
        if self.source:
            self.source.close()

    def _run(self) -> None:
        try:
            source = self._open()
            if isinstance(source, LiveSource):
                source.patience = threading.TIMEOUT_MAX  # someone is watching, and can give up
            self.source = source
            self.state = State.PAUSED if isinstance(source, Stills) else State.PLAYING
            self._changed()
            if not self._stopping:
                (self._relay if source.live else self._play)(source)
        except LineamentError as error:
            self.state, self.error = State.FAILED, str(error)
            self._changed()

    def _relay(self, source: Source) -> None:
        for frame in source:
            self._deliver(self, Played(frame, frame.time, False, False))

    def _play(self, source: Source) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._stopping or self._seek is not None)
                if self._stopping:
                    return
                start, self._seek, self._ended, self._steps = self._seek or 0.0, None, False, 0
            if self._play_from(source, start):
                with self._wake:
                    if (
                        self._seek is None
                        and self.loop
                        and self.state is State.PLAYING
                        and source.frame_count != 1
                    ):
                        self._seek = 0.0
                    elif self._seek is None:
                        self.state, self._ended = State.PAUSED, True
                self._changed()

    def _play_from(self, source: Source, start: float) -> bool:
        """True if it reached the end."""
        due, jumped = perf_counter(), True
        for frame in source.frames(start):
            if self._shown:
                gap = self._shown.duration if jumped else frame.time - self._shown.time
                if not jumped:
                    due = max(due + gap, perf_counter() - _MOST_LAG)
                    if (due := self._wait(due)) < 0:
                        return False
                self._at += gap
            self._shown = replace(frame, captured=perf_counter())
            self._deliver(self, Played(self._shown, self._at, jumped, self.state is State.PAUSED))
            jumped = False
        return not self._shown or self._wait(due + self._shown.duration) >= 0

    def _wait(self, due: float) -> float:
        """Until a frame is due, and then when that was; -1 if it is no longer wanted."""
        with self._wake:
            while not self._stopping and self._seek is None:
                if self._steps:
                    self._steps -= 1
                    return perf_counter()
                if self.state is State.PAUSED:
                    self._wake.wait()
                    due = perf_counter()
                elif (left := due - perf_counter()) > 0:
                    self._wake.wait(left)
                else:
                    return due
        return -1

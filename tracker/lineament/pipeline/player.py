"""The player's thread: it opens a source, and hands on its frames at their own pace."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from time import perf_counter

from lineament.errors import message_of
from lineament.pipeline.playthrough import Span
from lineament.sources.frames import SEEK_TOLERANCE, Frame, Source
from lineament.sources.images import Stills
from lineament.sources.live import LiveSource

_MOST_LAG_SECONDS = 0.25  # further behind than this, playing goes on from where it is
_JUST_BEFORE_SECONDS = 0.002


class Playback(Enum):
    OPENING = auto()
    PLAYING = auto()
    PAUSED = auto()
    FAILED = auto()


@dataclass(frozen=True, kw_only=True)
class PlayedFrame:
    player: "Player"
    frame: Frame
    seconds_played: float
    """Before this frame. Unlike the frame's own time, it never jumps."""
    jumped: bool = False
    """It does not follow the frame before."""
    paused: bool = False


class Player:
    """Any thread may call its methods, and none of them waits.

    `deliver` is called on its own thread, and may hold it up. `changed` is called on any.
    """

    def __init__(
        self,
        open_: Callable[[], Source],
        deliver: Callable[[PlayedFrame], None],
        changed: Callable[[], None],
        loop: bool = False,
    ) -> None:
        self.source: Source | None = None
        self.playback = Playback.OPENING
        self.error = ""
        """Why it failed."""
        self.loop = loop
        self.speed = 1.0
        """A file's seconds that pass in one of ours."""
        self.span: Span | None = None
        """Playing ends at its end, and begins again at its start."""
        self.thread = threading.Thread(target=self._run, name="lineament-player", daemon=True)
        self._open = open_
        self._deliver = deliver
        self._changed = changed
        self._wake = threading.Condition()
        self._stopping = False
        self._seek_to: float | None = 0.0
        self._steps_wanted = 0
        self._at_end = False
        self._seconds_played = 0.0
        self._shown: Frame | None = None

    @property
    def _is_seekable(self) -> bool:
        return bool(self.source and not self.source.live) and self.playback is not Playback.FAILED

    @property
    def _first_time(self) -> float:
        span = self.span
        return span.start if span else 0.0

    def _is_past_span(self, frame: Frame) -> bool:
        span = self.span
        return bool(span and span.end and frame.time >= span.end - SEEK_TOLERANCE)

    def set_paused(self, paused: bool) -> None:
        with self._wake:
            if self._is_seekable:
                if self._at_end and not paused:
                    self._seek_to = self._first_time
                self.playback = Playback.PAUSED if paused else Playback.PLAYING
                self._wake.notify()
        self._changed()

    def seek(self, time: float) -> None:
        with self._wake:
            if self._is_seekable:
                self._seek_to = max(0.0, time)
                self._wake.notify()

    def step(self, forwards: bool) -> None:
        self.set_paused(True)
        if forwards:
            with self._wake:
                self._steps_wanted += 1
                self._wake.notify()
        elif self._shown:
            self.seek(self._shown.time - _JUST_BEFORE_SECONDS)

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
            self.playback = Playback.PAUSED if isinstance(source, Stills) else Playback.PLAYING
            self._changed()
            if self._stopping:
                return
            if source.live:
                self._relay(source)
            else:
                self._play(source)
        except Exception as error:
            self.error = message_of(error)
            self.playback = Playback.FAILED
            self._changed()

    def _relay(self, source: Source) -> None:
        for frame in source:
            self._deliver(PlayedFrame(player=self, frame=frame, seconds_played=frame.time))

    def _play(self, source: Source) -> None:
        while (start := self._next_start()) is not None:
            if self._play_from(source, start):
                self._loop_or_rest(source)

    def _next_start(self) -> float | None:
        """Wait for a time to play from. None once it is stopped."""
        with self._wake:
            self._wake.wait_for(lambda: self._stopping or self._seek_to is not None)
            start = None if self._stopping else self._seek_to
            self._seek_to = None
            self._at_end = False
            self._steps_wanted = 0
        return start

    def _loop_or_rest(self, source: Source) -> None:
        with self._wake:
            if self._seek_to is not None:
                return
            if self.loop and self.playback is Playback.PLAYING and source.frame_count != 1:
                self._seek_to = self._first_time
            else:
                self.playback = Playback.PAUSED
                self._at_end = True
        self._changed()

    def _play_from(self, source: Source, start: float) -> bool:
        """True if it reached the end."""
        shown_at = perf_counter()
        jumped = True
        for frame in source.frames(start):
            if self._shown and jumped:
                self._seconds_played += self._shown.duration
            elif self._shown:
                gap = frame.time - self._shown.time
                on_time = shown_at + gap / self.speed
                due = self._wait_until(max(on_time, perf_counter() - _MOST_LAG_SECONDS))
                if due is None:
                    return False
                if self._is_past_span(frame):
                    return True
                shown_at = due
                self._seconds_played += gap
            self._show(frame, jumped)
            jumped = False
        if self._shown is None:
            return True
        return self._wait_until(shown_at + self._shown.duration / self.speed) is not None

    def _show(self, frame: Frame, jumped: bool) -> None:
        self._shown = replace(frame, captured=perf_counter())
        self._deliver(
            PlayedFrame(
                player=self,
                frame=self._shown,
                seconds_played=self._seconds_played,
                jumped=jumped,
                paused=self.playback is Playback.PAUSED,
            )
        )

    def _wait_until(self, due: float) -> float | None:
        """When the next frame fell due, which a pause puts off. None if it is no longer wanted."""
        with self._wake:
            while not self._stopping and self._seek_to is None:
                if self._steps_wanted:
                    self._steps_wanted -= 1
                    return perf_counter()
                if self.playback is Playback.PAUSED:
                    self._wake.wait()
                    due = perf_counter()
                elif (left := due - perf_counter()) > 0:
                    self._wake.wait(left)
                else:
                    return due
        return None

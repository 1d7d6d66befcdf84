"""Live tracking with no window: a capture thread, a tracker thread, and what hangs on them."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from lineament.drawing.look import Look
from lineament.errors import LineamentError
from lineament.finding.background_search import BackgroundSearch
from lineament.pipeline.jobs import Sink
from lineament.pipeline.player import Played, Player, State
from lineament.pipeline.settings import Settings
from lineament.pipeline.takes import Take, TakeOptions
from lineament.result import Result, track_frame
from lineament.sources.frames import Source
from lineament.tracker import Tracker

_log = logging.getLogger(__name__)
_FILE_BACKLOG = 3  # a file has no reason to lose a frame to a short hiccup; a camera must not lag


class Listener(NamedTuple):
    """All are called on the session's threads."""

    result: Callable[[Result], None]
    changed: Callable[[], None]
    error: Callable[[str], None]
    saved: Callable[[Path], None]


class Session:
    """Call it from one thread. Nothing is tracked until `configure`, and only `close` waits.

    Only the tracker thread touches the tracker, the take and the senders: methods post work to it.
    """

    def __init__(self, settings: Settings, listener: Listener) -> None:
        self.look, self.trace = Look(), False
        self.settings, self.loading, self.dropped = settings, False, 0
        self.player: Player | None = None
        self.tracker: Tracker | None = None
        self.take: Take | None = None
        self._listener, self._working = listener, settings
        self._loaded: tuple[str, ...] = ()
        self._senders: dict[str, Sink] = {}
        self._players: list[Player] = []
        self._switching = 0
        self._last: Played | None = None
        self._wake, self._closing = threading.Condition(), False
        self._frames: deque[Played] = deque()
        self._work: deque[Callable[[], None]] = deque()
        self._loader = ThreadPoolExecutor(1, "lineament-load")
        self._finisher = ThreadPoolExecutor(1, "lineament-finish")
        self._background = BackgroundSearch()
        self._thread = threading.Thread(target=self._run, name="lineament-tracker")
        self._thread.start()

    def open(self, open_: Callable[[], Source], loop: bool = False) -> None:
        """Play another source. That finishes the recording."""
        before = self.player.thread if self.player else None  # not the player: it holds a frame
        if self.player:
            self.player.stop()

        def open_after() -> Source:
            if before:
                before.join(2)  # it may hold the very camera
            return open_()

        with self._wake:
            self.player = Player(open_after, self._deliver, self._listener.changed, loop)
            self.dropped = 0
            self._frames.clear()
            self._switching += 1
            self._post(self._forget)
        self._players = [player for player in self._players if player.thread.is_alive()]
        self._players.append(self.player)
        self.player.thread.start()
        self._listener.changed()

    def configure(self, settings: Settings) -> None:
        """A new method, model or device is loaded while the old one goes on tracking."""
        self.settings, self.loading = settings, True
        self._loader.submit(self._guarded, lambda: self._load(settings))

    def refresh(self) -> None:
        """Fit a paused frame again, to show what has been changed."""
        self._post(self._refit)

    def recentre(self) -> None:
        self._post(lambda: self.tracker.recentre() if self.tracker else None)
        self.refresh()

    def set_sender(self, name: str, sender: Sink | None) -> None:
        def swap() -> None:
            if old := self._senders.pop(name, None):
                old.close()
            if sender:
                self._senders[name] = sender

        self._post(swap)

    def start_take(self, options: TakeOptions) -> None:
        def start() -> None:
            source = self.player.source if self.player else None
            if source and self.tracker and not self.take:
                device = self.tracker.aligner.device.description
                self.take = Take(options, source, self._working, device, self.look)
            self._listener.changed()

        self._post(start)

    def stop_take(self) -> None:
        self._post(self._finish_take)

    def close(self) -> None:
        """Returns once every recording is a finished file."""
        for player in self._players:
            player.stop()
        self._loader.shutdown(cancel_futures=True)
        self.stop_take()
        for name in list(self._senders):
            self.set_sender(name, None)
        with self._wake:
            self._closing = True
            self._wake.notify()
        self._thread.join()
        self._finisher.shutdown()
        self._background.close()
        for player in self._players:
            player.thread.join(2)

    def _post(self, work: Callable[[], None]) -> None:
        with self._wake:
            self._work.append(work)
            self._wake.notify()

    def _guarded(self, work: Callable[[], None]) -> None:
        """A thread that died would leave a frozen picture, and a recording that never ends."""
        try:
            work()
        except Exception as error:
            if not isinstance(error, LineamentError):
                _log.exception("Unexpected error")
            self._listener.error(str(error))
            self._listener.changed()

    def _load(self, settings: Settings) -> None:
        if settings is not self.settings:  # newer work cancels stale work
            return
        old, fresh = self._working, None
        try:
            if settings.fitting != self._loaded:
                fresh = settings.tracker()
        except Exception:
            if settings is self.settings:
                self.settings, self.loading = old, False
            raise
        self._working, self._loaded = settings, settings.fitting

        def adopt() -> None:
            tracker = self.tracker or fresh
            assert tracker is not None
            tracker.aligner = (fresh or tracker).aligner
            tracker.max_faces, tracker.smoothing = settings.max_faces, settings.smoothing
            self.tracker, self.loading = tracker, settings is not self.settings
            self._listener.changed()
            self._refit()

        self._post(adopt)

    def _deliver(self, player: Player, played: Played) -> None:
        with self._wake:
            if player is not self.player:
                return
            room = 1 if played.paused or (player.source and player.source.live) else _FILE_BACKLOG
            while len(self._frames) >= room:
                played = played._replace(jumped=self._frames.popleft().jumped or played.jumped)
                self.dropped += not played.paused and self.tracker is not None
            self._frames.append(played)
            self._wake.notify()

    def _run(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._work or self._frames or self._closing)
                if self._work:
                    work = self._work.popleft()
                elif self._closing:
                    return
                else:
                    work = partial(self._track, self._frames.popleft())
            self._guarded(work)

    def _track(self, played: Played, record: bool = True) -> None:
        self._last, result = played, Result(played.frame, [], {})
        if tracker := self.tracker:
            if played.jumped and played.paused:  # while playing, faces may well carry over
                tracker.reset()
            # A paused frame is the only one there is, so its search cannot be left for later.
            alone = played.paused or played.frame.still
            tracker.background = None if alone else self._background
            look = self.take.options.look(self.look) if self.take else self.look
            result = track_frame(
                tracker, played.frame, self.trace or self.look.needs_trace or look.needs_trace
            )
        if self.take:
            result.timings["encode"] = self.take.recorder.timings.get("encode", 0.0)
        with self._wake:
            if self._switching:  # this frame is of a source that has been left
                return
            self._listener.result(result)
        for sender in self._senders.values():
            sender.write(result)
        if self.take and record:
            try:
                self.take.write(result, played.at, self.look)
            except LineamentError as error:
                self._finish_take(error)

    def _refit(self) -> None:
        if self._last and self.player and self.player.state is State.PAUSED:
            frame = replace(self._last.frame, captured=perf_counter())
            self._track(self._last._replace(frame=frame, paused=True), record=False)

    def _forget(self) -> None:
        with self._wake:
            self._switching -= 1
        self._last = None
        self._finish_take()
        if self.tracker:
            self.tracker.reset()

    def _finish_take(self, failure: LineamentError | None = None) -> None:
        take, self.take = self.take, None

        def finish(take: Take) -> None:
            try:
                take.close()
            finally:
                if take.options.path.exists():
                    self._listener.saved(take.options.path)
            if failure:
                raise failure

        if take:
            self._finisher.submit(self._guarded, partial(finish, take))
            self._listener.changed()

"""Live tracking with no window: a player, the tracker's thread, and the outputs that hang on it."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import NamedTuple

from lineament.drawing.look import Look
from lineament.errors import OutputError, message_of
from lineament.finding.background_search import BackgroundSearch
from lineament.pipeline.fitter_loader import FitterLoader
from lineament.pipeline.inbox import Inbox
from lineament.pipeline.live_outputs import LiveOutputs
from lineament.pipeline.live_sender import Sending
from lineament.pipeline.loading import TrackerInfo
from lineament.pipeline.player import Playback, PlayedFrame, Player
from lineament.pipeline.playthrough import Span
from lineament.pipeline.request import Request
from lineament.pipeline.run import Report
from lineament.pipeline.status import RecordingInfo, SourceInfo, Status
from lineament.result import Result, track_frame
from lineament.settings import Settings
from lineament.sources.frames import Source
from lineament.tracker import Tracker

_log = logging.getLogger(__name__)
_PLAYER_EXIT_SECONDS = 2


class Listener(NamedTuple):
    """All are called on the session's threads."""

    result: Callable[[Result], None]
    changed: Callable[[], None]
    """Something in the `Status` has."""
    error: Callable[[str], None]
    recorded: Callable[[Report], None]


class Session:
    """Send it commands from one thread, and read its `status`. Only `close` waits.

    Nothing is tracked until `configure`. Only the tracker's thread touches the tracker and the
    outputs: commands reach it through the inbox.
    """

    def __init__(self, settings: Settings, listener: Listener) -> None:
        self._listener = listener
        self._settings = settings
        self._loading = False
        self._look = Look()
        self._trace = False
        self._inbox = Inbox()
        self._player_threads: list[threading.Thread] = []
        self._loader = FitterLoader(
            loaded=lambda *loaded: self._post(self._adopt, *loaded),
            failed=lambda *failure: self._post(self._give_up_loading, *failure),
            changed=listener.changed,
        )
        # The tracker's thread owns these.
        self._tracker: Tracker | None = None
        self._info: TrackerInfo | None = None
        self._shown: PlayedFrame | None = None
        self._frames_fail_with: str | None = None
        self._outputs = LiveOutputs(listener.recorded)
        self._background = BackgroundSearch()
        self._thread = threading.Thread(target=self._run, name="lineament-tracker")
        self._thread.start()

    def status(self) -> Status:
        player = self._inbox.player
        run = self._outputs.recording
        return Status(
            settings=self._settings,
            tracker=self._info,
            loading=self._loading,
            compiling=self._loader.compiling,
            source=SourceInfo.of(player.source) if player and player.source else None,
            playback=player.playback if player else Playback.OPENING,
            error=player.error if player else "",
            loop=bool(player and player.loop),
            speed=player.speed if player else 1.0,
            span=player.span if player else None,
            failing=self._frames_fail_with is not None,
            dropped=self._inbox.dropped + self._outputs.dropped,
            recording=RecordingInfo(seconds=run.seconds, dropped=run.dropped) if run else None,
        )

    # Commands for the source.

    def open(self, open_: Callable[[], Source], loop: bool = False) -> None:
        """Play another source. That finishes the recording."""
        if self._inbox.player:
            self._inbox.player.stop()
        earlier = [thread for thread in self._player_threads if thread.is_alive()]

        def open_when_free() -> Source:
            for thread in earlier:  # it may hold the very camera
                thread.join(_PLAYER_EXIT_SECONDS)
            return open_()

        player = Player(open_when_free, self._inbox.put_frame, self._player_changed, loop)
        self._inbox.switch_to(player, first=self._leave_source)
        self._player_threads = [*earlier, player.thread]
        player.thread.start()
        self._listener.changed()

    def set_paused(self, paused: bool) -> None:
        if player := self._inbox.player:
            player.set_paused(paused)

    def seek(self, time: float) -> None:
        if player := self._inbox.player:
            player.seek(time)

    def step(self, forwards: bool) -> None:
        if player := self._inbox.player:
            player.step(forwards)

    def set_loop(self, loop: bool) -> None:
        if player := self._inbox.player:
            player.loop = loop
            self._listener.changed()

    def set_speed(self, speed: float) -> None:
        """Below 1 is slow motion. Tracking and recordings keep to the file's own time."""
        if player := self._inbox.player:
            player.speed = speed
            self._listener.changed()

    def set_span(self, span: Span | None) -> None:
        """Play only this part of a file. None is the whole."""
        if player := self._inbox.player:
            player.span = span
            if span:
                player.seek(span.start)
            self._listener.changed()

    # Commands for the tracker.

    def configure(self, settings: Settings) -> None:
        """A new method, model or device is loaded while the old one goes on tracking."""
        with self._inbox.lock:
            is_on_its_way = self._loading and settings.fitter == self._settings.fitter
            self._settings = settings
            self._loading = self._info is None or settings.fitter != self._info.settings.fitter
            if not self._loading:
                self._loader.cancel()
            elif not is_on_its_way:
                self._loader.load(settings)
        self._post(self._apply_settings)

    def show(self, look: Look, trace: bool = False) -> None:
        """Say what the user sees. `trace` asks for each fit's steps, whatever `look` needs."""
        had_trace = self._trace
        self._look = look
        self._trace = trace or look.needs_trace
        self._post(self._outputs.show, look)
        if self._trace and not had_trace:
            self.refresh()

    def refresh(self) -> None:
        """Fit a paused frame again, to show what has been changed."""
        self._post(self._refit)

    def recentre(self) -> None:
        self._post(self._recentre)

    # Commands for the outputs.

    def set_sender(self, name: str, sending: Sending | None) -> None:
        """Switch one of the live outputs on or, with None, off."""
        self._post(self._outputs.set_sender, name, sending)

    def start_recording(self, request: Request, follows_look: bool = True) -> None:
        """From the frame that is paused, or else from the next. A file then loses no frame."""
        self._post(self._start_recording, request, follows_look)

    def stop_recording(self) -> None:
        self._post(self._stop_recording)

    def close(self) -> None:
        """Returns once every recording is a finished file."""
        if player := self._inbox.player:
            player.stop()
        self._inbox.close()
        self._thread.join()
        self._outputs.close()
        self._loader.close()
        self._background.close()
        for thread in self._player_threads:
            thread.join(_PLAYER_EXIT_SECONDS)

    def _post(self, command: Callable[..., None], *arguments: object) -> None:
        self._inbox.put_command(partial(command, *arguments))

    def _player_changed(self) -> None:
        player = self._inbox.player
        if player and player.playback is Playback.FAILED:
            self.stop_recording()
        self._listener.changed()

    # The rest runs on the tracker's thread.

    def _run(self) -> None:
        """If this thread died, the picture would freeze, and a recording would never end."""
        while work := self._inbox.take():
            try:
                if isinstance(work, PlayedFrame):
                    self._play(work)
                else:
                    work()
            except Exception as error:
                message = message_of(error)
                is_news = message != self._frames_fail_with
                if isinstance(work, PlayedFrame):
                    self._frames_fail_with = message
                if is_news:  # once, and not for every frame
                    _log.debug("The tracker's thread met an error", exc_info=True)
                    self._listener.error(message)
                    self._listener.changed()

    def _play(self, played: PlayedFrame) -> None:
        if self._tracker and played.jumped and played.paused:  # in play, faces may carry over
            self._tracker.forget_faces()
        self._record(self._track(played), played)
        if self._frames_fail_with is not None:
            self._frames_fail_with = None
            self._listener.changed()

    def _track(self, played: PlayedFrame) -> Result:
        """Fit a frame, show it, and send it."""
        self._shown = played
        self._outputs.show(self._look)
        recording = self._outputs.recording
        result = Result(played.frame)
        if self._tracker:
            # No other frame follows a paused one, so its search cannot be left for later.
            is_alone = played.paused or played.frame.still
            self._tracker.background = None if is_alone else self._background
            trace = self._trace or self._outputs.needs_trace
            result = track_frame(self._tracker, played.frame, trace)
        if recording:
            result.timings["encode"] = recording.encode_seconds
        with self._inbox.lock:
            if played.player is self._inbox.player:
                self._listener.result(result)
        if self._info and played.player.source:
            self._outputs.send(played.player.source, self._info, result)
        return result

    def _record(self, result: Result, played: PlayedFrame) -> None:
        if self._outputs.recording:
            self._outputs.record(result, played.seconds_played)
            if self._outputs.recording is None:  # it failed
                self._stop_recording()

    def _paused_frame(self) -> PlayedFrame | None:
        """The frame that shows, to be fitted again, if the player rests on it."""
        shown = self._shown
        if shown is None or shown.player.playback is not Playback.PAUSED:
            return None
        return replace(shown, frame=replace(shown.frame, captured=perf_counter()), paused=True)

    def _refit(self) -> None:
        if paused := self._paused_frame():
            self._track(paused)

    def _recentre(self) -> None:
        if self._tracker:
            self._tracker.recentre()
            self._refit()

    def _leave_source(self) -> None:
        self._shown = None
        self._stop_recording()
        self._outputs.leave_source()
        self._background.reset()
        if self._tracker:
            self._tracker.reset()

    def _start_recording(self, request: Request, follows_look: bool) -> None:
        player = self._inbox.player
        if self._outputs.recording:
            return
        if not (self._info and player and player.source) or player.playback is Playback.FAILED:
            raise OutputError("There is nothing to record: no source is being tracked.")
        self._outputs.start_recording(player.source, self._info, request, follows_look)
        self._inbox.set_lossless(True)
        if paused := self._paused_frame():
            self._record(self._track(paused), paused)
        self._listener.changed()

    def _stop_recording(self) -> None:
        self._outputs.stop_recording()
        self._inbox.set_lossless(False)
        self._listener.changed()

    def _adopt(self, asked: Settings, tracker: Tracker, info: TrackerInfo) -> None:
        """Take over a loaded fitter. The faces, and their ids, stay."""
        with self._inbox.lock:
            if asked.fitter != self._settings.fitter:
                return
            self._info = info
            self._loading = info.settings.fitter != asked.fitter
        if self._tracker:
            self._tracker.aligner = tracker.aligner
        else:
            self._tracker = tracker
        self._inbox.is_tracking = True
        self._apply_settings()

    def _give_up_loading(self, asked: Settings, error: Exception) -> None:
        """Go back to the fitter that works, if there is one."""
        with self._inbox.lock:
            if asked.fitter != self._settings.fitter:
                return
            self._loading = False
            if self._info:
                self._settings = replace(self._settings, **self._info.settings.fitter)
        raise error

    def _apply_settings(self) -> None:
        if self._tracker and self._info:
            settings = replace(self._settings, **self._info.settings.fitter)
            self._info = replace(self._info, settings=settings)
            self._tracker.configure(settings)
            self._outputs.note_settings(settings)
        self._listener.changed()
        self._refit()

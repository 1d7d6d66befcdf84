"""The outputs that a user switches on and off while a source plays: a recording, and senders."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from lineament.drawing.look import Look
from lineament.errors import OutputError
from lineament.pipeline.loading import TrackerInfo
from lineament.pipeline.request import Request
from lineament.pipeline.run import Report, Run
from lineament.result import Result
from lineament.settings import Settings
from lineament.sources.frames import Source


class LiveOutputs:
    """For the tracker's thread. `recorded` gets each recording's report, on a thread of its own."""

    def __init__(self, recorded: Callable[[Report], None]) -> None:
        self.recording: Run | None = None
        self.dropped = 0
        """Frames of this source that were tracked, but that recordings left out."""
        self._recorded = recorded
        self._follows_look = False
        self._ports: dict[str, int] = {}
        self._sending: Run | None = None
        # An encoder that is behind takes a while to finish, and tracking must go on meanwhile.
        self._finisher = ThreadPoolExecutor(1, "lineament-finish")

    def start_recording(
        self, source: Source, tracker: TrackerInfo, request: Request, follows_look: bool
    ) -> None:
        self.recording = Run(source, tracker, replace(request, by_hand=True))
        self._follows_look = follows_look

    def stop_recording(self, error: Exception | None = None) -> None:
        run = self.recording
        if run is None:
            return
        self.recording = None
        if run.frames == 0 and error is None:
            error = OutputError("Nothing was recorded: the source sent no frame meanwhile.")
        self._finisher.submit(lambda: self._recorded(run.close(whole=True, error=error)))

    def set_sender(self, name: str, port: int | None) -> None:
        self._ports.pop(name, None)
        if port is not None:
            self._ports[name] = port
        self._stop_sending()

    def show(self, look: Look) -> None:
        """The recording follows what the user sees, but keeps the panels that fix its size."""
        if self.recording and self._follows_look:
            self.recording.look = replace(look, panels=self.recording.look.panels)

    def note_settings(self, settings: Settings) -> None:
        run = self.recording
        if run is None:
            return
        for name, value in vars(settings).items():
            if value != getattr(run.settings, name):
                run.note(f"From {run.seconds:.0f} s on, {name} was {value}.")
        run.settings = settings

    def send(self, source: Source, tracker: TrackerInfo, result: Result) -> None:
        if self._ports and self._sending is None:
            self._sending = Run(source, tracker, Request(streams=dict(self._ports)))
        if self._sending:
            self._sending.write(result)

    def record(self, result: Result, seconds_played: float) -> None:
        run = self.recording
        if run is None:
            return
        stored = run.frames
        try:
            run.write(result, seconds_played)
        except Exception as error:
            self.stop_recording(error)
        else:
            if run.frames == stored:
                self.dropped += 1

    def leave_source(self) -> None:
        """That ends the recording. The senders stay switched on."""
        self.stop_recording()
        self._stop_sending()
        self.dropped = 0

    def close(self) -> None:
        """Returns once every recording is a finished file."""
        self.leave_source()
        self._finisher.shutdown()

    def _stop_sending(self) -> None:
        if self._sending:
            self._sending.close(whole=True)
            self._sending = None

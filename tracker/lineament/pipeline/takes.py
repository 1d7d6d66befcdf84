"""A recording that is started and stopped by hand: a video, and perhaps its table."""

from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from lineament.drawing.look import Look
from lineament.outputs.recorder import Recorder
from lineament.outputs.tables import CsvTable
from lineament.pipeline.settings import Settings
from lineament.pipeline.sidecar import describe, write_sidecar
from lineament.result import Result
from lineament.sources.frames import Source
from lineament.sources.sound import FileSound, Sound


@dataclass(frozen=True)
class TakeOptions:
    path: Path
    table: bool = False
    clean: bool = False
    """The frames as they came, to be annotated later."""
    constant_rate: bool = False
    panels: frozenset[str] = frozenset()
    microphone: Sound | None = None

    def look(self, shown: Look) -> Look:
        return Look(layers=frozenset()) if self.clean else replace(shown, panels=self.panels)


class Take:
    def __init__(
        self, options: TakeOptions, source: Source, settings: Settings, device: str, look: Look
    ) -> None:
        self.options, self.seconds = options, 0.0
        self._first: float | None = None
        self._frames, self._table = 0, None
        with ExitStack() as stack:
            sound = options.microphone if source.live else None
            if source.sound_file:
                sound = stack.enter_context(closing(FileSound(source.sound_file)))
            self.recorder = Recorder(
                options.path,
                options.look(look),
                source.fps,
                sound=sound,
                constant_rate=options.constant_rate,
                live=True,
            )
            stack.callback(self.recorder.close)
            if options.table:
                path = options.path.with_suffix(".csv")
                self._table = stack.enter_context(closing(CsvTable(path)))
                write_sidecar(
                    path,
                    describe(source, settings, outputs=[path.name, options.path.name]),
                    device,
                    True,
                    [],
                )
            self._open = stack.pop_all()

    def write(self, result: Result, at: float, look: Look) -> None:
        self._first = at if self._first is None else self._first
        self.seconds, self.recorder.look = at - self._first, self.options.look(look)
        self.recorder.write(result, at)
        if self._table:  # numbered and timed as the video is
            frame = replace(result.frame, time=self.seconds, index=self._frames)
            self._table.write(replace(result, frame=frame))
        self._frames += 1

    def close(self) -> None:
        self._open.close()

"""Tracking one source to its end, into any number of outputs."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Protocol

from lineament.drawing.look import Look
from lineament.errors import OutputError
from lineament.finding.background_search import BackgroundSearch
from lineament.outputs.files import check_free
from lineament.outputs.labels import DlibXml, PtsFolder
from lineament.outputs.recorder import Recorder
from lineament.outputs.tables import CsvTable
from lineament.outputs.video_writer import check_video_name
from lineament.result import Result, track_frame
from lineament.sources.frames import Frame, Source
from lineament.sources.images import Stills
from lineament.sources.sound import FileSound, Microphone, Sound
from lineament.tracker import Tracker

_READ_AHEAD_BYTES, _MOST_AHEAD = 9 << 20, 8  # enough to decode on through a sweep


class Sink(Protocol):
    def write(self, result: Result) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Outputs:
    csv: Path | None = None
    video: Path | None = None
    xml: Path | None = None
    pts: Path | None = None
    """A folder."""
    look: Look = field(default_factory=Look)
    constant_rate: bool = False
    microphone: str | None = None
    overwrite: bool = False

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.csv, self.video, self.xml) if path]

    def check(self, source: Source, inputs: list[Path]) -> None:
        """Refuse, before anything is written, whatever would lose a file or cannot work."""
        if self.video:
            check_video_name(self.video)
        if (self.xml or self.pts) and not isinstance(source, Stills):
            raise OutputError(
                f".pts and XML labels are for still images, and {source.name} is not one."
            )
        if self.microphone and not (source.live and self.video):
            raise OutputError(
                "A microphone is recorded only into the video of a camera or a stream."
            )
        if len({path.resolve() for path in self.files}) < len(self.files):
            raise OutputError("Two outputs have the same name.")
        for path in self.files:
            check_free(path, inputs, self.overwrite)


def run_job(
    source: Source,
    tracker: Tracker,
    outputs: Outputs,
    listen: Callable[[Result], None],
    stop: threading.Event,
    paced: bool = False,
) -> None:
    """However it ends, every output is finished. `paced` plays a file at its own speed."""
    tracker.reset()
    with ExitStack() as stack:
        tracker.background = (
            stack.enter_context(closing(BackgroundSearch())) if source.live else None
        )
        frames = stack.enter_context(closing(_frames(source)))
        sinks, began = None, 0.0
        trace = outputs.video is not None and outputs.look.needs_trace
        for frame in frames:
            if sinks is None:  # only now, so that a source that fails leaves no empty files
                sinks, began = _open_sinks(source, tracker, outputs, stack), perf_counter()
            if stop.wait(max(0, began + frame.time - perf_counter()) if paced else 0):
                break
            result = track_frame(tracker, frame, trace)
            for sink in sinks:
                sink.write(result)
            listen(result)
        for recorder in sinks or ():
            if isinstance(recorder, Recorder) and recorder.dropped:
                source.report(
                    f"The encoder could not keep up, and left out {recorder.dropped} frames."
                )


def _open_sinks(source: Source, tracker: Tracker, outputs: Outputs, stack: ExitStack) -> list[Sink]:
    sinks: list[Sink] = []

    def add(sink: Sink) -> None:
        sinks.append(stack.enter_context(closing(sink)))

    if outputs.video:
        sound: Sound | None = None
        if outputs.microphone:
            sound = stack.enter_context(closing(Microphone(outputs.microphone)))
        elif source.sound_file:
            sound = stack.enter_context(closing(FileSound(source.sound_file)))
        add(
            Recorder(
                outputs.video,
                outputs.look,
                source.fps,
                sound=sound,
                constant_rate=outputs.constant_rate,
                live=source.live,
                overwrite=outputs.overwrite,
            )
        )
    if outputs.csv:
        add(CsvTable(outputs.csv, outputs.overwrite))
    if outputs.xml:
        add(DlibXml(outputs.xml, tracker.aligner.model.face_space, outputs.overwrite))
    if outputs.pts:
        add(PtsFolder(outputs.pts, outputs.overwrite))
    return sinks


def _frames(source: Source) -> Generator[Frame, None, None]:
    """A file is decoded on another thread, a few frames ahead of the tracker."""
    frames: Iterator[Frame] = source.frames()
    if source.live:
        yield from frames
        return
    with ThreadPoolExecutor(1, "lineament-decode") as decoder:
        ahead = deque([decoder.submit(next, frames, None)])
        while frame := ahead.popleft().result():
            while len(ahead) < min(_MOST_AHEAD, max(2, _READ_AHEAD_BYTES // frame.image.nbytes)):
                ahead.append(decoder.submit(next, frames, None))
            yield frame

"""One source's outputs, from opening to closing. Whatever is stored or sent passes here."""

import pkgutil
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from lineament.errors import message_of
from lineament.measures.events import Event, EventFinder, FaceSummary
from lineament.outputs.base import Entry, Sink, Target
from lineament.outputs.table import OUTPUTS, Output
from lineament.pipeline.loading import TrackerInfo
from lineament.pipeline.request import Request
from lineament.pipeline.reservation import Reservation
from lineament.pipeline.sidecar import Record
from lineament.result import Result
from lineament.sources.frames import Source


@dataclass(frozen=True, kw_only=True)
class Report:
    """How a run went."""

    whole: bool = False
    """It got as far as it was meant to."""
    frames: int = 0
    saved: tuple[Path, ...] = ()
    damage: tuple[str, ...] = ()
    """What was wrong with the source."""
    losses: tuple[str, ...] = ()
    """Of a live source, the frames that are missing from the files."""
    notes: tuple[str, ...] = ()
    """What the user should know, though nothing went wrong."""
    error: Exception | None = None
    """What ended it early."""


def cap_message(max_faces: int) -> str:
    return f"There are more faces than the limit of {max_faces}, so some are left out."


class Run:
    """Give it a source's results in order, then close it. It is for one thread at a time.

    All its files hold the same frames, under the same numbers and times. They lose no frame of a
    file. When a live source outruns one of them, all leave that frame out, and it is counted.
    """

    def __init__(
        self, source: Source, tracker: TrackerInfo, request: Request, inputs: Iterable[Path] = ()
    ) -> None:
        """Raises a `LineamentError` if it cannot begin. `inputs` are files that must survive."""
        request.check(source)
        inputs = [*inputs, *source.paths]
        self.source = source
        self.request = request
        self.look = request.options.look
        self.settings = tracker.settings
        self.frames = 0
        """How many have been stored."""
        self.dropped = 0
        self.seconds = 0.0
        """The time of the latest frame in the outputs."""
        self._notes: list[str] = []
        self._earlier_problems = len(source.problems) if source.live else 0
        self._origin: float | None = None
        self._last_index: int | None = None
        self._events = EventFinder()
        self._summaries: dict[int, FaceSummary] = defaultdict(FaceSummary)
        self._stored: dict[str, Sink] = {}
        self._streams: list[Sink] = []

        with ExitStack() as on_failure:
            self._reservation = Reservation(source, tracker, request, inputs)
            on_failure.callback(self._reservation.release)
            common = Target(
                path=Path(),
                port=0,
                options=request.options,
                source=source,
                inputs=inputs,
                face_space=tracker.model.face_space,
                shape_model=tracker.model.shape_model,
                note=self.note,
            )
            for name, port in request.streams.items():
                self._streams.append(_open_sink(name, replace(common, port=port), on_failure))
            for name, path in self._reservation.working_paths.items():
                self._stored[name] = _open_sink(name, replace(common, path=path), on_failure)
            on_failure.pop_all()
        if earlier := self._reservation.finished_earlier:
            self._recall(earlier)

    def _recall(self, earlier: Record) -> None:
        self.note(
            f"{self.source.name}: finished by an earlier run, so skipped. "
            "--overwrite does it again."
        )
        for problem in earlier.get("problems") or ():
            self.source.report(str(problem))
        for note in earlier.get("notes") or ():
            self.note(str(note))

    @property
    def _sinks(self) -> list[Sink]:
        return [*self._streams, *self._stored.values()]

    @property
    def _outputs(self) -> list[Output]:
        return [OUTPUTS[name] for name in (*self.request.streams, *self._stored)]

    @property
    def needs_trace(self) -> bool:
        is_drawn = any(output.draws for output in self._outputs)
        return is_drawn and (self.look.needs_trace or self.request.options.layout.needs_trace)

    @property
    def needs_colour(self) -> bool:
        return any(output.reads_pictures for output in self._outputs)

    @property
    def encode_seconds(self) -> float:
        """What the latest frame of its video took."""
        return self._stored["video"].timings.get("encode", 0.0) if "video" in self._stored else 0.0

    def needs(self, path: Path) -> bool:
        """Whether any output still lacks one of the source's files."""
        return not self.request.paths or any(sink.lacks(path) for sink in self._sinks)

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)

    def write(self, result: Result, time: float | None = None) -> None:
        """`time` is for a run by hand: seconds played, which unlike a frame's time never jump."""
        entry = self._entry(result, result.frame.time if time is None else time)
        if result.capped:
            self.note(cap_message(self.settings.max_faces))
        for sink in self._streams:
            sink.write(entry)
        if self.source.live:
            if self._last_index is not None:
                self.dropped += result.frame.index - self._last_index - 1
            self._last_index = result.frame.index
            if any(sink.is_behind for sink in self._stored.values()):
                self.dropped += 1
                return
        if self.frames == 0:
            self._reservation.begin(self._account())
        self.frames += 1
        if not result.frame.still:  # whose ids mean nothing from one to the next
            self._sum_up(self._events.update(entry.moment, result.faces))
        for sink in self._stored.values():
            sink.write(entry)

    def _sum_up(self, events: list[Event]) -> None:
        for event in events:
            if event.face_id is not None:
                self._summaries[event.face_id].add(event)

    def _entry(self, result: Result, time: float) -> Entry:
        if self._origin is None:
            starts_at_zero = self.source.live or self.request.by_hand
            self._origin = time if starts_at_zero else 0.0
        self.seconds = time - self._origin
        number = self.frames + 1 if self.request.by_hand else result.frame.index + 1
        return Entry(result=result, number=number, time=self.seconds, look=self.look)

    def close(self, whole: bool, error: Exception | None = None) -> Report:
        """Finish every output. `whole` says that the run got as far as it was meant to.

        It raises nothing: the first error, be it the one given, is in the report.
        """
        for sink in self._sinks:
            try:
                sink.close()
            except Exception as raised:
                error = error or raised
        self._sum_up(self._events.finish())
        written = [name for name, sink in self._stored.items() if sink.has_written]
        try:
            if self.frames and whole and error is None:
                self._reservation.finish(self._account())
            elif self.frames:
                self._reservation.abandon(self._account(error))
                if self.request.all_or_nothing:
                    written = self._discard(written)
        except Exception as raised:
            error = error or raised
        finally:
            self._reservation.release()
        paths = self._reservation.working_paths
        saved = {name: paths[name] for name in written if name in paths}
        for name, path in saved.items():
            wanted = self.request.paths[name]
            if path != wanted and wanted.exists():
                self.note(f"{wanted} is as it was, since {path} is not whole.")
        return Report(
            whole=whole and error is None,
            frames=self.frames,
            saved=tuple(saved.values()),
            damage=tuple(self._damage()),
            losses=tuple(self._losses()),
            notes=tuple(self._notes),
            error=error,
        )

    def _discard(self, names: list[str]) -> list[str]:
        """Returns those of the outputs of which something is left."""
        for name in names:
            self._stored[name].discard()
        return [name for name in names if self._stored[name].has_written]

    def _damage(self) -> list[str]:
        return self.source.problems[self._earlier_problems :]

    def _losses(self) -> list[str]:
        if not (self.dropped and self._stored):
            return []
        total = self.frames + self.dropped
        return [f"{self.dropped} of {total} frames were dropped: this computer did not keep up."]

    def _account(self, error: Exception | None = None) -> Record:
        """What the sidecar says of how the run has gone."""
        problems = self._damage() + self._losses()
        if error:
            problems.append(message_of(error))
        return {
            "frames": self.frames,
            "dropped": self.dropped,
            "problems": problems,
            "notes": self._notes,
            "faces": [
                {
                    "id": id_,
                    "seconds_seen": round(summary.seconds_seen, 3),
                    "blinks": summary.blinks,
                    "blinks_per_minute": round(summary.blinks_per_minute, 1),
                    "closures": summary.closures,
                }
                for id_, summary in sorted(self._summaries.items())
            ],
        }


def _open_sink(name: str, target: Target, on_failure: ExitStack) -> Sink:
    sink: Sink = pkgutil.resolve_name(OUTPUTS[name].sink)(target)
    on_failure.callback(sink.close)
    return sink

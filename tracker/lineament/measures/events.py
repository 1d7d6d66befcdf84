"""What lasts longer than a frame: a face's spans of presence, its blinks, and the cuts."""

from dataclasses import dataclass
from typing import NamedTuple

from lineament.measures.face import Face

_LONGEST_BLINK_SECONDS = 0.5


class Moment(NamedTuple):
    """A frame, as the outputs number and time it."""

    number: int
    start: float
    end: float
    shot: int


@dataclass(frozen=True, kw_only=True)
class Event:
    kind: str
    """`present`, `blink`, `closure` or `cut`."""
    face_id: int | None
    first: Moment
    last: Moment

    @property
    def seconds(self) -> float:
        return 0.0 if self.kind == "cut" else self.last.end - self.first.start


class EventFinder:
    """Give it every frame, in order. It tells of each event once that has ended."""

    def __init__(self) -> None:
        self._last: Moment | None = None
        self._present_since: dict[int, Moment] = {}
        self._shut_since: dict[int, Moment] = {}

    def update(self, moment: Moment, faces: list[Face]) -> list[Event]:
        events = []
        if self._last and moment.shot != self._last.shot:
            events = [*self.finish(), Event(kind="cut", face_id=None, first=moment, last=moment)]
        present = [face.id for face in faces]
        shut = [face.id for face in faces if face.blinking]
        events += self._end_all_but(present, shut)
        for id_ in present:
            self._present_since.setdefault(id_, moment)
        for id_ in shut:
            self._shut_since.setdefault(id_, moment)
        self._last = moment
        return events

    def finish(self) -> list[Event]:
        """End whatever is still going on."""
        return self._end_all_but(present=[], shut=[])

    def _end_all_but(self, present: list[int], shut: list[int]) -> list[Event]:
        last = self._last
        if last is None:
            return []
        events = []
        for id_ in sorted(self._shut_since.keys() - shut):
            first = self._shut_since.pop(id_)
            kind = "closure" if last.end - first.start > _LONGEST_BLINK_SECONDS else "blink"
            events.append(Event(kind=kind, face_id=id_, first=first, last=last))
        for id_ in sorted(self._present_since.keys() - present):
            first = self._present_since.pop(id_)
            events.append(Event(kind="present", face_id=id_, first=first, last=last))
        return events


@dataclass
class FaceSummary:
    seconds_seen: float = 0.0
    blinks: int = 0
    closures: int = 0

    def add(self, event: Event) -> None:
        if event.kind == "present":
            self.seconds_seen += event.seconds
        elif event.kind == "blink":
            self.blinks += 1
        elif event.kind == "closure":
            self.closures += 1

    @property
    def blinks_per_minute(self) -> float:
        return 60 * self.blinks / self.seconds_seen if self.seconds_seen else 0.0

"""Spans of presence, blinks, long closures and cuts, as CSV."""

from lineament.measures.events import Event, EventFinder
from lineament.outputs.base import Entry, Sink, Target
from lineament.outputs.files import OutputFile

_HEADER = "event,face_id,start,end,duration,first_frame,last_frame,shot\n"


class EventsTable(Sink):
    """A row for each event, written when it ends."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._file = OutputFile(target.path)
        self._finder = EventFinder()
        self._header = _HEADER

    def write(self, entry: Entry) -> None:
        self._write(self._finder.update(entry.moment, entry.result.faces), self._header)
        self._header = ""

    def close(self) -> None:
        try:
            self._write(self._finder.finish())
        finally:
            self._file.close()

    def _write(self, events: list[Event], header: str = "") -> None:
        if text := header + "".join(map(_row, events)):
            self._file.write(text.encode())


def _row(event: Event) -> str:
    start = event.first.start
    cells = [
        event.kind,
        "" if event.face_id is None else event.face_id,
        f"{start:.4f}",
        f"{start + event.seconds:.4f}",
        f"{event.seconds:.4f}",
        event.first.number,
        event.last.number,
        event.first.shot,
    ]
    return ",".join(map(str, cells)) + "\n"

"""Everything that is known about one frame."""

from dataclasses import dataclass

from lineament.measures.face import Face
from lineament.sources.frames import Frame
from lineament.tracker import Tracker


@dataclass(frozen=True, eq=False)
class Result:
    frame: Frame
    faces: list[Face]
    timings: dict[str, float]
    """Seconds, by the names in `choices.STEPS`. Each is a span of wall time that was measured."""


def track_frame(tracker: Tracker, frame: Frame, trace: bool = False) -> Result:
    if frame.still:
        tracker.reset()
    faces = tracker.update(frame.image, frame.time, trace=trace)
    return Result(frame, faces, {"capture": frame.read_seconds, **tracker.timings})

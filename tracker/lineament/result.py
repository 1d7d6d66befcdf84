"""Everything that is known about one frame."""

from dataclasses import dataclass, field

from lineament.measures.face import Face
from lineament.sources.frames import Frame
from lineament.tracker import Tracker

STEPS = ("capture", "detect", "fit", "refine", "draw", "encode")
"""What a frame's time is spent on."""


@dataclass(frozen=True, eq=False)
class Result:
    frame: Frame
    faces: list[Face] = field(default_factory=list)
    timings: dict[str, float] = field(default_factory=dict)
    """Seconds, by the names in `STEPS`. Each is a span of wall time that was measured."""
    shot: int = 0
    """How many cuts came before it. Each still is a shot of its own."""
    capped: bool = False
    """The frame has more faces than the tracker may follow."""

    @property
    def main_face(self) -> Face | None:
        return next((face for face in self.faces if face.is_main), None)


def track_frame(tracker: Tracker, frame: Frame, trace: bool = False) -> Result:
    if frame.still:
        tracker.forget_faces()
    faces = tracker.update(frame.image, frame.time, trace=trace)
    timings = {"capture": frame.read_seconds, **tracker.timings}
    shot = frame.index if frame.still else tracker.shot
    return Result(frame=frame, faces=faces, timings=timings, shot=shot, capped=tracker.capped)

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
    capped: bool = False
    """The frame has more faces than the tracker may follow."""

    def face(self, id_: int | None) -> Face | None:
        """The face with this id or, without one, the first."""
        for face in self.faces:
            if face.id == id_:
                return face
        return self.faces[0] if self.faces else None


def track_frame(tracker: Tracker, frame: Frame, trace: bool = False) -> Result:
    if frame.still:
        tracker.forget_faces()
    faces = tracker.update(frame.image, frame.time, trace=trace)
    timings = {"capture": frame.read_seconds, **tracker.timings}
    return Result(frame=frame, faces=faces, timings=timings, capped=tracker.capped)

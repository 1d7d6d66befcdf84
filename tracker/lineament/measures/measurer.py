"""From observations to faces."""

from dataclasses import replace
from typing import Any

from lineament.measures.base import Context
from lineament.measures.face import Face
from lineament.measures.pose import HeadPose
from lineament.measures.table import MEASURES
from lineament.tracking.observation import Observation
from lineament.tracking.track import GRACE_SECONDS


class _FaceMeasures:
    """One face's own instance of each measure."""

    def __init__(self) -> None:
        self.by_name = {measure.name: measure() for measure in MEASURES}
        self.seen_at = 0.0

    def update(self, observation: Observation, context: Context) -> Face:
        self.seen_at = observation.clock
        values: dict[str, Any] = {}
        for name, measure in self.by_name.items():
            values[name] = measure.update(observation, values, context)
        return Face(id=observation.id, fit=observation.fit, values=values)


class Measurer:
    """Give it each frame's observations, in order. `context` may be replaced between frames."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.forget_faces()

    def forget_faces(self) -> None:
        self._by_id: dict[int, _FaceMeasures] = {}
        self._first_id: int | None = None

    def update(self, observations: list[Observation]) -> list[Face]:
        self._first_id = observations[0].id if observations else None
        faces = []
        newcomers_at = None
        for observation in observations:
            if observation.id not in self._by_id:
                self._by_id[observation.id] = _FaceMeasures()
                newcomers_at = observation.clock
            faces.append(self._by_id[observation.id].update(observation, self.context))
        if newcomers_at is not None:
            self._forget_unseen_since(newcomers_at - GRACE_SECONDS)
        return faces

    def recentre(self) -> None:
        """Take the pose of the last frame's first face as neutral, if it had a face."""
        if self._first_id is not None:
            head = self._by_id[self._first_id].by_name[HeadPose.name]
            assert isinstance(head, HeadPose)
            self.context = replace(self.context, neutral_pose=head.uncentred)

    def _forget_unseen_since(self, clock: float) -> None:
        self._by_id = {
            id_: measures for id_, measures in self._by_id.items() if measures.seen_at >= clock
        }

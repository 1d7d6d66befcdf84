"""From observations to faces."""

from typing import Any

from lineament.measures.base import Context
from lineament.measures.face import Face
from lineament.measures.table import MEASURES
from lineament.tracking.main_face import MainFace
from lineament.tracking.observation import Observation, Sightings
from lineament.tracking.track import GRACE_SECONDS


class _FaceMeasures:
    """One face's own instance of each measure."""

    def __init__(self) -> None:
        self.by_name = {measure.name: measure() for measure in MEASURES}
        self.seen_at = 0.0

    def update(self, observation: Observation, context: Context, is_main: bool) -> Face:
        self.seen_at = observation.clock
        values: dict[str, Any] = {}
        for name, measure in self.by_name.items():
            values[name] = measure.update(observation, values, context)
        return Face(
            id=observation.id,
            is_main=is_main,
            fit=observation.fit,
            values=values,
            reading=observation.reading,
        )


class Measurer:
    """Give it each frame's observations, in order. `context` may be replaced between frames."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.forget_faces()

    def forget_faces(self) -> None:
        self._by_id: dict[int, _FaceMeasures] = {}
        self._main_face = MainFace()
        self._main_id: int | None = None

    def update(self, sightings: Sightings) -> list[Face]:
        self._main_id = self._main_face.update(sightings, self.context.settings.main_face)
        known = len(self._by_id)
        faces = []
        for observation in sightings.observations:
            if observation.id not in self._by_id:
                self._by_id[observation.id] = _FaceMeasures()
            is_main = observation.id == self._main_id
            faces.append(self._by_id[observation.id].update(observation, self.context, is_main))
        if len(self._by_id) > known:
            self._forget_unseen_since(sightings.clock - GRACE_SECONDS)
        return faces

    def recentre(self) -> None:
        """Take the last frame's main face as neutral, if it had one."""
        if self._main_id is not None:
            for measure in self._by_id[self._main_id].by_name.values():
                self.context = measure.recentred(self.context)

    def _forget_unseen_since(self, clock: float) -> None:
        self._by_id = {
            id_: measures for id_, measures in self._by_id.items() if measures.seen_at >= clock
        }

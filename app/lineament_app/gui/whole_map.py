"""The picked landmark's map over the whole face."""

from lineament import Step
from lineament.arrays import Image
from lineament.responses.experts import HogExperts
from lineament.responses.network import LearnedFilters
from lineament.responses.whole_maps import PlacedMap, WholeMapper
from lineament_app.gui.state import State


class WholeMaps:
    def __init__(self, state: State) -> None:
        self._state = state
        self._model: object = None
        self._mappers: dict[object, WholeMapper] = {}
        """By their filters."""

    def of(self, image: Image, step: Step) -> PlacedMap | None:
        """None unless a landmark is picked.

        GFRM's step has only the window that it read. So has a hidden picture, whose edges a whole
        map would give away.
        """
        landmark = self._state.look.landmark
        tracker = self._state.status.tracker
        if landmark is None or tracker is None:
            return None
        filters = step.stage.filters if step.stage else None
        if not (self._state.look.picture and isinstance(filters, HogExperts | LearnedFilters)):
            return PlacedMap.of(step.response_maps, landmark)
        if tracker.model is not self._model:
            self._model = tracker.model
            self._mappers.clear()
        if filters not in self._mappers:
            self._mappers[filters] = WholeMapper(filters, tracker.model.face_space)
        return self._mappers[filters].map_of(image, step.points, landmark)

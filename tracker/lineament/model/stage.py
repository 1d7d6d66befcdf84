"""One step of DFRM's cascade."""

from dataclasses import dataclass

from lineament.errors import ModelError
from lineament.model.updates import ParameterUpdate, PointUpdate, YawViews
from lineament.responses.experts import HogExperts
from lineament.responses.map_model import MapModel
from lineament.responses.network import LearnedFilters
from lineament.responses.patches import HogPatches
from lineament.shapes.scheme import POINTS

Filters = HogExperts | LearnedFilters | HogPatches
Update = PointUpdate | ParameterUpdate


@dataclass(frozen=True, eq=False)
class Stage:
    """Filters make response maps, the map model makes a vector of them, and the update a shape.

    Stages may share their filters and map model.
    """

    filters: Filters
    map_model: MapModel
    update: Update

    def __post_init__(self) -> None:
        views, _, inputs = self.update.weights.shape
        map_model = self.map_model
        maps_match = map_model.means.shape == (self.filters.views, POINTS, self.filters.map_size)
        # An update reads the maps' weights, with or without the centres that follow them.
        inputs_match = inputs in (map_model.weight_count, map_model.vector_size)
        if not (maps_match and inputs_match and views == self.filters.views):
            raise ModelError("a stage's filters, map model and update do not match")

    @property
    def views(self) -> YawViews | None:
        """The views of the 3D shape model, if the update works on that model's parameters."""
        return self.update.views if isinstance(self.update, ParameterUpdate) else None

"""A trained model: immutable data, which any number of fitters and threads may share."""

from dataclasses import dataclass

import numpy as np

from lineament.arrays import Floats, seal_weights
from lineament.backends.layout import POINTS
from lineament.errors import ModelError
from lineament.fitters.updates import ParameterUpdate, PointUpdate, YawViews
from lineament.responses.census import PctScorer
from lineament.responses.experts import HogExperts
from lineament.responses.holistic import HolisticModel
from lineament.responses.map_model import MapModel
from lineament.responses.network import LearnedFilters
from lineament.responses.patches import HogPatches
from lineament.shapes.model3d import ShapeModel3D
from lineament.shapes.similarity import FaceFrame

Filters = HogExperts | LearnedFilters | HogPatches
Update = PointUpdate | ParameterUpdate
MOST_STAGES = 64


@dataclass(frozen=True, eq=False)
class Stage:
    """One step of DFRM. Stages may share their filters and map model."""

    filters: Filters
    map_model: MapModel
    update: Update

    def __post_init__(self) -> None:
        maps = self.filters.views, POINTS, self.filters.map_size
        views, _, inputs = self.update.weights.shape
        known = (self.map_model.weight_count, self.map_model.vector_size)
        if self.map_model.means.shape != maps or views != self.filters.views or inputs not in known:
            raise ModelError("a stage's filters, map model and update do not match")

    @property
    def views(self) -> YawViews | None:
        return self.update.views if isinstance(self.update, ParameterUpdate) else None


@dataclass(frozen=True, eq=False)
class Confidence:
    """The chance that a fit lies on a face: a logistic of the tracking stages' responses."""

    weights: Floats
    """`(tracking stages, 68)`."""
    bias: float

    def __post_init__(self) -> None:
        seal_weights("the confidence weights", self.weights, None, POINTS)

    def of(self, responses: Floats) -> float:
        """`responses` is one face's `(stages, 68)`, and ends with the tracking stages."""
        log_odds = float(np.vdot(self.weights, responses[-len(self.weights) :])) + self.bias
        return 0.5 + 0.5 * float(np.tanh(log_odds / 2))


@dataclass(frozen=True, eq=False)
class Model:
    frame: FaceFrame
    shape_model: ShapeModel3D
    stages: tuple[Stage, ...]
    track_from: int
    """The first stage for a face whose shape in the frame before is known."""
    keep_best: bool
    """Return the best-scoring step (Algorithm 2) and not the last."""
    confidence: Confidence
    recipe: str
    """The settings that it was trained with, as JSON."""
    holistic: HolisticModel | None = None
    sdm: "Model | None" = None
    pct_scorers: tuple[PctScorer, ...] = ()
    pct_start: "Model | None" = None
    """The coarse stages that the PCT methods start from."""

    def __post_init__(self) -> None:
        if not 0 <= self.track_from < len(self.stages) <= MOST_STAGES:
            raise ModelError("its number of stages, or its first tracking stage, is out of range")
        if any(stage.views is not self.views for stage in self.stages):
            raise ModelError("its stages disagree about the shape model")
        if len(self.confidence.weights) != len(self.stages) - self.track_from:
            raise ModelError("its confidence weights do not match its stages")
        if self.pct_scorers and self.pct_start is None:
            raise ModelError("its PCT methods have nothing to start from")

    @property
    def views(self) -> YawViews | None:
        return self.stages[0].views

"""A trained model: immutable data, which any number of fitters and threads may share."""

from dataclasses import dataclass

import numpy as np

from lineament.arrays import Buffer, Floats, seal_weights
from lineament.backends.cpu.compiler import clamp, exponential, kernel
from lineament.errors import ModelError
from lineament.finding.scout import Scout
from lineament.model.updates import ParameterUpdate, PointUpdate, YawViews
from lineament.responses.census import PctScorer
from lineament.responses.experts import HogExperts
from lineament.responses.holistic import HolisticModel
from lineament.responses.map_model import MapModel
from lineament.responses.network import LearnedFilters
from lineament.responses.patches import HogPatches
from lineament.shapes.model3d import ShapeModel3D
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import FaceSpace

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
    """Logistics of the tracking stages' responses, calibrated on good and bad fits."""

    weights: Floats
    """`(69, tracking stages * 68)`: a row for each landmark, then one for the whole face."""
    biases: Floats

    def __post_init__(self) -> None:
        seal_weights("the confidence weights", self.weights, POINTS + 1, None)
        seal_weights("the confidence biases", self.biases, POINTS + 1)

    @staticmethod
    def unsure(stages: int) -> "Confidence":
        zeros = np.zeros((POINTS + 1, stages * POINTS), np.float32)
        return Confidence(zeros, zeros[:, 0].copy())

    def of(self, responses: Floats) -> tuple[float, Floats]:
        """The chance that a fit lies on a face, and that each landmark shows and is in its place.

        `responses` is the fit's `(stages, 68)`, and ends with the tracking stages.
        """
        chances = judge(responses.ravel(), self.weights, self.biases)
        return float(chances[-1]), chances[:-1]


@dataclass(frozen=True, eq=False)
class Model:
    face_space: FaceSpace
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
    scout: Scout | None = None
    """It tells the search where to look. A model that has none borrows `default`'s."""

    def __post_init__(self) -> None:
        if not 0 <= self.track_from < len(self.stages) <= MOST_STAGES:
            raise ModelError("its number of stages, or its first tracking stage, is out of range")
        if any(stage.views is not self.views for stage in self.stages):
            raise ModelError("its stages disagree about the shape model")
        if self.confidence.weights.shape[1] != POINTS * (len(self.stages) - self.track_from):
            raise ModelError("its confidence weights do not match its stages")
        if self.pct_scorers and self.pct_start is None:
            raise ModelError("its PCT methods have nothing to start from")

    @property
    def views(self) -> YawViews | None:
        return self.stages[0].views


@kernel
def judge(responses: Buffer, weights: Buffer, biases: Buffer) -> Buffer:
    """Logistics of the roots of the last responses. Roots spread out the low values that matter."""
    roots, chances = np.sqrt(responses[-weights.shape[1] :]), np.empty(len(biases), np.float32)
    for row in range(len(biases)):
        log_odds = biases[row]
        for index in range(len(roots)):
            log_odds += weights[row, index] * roots[index]
        chances[row] = 1 / (1 + exponential(clamp(-log_odds, np.float32(-30), np.float32(30))))
    return chances

"""A trained model: immutable data, which any number of fitters and threads may share."""

from dataclasses import dataclass

from lineament.errors import ModelError
from lineament.finding.scout import Scout
from lineament.model.confidence import Confidence
from lineament.model.stage import Stage
from lineament.model.updates import YawViews
from lineament.responses.census import PctScorer
from lineament.responses.expressions import Expressions
from lineament.responses.holistic import HolisticModel
from lineament.shapes.model3d import ShapeModel3D
from lineament.shapes.pose import PoseCorrection, PoseSolver
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import FaceSpace

MOST_STAGES = 64


@dataclass(frozen=True, eq=False)
class Model:
    """DFRM's cascade, and the weights of whichever other methods were trained with it."""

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
    """GFRM's texture models."""
    sdm: "Model | None" = None
    """SDM's cascade."""
    pct_scorers: tuple[PctScorer, ...] = ()
    pct_start: "Model | None" = None
    """The coarse stages that the PCT methods start from."""
    scout: Scout | None = None
    """It tells the search where to look. A model that has none borrows `default`'s."""
    pose_correction: PoseCorrection | None = None
    expressions: Expressions | None = None
    """It reads the pupils and the blendshapes. A model that has none borrows none."""

    def __post_init__(self) -> None:
        if not 0 <= self.track_from < len(self.stages) <= MOST_STAGES:
            raise ModelError("its number of stages, or its first tracking stage, is out of range")
        if any(stage.views is not self.views for stage in self.stages):
            raise ModelError("its stages disagree about the shape model")
        if self.confidence.response_count != POINTS * (len(self.stages) - self.track_from):
            raise ModelError("its confidence weights do not match its stages")
        if self.pct_scorers and self.pct_start is None:
            raise ModelError("its PCT methods have nothing to start from")

    def pose_solver(self) -> PoseSolver:
        return PoseSolver(self.shape_model, self.pose_correction)

    @property
    def views(self) -> YawViews | None:
        """The views of the 3D shape model, if the stages work on that model's parameters."""
        return self.stages[0].views

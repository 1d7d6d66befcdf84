"""What the tracker says about a face."""

from dataclasses import dataclass

from lineament.arrays import Floats
from lineament.fitters.base import Fit
from lineament.shapes.pose import Pose


@dataclass(frozen=True, eq=False)
class Face:
    id: int
    """From 0. It stays with a face while it is tracked, and through a short absence."""
    points: Floats
    """`(68, 2)` float32, smoothed: x then y, 0-based, in iBUG's order."""
    pose: Pose
    eye_openness: tuple[float, float]
    """The eye on the image's left, then the other: 0 is shut, 1 is this face's usual."""
    blinking: bool
    """Both eyes are shut."""
    mouth_openness: float
    """The gap between the lips: 0 is shut, 1 is wide open."""
    fit: Fit

    @property
    def raw_points(self) -> Floats:
        """This frame's fit, before smoothing."""
        return self.fit.points

    @property
    def confidence(self) -> float:
        """The chance that the points lie on a face."""
        return self.fit.confidence

    @property
    def point_confidence(self) -> Floats:
        """`(68,)`, 0 to 1: low where a landmark is covered or unclear."""
        return self.fit.point_confidence

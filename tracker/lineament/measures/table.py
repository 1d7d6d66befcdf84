"""The table of measures. A new value of a face is one class, listed here."""

from lineament.measures.base import Measure
from lineament.measures.openness import Blinking, EyeOpenness, MouthOpenness
from lineament.measures.points import PointConfidence, Points
from lineament.measures.pose import CameraPose, HeadPose

MEASURES: list[type[Measure]] = [
    Points,
    PointConfidence,
    HeadPose,
    CameraPose,
    EyeOpenness,
    Blinking,
    MouthOpenness,
]
"""In the order in which they run, so that each may read those above it."""

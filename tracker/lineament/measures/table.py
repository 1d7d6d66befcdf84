"""The table of measures. A new value of a face is one class, listed here."""

from lineament.measures.base import Measure
from lineament.measures.blendshapes import Blendshapes
from lineament.measures.eyes import Blinking, EyeOpenness, EyeStates
from lineament.measures.gaps import MouthOpenness
from lineament.measures.gaze import CameraGaze, EyeTurn, LineOfSight, Pupils
from lineament.measures.points import PointConfidence, Points
from lineament.measures.pose import CameraPose, HeadPose, Points3D

MEASURES: list[type[Measure]] = [
    Points,
    PointConfidence,
    HeadPose,
    CameraPose,
    EyeOpenness,
    EyeStates,
    Blinking,
    MouthOpenness,
    Pupils,
    EyeTurn,
    LineOfSight,
    CameraGaze,
    Blendshapes,
    Points3D,
]
"""In the order in which they run, so that each may read those above it."""

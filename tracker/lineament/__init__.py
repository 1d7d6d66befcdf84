"""Lineament: a real-time face tracker that shows how it fits."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lineament.drawing.marking import draw
    from lineament.errors import LineamentError
    from lineament.fitters.base import Fit, Step
    from lineament.measures.face import Face
    from lineament.pipeline.playthrough import track
    from lineament.shapes.pose import Pose
    from lineament.sources.frames import Frame
    from lineament.sources.opening import open_source
    from lineament.tracker import Tracker, align
    from lineament.tracking.aligner import Aligner

# Without this, some cameras take 20 s to open on Windows. OpenCV reads it as it is imported.
os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")

__all__ = [
    "Aligner", "Face", "Fit", "Frame", "LineamentError", "Pose", "Step", "Tracker", "align",
    "draw", "open_source", "track",
]  # fmt: skip

# Imported on first use: numba and OpenCV take far longer to load than `--help` may.
_HOMES = {
    "Aligner": "tracking.aligner",
    "Face": "measures.face",
    "Fit": "fitters.base",
    "Frame": "sources.frames",
    "LineamentError": "errors",
    "Pose": "shapes.pose",
    "Step": "fitters.base",
    "Tracker": "tracker",
    "align": "tracker",
    "draw": "drawing.marking",
    "open_source": "sources.opening",
    "track": "pipeline.playthrough",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("lineament")
    if name not in _HOMES:
        raise AttributeError(f"module 'lineament' has no attribute {name!r}")
    return getattr(import_module(f"lineament.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

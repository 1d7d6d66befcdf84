"""The scout: a small network whose one response map says where in a frame faces may be."""

import math
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Floats
from lineament.backends.layers import Architecture
from lineament.errors import ModelError
from lineament.responses.network import Network

ODDS, ACROSS, DOWN, OCTAVES, ROLL, OUTPUTS = range(6)
"""What each cell says: a face's log-odds; its centre from the cell's, in cells; its width over
the architecture's, in octaves; and its roll, in radians."""

_DARKEST, _MIDDLE = 6.0, 90.0  # grey levels


@dataclass(frozen=True, eq=False)
class Scout(Network):
    """It sees faces from the architecture's `face_width` to twice that, on their side at most."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_scout(self.architecture)


def check_scout(architecture: Architecture) -> None:
    if architecture.layers[-1].channels != OUTPUTS:
        raise ModelError(f"the scout's last layer must have {OUTPUTS} channels")
    per_pixel = architecture.activations / architecture.crop**2
    if architecture.face_width > 32 or architecture.coarsest > 32 or per_pixel > 32:
        raise ModelError("the scout is too large to run on whole frames")


def toned(grey: Floats) -> Floats:
    """The scout's input. In logarithms, dim light is only an offset."""
    return np.log(grey + np.float32(_DARKEST), dtype=np.float32) - np.float32(math.log(_MIDDLE))

"""What the expression networks read from one face in one frame."""

from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats
from lineament.responses.scene import ResponseMaps

# The columns of `Reading.eyes`.
SHUT = 0
"""The chance that it is shut."""
HIDDEN = 1
"""The chance that it is covered, or turned away."""
GAP = 2
"""The gap between its lids, as a share of `WIDEST_GAP`."""
STATES = 3
"""How many those are."""
WIDEST_GAP = 0.12  # face widths


class Reading(NamedTuple):
    """What one frame's pixels say of a face. The image's left eye comes first."""

    pupils: Floats
    """`(2, 2)`, in pixels."""
    eyes: Floats
    """`(2, STATES)`."""
    shapes: Floats
    """Each of `SHAPES`, from 0 to 1."""
    maps: Floats
    """`(2, cells, cells)`: the chance that each pupil is in each cell, upright with the face."""
    placements: Floats
    """`(2, 4)`, of those maps."""
    spacing: float
    """Widths of an eye's crop per cell."""
    resting: Floats
    """The model's."""

    def response_maps(self) -> ResponseMaps:
        """The pupils' maps, each with a peak of 1 if its eye is surely open."""
        is_open = (1 - self.eyes[:, SHUT]) * (1 - self.eyes[:, HIDDEN])
        gains = is_open / self.maps.max(axis=(1, 2))
        unplaced = ResponseMaps(
            maps=self.maps * gains[:, None, None],
            centres=np.zeros((2, 2), np.float32),
            placement=self.placements[0],
            spacing=self.spacing,
        )
        return unplaced._replace(centres=unplaced.to_face(self.placements[:, 2:]))

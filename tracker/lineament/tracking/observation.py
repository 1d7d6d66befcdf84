"""What tracking hands on to the measures."""

from typing import NamedTuple

from lineament.arrays import Floats
from lineament.fitters.base import Fit
from lineament.responses.reading import Reading
from lineament.shapes.spot import Spot


class Observation(NamedTuple):
    """One face in one frame: who it is, and its raw fit. It can be kept, and measured again."""

    id: int
    fit: Fit
    spot: Spot
    frame_size: tuple[int, int]
    """Width and height."""
    clock: float
    """Seconds, on a clock that never stops or runs back."""
    seconds: float
    """Since this face's last observation; 0 if it was just found, and so may have jumped."""
    steady_points: Floats | None = None
    """The fit's points, smoothed already with the frames on both sides, where those are known."""
    reading: Reading | None = None
    """What the pixels say of its eyes and mouth, if the model reads them."""


class Sightings(NamedTuple):
    """One frame's observations, by id."""

    observations: list[Observation]
    clock: float
    shot: int
    """How many cuts came before it."""
    afresh: bool
    """It does not follow from the frame before: it is the first, or after a cut or a break."""

    def of(self, id_: int) -> Observation | None:
        for observation in self.observations:
            if observation.id == id_:
                return observation
        return None

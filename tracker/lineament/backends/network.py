"""A list of layers with its weights."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lineament.arrays import Floats, seal_weights
from lineament.backends.layers import Architecture
from lineament.backends.quantisation import RANGE_COLUMNS, WholeLayer, quantised
from lineament.errors import ModelError

_LARGEST_RANGE = 1e6


@dataclass(frozen=True, eq=False)
class Network:
    architecture: Architecture
    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    ranges: Floats | None = field(default=None, kw_only=True)
    """What each layer's values span. With them it runs in int8, and without them in floats."""

    def __post_init__(self) -> None:
        wiring = self.architecture.wiring
        if not len(wiring) == len(self.weights) == len(self.biases):
            raise ModelError("the network's weights do not match its layers")
        for wire, weights, biases in zip(wiring, self.weights, self.biases, strict=True):
            seal_weights("a layer's weights", weights, *wire.weight_shape)
            seal_weights("a layer's biases", biases, wire.layer.channels)
        if self.ranges is not None:
            seal_weights("the network's ranges", self.ranges, 1 + len(wiring), RANGE_COLUMNS)
            if np.abs(self.ranges).max() > _LARGEST_RANGE:
                raise ModelError("the network's ranges are too wide")
            if any(wire.layer.add == 0 for wire in wiring):
                raise ModelError("a network in int8 cannot add the crop to a layer")

    @cached_property
    def whole_layers(self) -> list[WholeLayer]:
        """Its layers in int8; none if it runs in floats."""
        if self.ranges is None:
            return []
        return quantised(self.architecture, self.weights, self.biases, self.ranges)

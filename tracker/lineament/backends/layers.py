"""A network's list of layers: the one description that PyTorch, onnxruntime and CUDA all read."""

import math
from dataclasses import dataclass
from functools import cached_property

from lineament.errors import ModelError

_MOST_ACTIVATIONS = 1 << 23


@dataclass(frozen=True)
class Layer:
    """`relu(convolve(source) + add)`. Layers count from 1; 0 is the grey crop."""

    channels: int
    kernel: int = 1
    stride: int = 1
    depthwise: bool = False
    relu: bool = True
    source: int | None = None
    """The layer to convolve, if not the one before."""
    add: int | None = None
    """A layer to add before the ReLU. One of half the size is enlarged by repeating it."""


@dataclass(frozen=True)
class Wiring:
    """A layer with its place in the network worked out."""

    layer: Layer
    source: int
    side: int
    padding: int
    weight_shape: tuple[int, int, int, int]
    enlarge: int
    """By how much the added layer is enlarged: 1 or 2, or 0 with none."""


@dataclass(frozen=True)
class Architecture:
    crop: int
    face_width: float
    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        if not 8 <= self.face_width <= self.crop <= 512:
            raise ModelError("the network's crop must hold the face and be at most 512 px")
        if not self.layers or self.cells < 2:
            raise ModelError("the network's last layer must be at least 2 cells wide")
        if self.activations > _MOST_ACTIVATIONS:
            raise ModelError("the network is too large")

    @cached_property
    def wiring(self) -> tuple[Wiring, ...]:
        outputs, wiring = [(1, self.crop)], []
        for number, layer in enumerate(self.layers, 1):
            source = number - 1 if layer.source is None else layer.source
            if not (0 <= source < number and 0 <= (layer.add or 0) < number):
                raise ModelError(f"layer {number} reads a layer that does not come before it")
            channels, side = outputs[source]
            if not 1 <= layer.stride <= layer.kernel <= 15 or side % layer.stride:
                raise ModelError(f"layer {number} has a stride that does not fit")
            if layer.stride == 1 and layer.kernel % 2 == 0:
                raise ModelError(f"layer {number} needs an odd kernel")
            if layer.channels < 1 or (layer.depthwise and layer.channels != channels):
                raise ModelError(f"layer {number} has the wrong number of channels")
            side, enlarge = side // layer.stride, 0
            if layer.add is not None:
                enlarge = 1 if outputs[layer.add][1] == side else 2
                if outputs[layer.add] != (layer.channels, side / enlarge):
                    raise ModelError(f"layer {number} adds a layer of another shape")
            shape = (layer.channels, 1 if layer.depthwise else channels, layer.kernel, layer.kernel)
            padding = (layer.kernel - layer.stride + 1) // 2
            wiring.append(Wiring(layer, source, side, padding, shape, enlarge))
            outputs.append((layer.channels, side))
        return tuple(wiring)

    @property
    def activations(self) -> int:
        return sum(wire.layer.channels * wire.side**2 for wire in self.wiring)

    @property
    def coarsest(self) -> int:
        """The largest stride of any layer. An input's sides must be multiples of it."""
        return math.lcm(*(self.crop // wire.side for wire in self.wiring))

    @property
    def cells(self) -> int:
        """The side of the output."""
        return self.wiring[-1].side

    @property
    def spacing(self) -> float:
        """Face widths per output cell."""
        return self.crop / self.cells / self.face_width

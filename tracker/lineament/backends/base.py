"""What a back end offers. Everything above this line is written once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lineament.arrays import Buffer, Floats
from lineament.backends.layers import Architecture

Kernel = Callable[..., None]
Work = Callable[[], None]


class Shared(NamedTuple):
    """A buffer that the host fills or reads. On the CPU its two sides are one array."""

    host: NDArray[Any]
    device: Buffer


class Backend(ABC):
    """Memory and kernels of one device, for one thread at a time.

    The CPU's kernels document the arguments, and `layout` the buffers. A kernel only writes into
    the buffers that it is given, so that a sequence of them can be recorded and replayed.
    """

    name: str
    description: str
    batch: int
    """How many faces to fit at once."""

    place: Kernel
    find_spans: Kernel
    warp: Kernel
    hog: Kernel
    respond: Kernel
    standardise: Kernel
    locate: Kernel
    project: Kernel
    regress: Kernel
    draw_shapes: Kernel
    advance: Kernel
    pose_shapes: Kernel
    read_responses: Kernel
    gather_patches: Kernel
    """On the CPU only."""

    def __init__(self) -> None:
        self._constants: dict[int, tuple[NDArray[Any], Buffer]] = {}

    def constant(self, array: NDArray[Any]) -> Buffer:
        """A model's array on the device, copied there once."""
        if id(array) not in self._constants:
            # Holding the array keeps its id from being reused.
            self._constants[id(array)] = array, self.copy(array)
        return self._constants[id(array)][1]

    def zeros(self, *shape: int, dtype: DTypeLike = np.float32) -> Buffer:
        return self.copy(np.zeros(shape, dtype))

    @abstractmethod
    def copy(self, array: NDArray[Any]) -> Buffer: ...

    @abstractmethod
    def fetch(self, buffer: Buffer) -> NDArray[Any]:
        """A copy on the host, of a buffer that no work is writing."""

    @abstractmethod
    def shared(self, *shape: int, dtype: DTypeLike = np.float32) -> Shared: ...

    @abstractmethod
    def network(
        self,
        architecture: Architecture,
        weights: Sequence[Floats],
        biases: Sequence[Floats],
        crops: Buffer,
    ) -> tuple[Work, Buffer]:
        """The work of running a network on `crops`, and the buffer that takes its output."""

    @abstractmethod
    def record(self, work: Work, inputs: Sequence[Shared], outputs: Sequence[Shared]) -> Work:
        """A call that sends `inputs`, does `work`, and returns with `outputs` on the host."""

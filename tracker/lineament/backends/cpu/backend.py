"""The CPU as a back end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lineament.arrays import Buffer, Floats
from lineament.backends.base import Backend, Shared, Work
from lineament.backends.cpu import crops, hog, maps, updates
from lineament.backends.layers import Architecture

_CACHE_LINE = 64


class CpuBackend(Backend):
    name, description = "cpu", "CPU"
    batch = 1  # one face's buffers stay in the cache

    def __init__(self) -> None:
        super().__init__()
        self.place, self.warp, self.standardise = crops.place, crops.warp, crops.standardise
        self.find_spans, self.hog, self.respond = hog.find_spans, hog.hog, hog.respond
        self.locate, self.project = maps.locate, maps.project
        self.read_responses = maps.read_responses
        self.regress, self.draw_shapes = updates.regress, updates.draw_shapes
        self.advance, self.pose_shapes = updates.advance, updates.pose_shapes

    def copy(self, array: NDArray[Any]) -> Buffer:
        memory = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
        start = -memory.ctypes.data % _CACHE_LINE
        aligned = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
        aligned[...] = array
        return aligned

    def fetch(self, buffer: Buffer) -> NDArray[Any]:
        return np.array(buffer)

    def shared(self, *shape: int, dtype: DTypeLike = np.float32) -> Shared:
        array = self.zeros(*shape, dtype=dtype)
        return Shared(array, array)

    def network(
        self,
        architecture: Architecture,
        weights: Sequence[Floats],
        biases: Sequence[Floats],
        crops: Buffer,
    ) -> tuple[Work, Buffer]:
        from lineament.backends.cpu.network import bind_network  # onnxruntime is slow to import

        cells = architecture.cells
        logits = self.zeros(len(crops), architecture.layers[-1].channels, cells, cells)
        return bind_network(architecture, weights, biases, crops[:, None], logits), logits

    def record(self, work: Work, inputs: Sequence[Shared], outputs: Sequence[Shared]) -> Work:
        return work

"""An NVIDIA GPU as a back end: pinned buffers, and all the work of a fit in one CUDA graph."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import cupy
import cupyx
import numpy as np
from numpy.typing import DTypeLike, NDArray

from lineament.arrays import Buffer, Floats
from lineament.backends.base import Backend, Shared, Work
from lineament.backends.layers import Architecture
from lineament.backends.layout import ORIENTATIONS

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)  # cupyx.jit calls itself experimental
    from lineament.backends.cuda import kernels

_BLOCK = 64  # small, so that the few thousand threads of one face spread over the whole GPU


def _launch(kernel: Any, threads: int, *arguments: Any) -> None:
    single = [np.float32(value) if isinstance(value, float) else value for value in arguments]
    typed = [np.int32(value) if isinstance(value, int) else value for value in (*single, threads)]
    kernel((math.ceil(threads / _BLOCK),), (_BLOCK,), tuple(typed))


class CudaBackend(Backend):
    name = "cuda"
    batch = 16

    def __init__(self) -> None:
        super().__init__()
        properties = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())
        self.description = properties["name"].decode()
        self._stream = cupy.cuda.Stream(non_blocking=True)
        self._scratches: dict[tuple[int, ...], Buffer] = {}

    def copy(self, array: NDArray[Any]) -> Buffer:
        with self._stream:
            buffer = cupy.array(np.ascontiguousarray(array))
        self._stream.synchronize()
        return buffer

    def fetch(self, buffer: Buffer) -> NDArray[Any]:
        return np.asarray(cupy.asnumpy(buffer, self._stream))

    def shared(self, *shape: int, dtype: DTypeLike = np.float32) -> Shared:
        return Shared(cupyx.zeros_pinned(shape, dtype), self.zeros(*shape, dtype=dtype))

    def record(self, work: Work, inputs: Sequence[Shared], outputs: Sequence[Shared]) -> Work:
        runtime, stream = cupy.cuda.runtime, self._stream
        with stream:
            work()  # compiles and allocates, neither of which may happen during capture
            stream.synchronize()
            stream.begin_capture()
            try:
                # CuPy's own copies refuse to be captured, as they cannot know the memory is pinned.
                for host, device in inputs:
                    ends = device.data.ptr, host.ctypes.data
                    runtime.memcpyAsync(*ends, host.nbytes, runtime.memcpyHostToDevice, stream.ptr)
                work()
                for host, device in outputs:
                    ends = host.ctypes.data, device.data.ptr
                    runtime.memcpyAsync(*ends, host.nbytes, runtime.memcpyDeviceToHost, stream.ptr)
            finally:
                graph = stream.end_capture()

        def replay(_kept_alive: object = (work, inputs, outputs)) -> None:
            graph.launch(stream)
            stream.synchronize()

        return replay

    def network(
        self,
        architecture: Architecture,
        weights: Sequence[Floats],
        biases: Sequence[Floats],
        crops: Buffer,
    ) -> tuple[Work, Buffer]:
        outputs, calls = [crops.reshape(len(crops), 1, *crops.shape[1:])], []
        for wire, weight, bias in zip(architecture.wiring, weights, biases, strict=True):
            layer = wire.layer
            out = self.zeros(len(crops), layer.channels, wire.side, wire.side)
            filters = self.constant(weight), self.constant(bias), layer.stride, wire.padding
            after = outputs[layer.add or 0], wire.enlarge, 0.0 if layer.relu else -math.inf
            calls.append((out.size, outputs[wire.source], *filters, *after, out))
            outputs.append(out)

        def run() -> None:
            for call in calls:
                _launch(kernels.convolve, *call)

        return run, outputs[-1]

    def _scratch(self, *shape: int) -> Buffer:
        """Memory between two kernels. They run in order on one stream, so one buffer serves all."""
        if shape not in self._scratches:
            self._scratches[shape] = self.zeros(*shape)
        return self._scratches[shape]

    def place(self, *arguments: Any) -> None:
        _launch(kernels.place, arguments[-1].size // 2, *arguments)

    def find_spans(self, *_arguments: Any) -> None:
        """A GPU computes a whole crop sooner than it finds the part that is needed."""

    def warp(self, *arguments: Any) -> None:
        *source, _spans, crops = arguments
        _launch(kernels.warp, crops.size, *source, crops)

    def hog(self, crops: Buffer, _spans: Buffer, _patch: int, features: Buffer) -> None:
        cells = features.size // features.shape[1]
        _launch(kernels.hog_cells, cells * ORIENTATIONS, crops, features)
        _launch(kernels.hog_sums, cells, features)

    def respond(self, *arguments: Any) -> None:
        features, centres, width, weights, biases, views, maps = arguments
        faces, points, window, _ = maps.shape
        scores = self._scratch(faces, points, window + 1, window + 1)
        sizes = features.shape[2], window + weights.shape[3]
        _launch(kernels.score, scores.size, features, centres, width, weights, views, scores)
        _launch(kernels.respond, maps.size, scores, centres, width, *sizes, biases, views, maps)

    def standardise(self, crops: Buffer) -> None:
        sums = self._scratch(*crops.shape[:2], 2)
        _launch(kernels.sum_columns, sums.size // 2, crops, sums)
        _launch(kernels.standardise, crops.size, crops, sums)

    def locate(self, logits: Buffer, spacing: float, gain: float, *out: Buffer) -> None:
        sums = self._scratch(*logits.shape[:3], 2)
        _launch(kernels.sum_odds, sums.size // 2, logits, sums)
        _launch(kernels.locate, out[-1].size, logits, spacing, gain, sums, *out)

    def project(self, maps: Buffer, means: Buffer, bases: Buffer, *rest: Buffer) -> None:
        threads = len(maps) * bases.shape[1] * bases.shape[2]
        _launch(kernels.project, threads, maps, means, bases, *rest)

    def regress(self, *arguments: Buffer) -> None:
        vectors, weights, biases, views, out = arguments
        parts = self._scratch(*out.shape, kernels.LANES)
        _launch(kernels.regress_parts, parts.size, vectors, weights, views, parts)
        _launch(kernels.regress, out.size, parts, biases, views, out)

    def draw_shapes(self, *arguments: Buffer) -> None:
        _launch(kernels.draw_shapes, arguments[-1].size // 2, *arguments)

    def advance(self, *arguments: Buffer) -> None:
        _launch(kernels.advance, len(arguments[0]), *arguments)

    def pose_shapes(self, *arguments: Buffer) -> None:
        _launch(kernels.pose_shapes, arguments[-1].size // 2, *arguments)

    def read_responses(self, *arguments: Any) -> None:
        _launch(kernels.read_responses, arguments[-1].size, *arguments)

"""The GPU's memory, and the pinned host memory that mirrors some of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cupy
import cupyx
import numpy as np
from cupy.cuda import runtime
from numpy.typing import DTypeLike, NDArray

from lineament.arrays import Buffer
from lineament.backends.base import Shared

_ALIGNMENT = 256
_SPARE_BYTES = 1 << 20
"""The room that a new block leaves for the shared buffers that follow."""


@dataclass
class _Run:
    """Bytes that lie side by side both on the host and on the GPU."""

    host_address: int
    device_address: int
    size: int
    block: Any


class Memory:
    """It allocates and copies on one stream, which orders that with the kernels.

    Shared buffers are cut one after another from large blocks, because each copy across the bus
    has a fixed cost of several microseconds, and neighbours can travel in one.
    """

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._free: Shared | None = None
        """What is left of the newest block, as bytes."""

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Buffer:
        # Not from CuPy's pool, which would keep the memory for this stream after the stream's end.
        size = math.prod(shape) * np.dtype(dtype).itemsize
        pointer = cupy.cuda.MemoryPointer(cupy.cuda.Memory(size), 0)
        runtime.memsetAsync(pointer.ptr, 0, size, self._stream.ptr)
        return cupy.ndarray(shape, dtype, pointer)

    def copy(self, array: NDArray[Any]) -> Buffer:
        array = np.ascontiguousarray(array)
        buffer = self.zeros(array.shape, array.dtype)
        self._send(array.ctypes.data, buffer.data.ptr, array.nbytes)
        self._stream.synchronize()  # the caller may free the array
        return buffer

    def shared(self, shape: tuple[int, ...], dtype: DTypeLike) -> Shared:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if self._free is None or len(self._free.host) < size:
            self._free = self._new_block(size + _SPARE_BYTES)
        host, device = self._free
        taken = _aligned(size)
        self._free = Shared(host=host[taken:], device=device[taken:])
        return Shared(
            host=host[:size].view(dtype).reshape(shape),
            device=cupy.ndarray(shape, dtype, device.data),
        )

    def upload(self, buffers: Sequence[Shared]) -> None:
        """Start copying to the GPU. Unlike CuPy's own copies, this can be captured in a graph."""
        for run in _runs(buffers):
            self._send(run.host_address, run.device_address, run.size)

    def download(self, buffers: Sequence[Shared]) -> None:
        """Start copying to the host, which must wait for the stream before it reads."""
        for run in _runs(buffers):
            runtime.memcpyAsync(
                run.host_address,
                run.device_address,
                run.size,
                runtime.memcpyDeviceToHost,
                self._stream.ptr,
            )

    def _new_block(self, size: int) -> Shared:
        return Shared(host=cupyx.zeros_pinned(size, np.uint8), device=self.zeros((size,), np.uint8))

    def _send(self, host_address: int, device_address: int, size: int) -> None:
        direction = runtime.memcpyHostToDevice
        runtime.memcpyAsync(device_address, host_address, size, direction, self._stream.ptr)


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def _runs(buffers: Sequence[Shared]) -> list[_Run]:
    """The fewest copies that move these buffers, and no other."""
    runs: list[_Run] = []
    for host, device in sorted(buffers, key=lambda buffer: buffer.device.data.ptr):
        if runs and runs[-1].block is device.data.mem:
            offset = device.data.ptr - runs[-1].device_address
            if offset == _aligned(runs[-1].size):
                runs[-1].size = offset + host.nbytes
                continue
        run = _Run(
            host_address=host.ctypes.data,
            device_address=device.data.ptr,
            size=host.nbytes,
            block=device.data.mem,
        )
        runs.append(run)
    return runs

"""How threads are laid out, and how those of a block add up their values."""

from dataclasses import dataclass
from typing import Any

from cupy import float32 as f32
from cupy import int32 as i32
from cupyx import jit

from lineament.arrays import Buffer

THREADS = 256
"""In every block. A block of this size can be launched however many registers its kernel takes."""
WARP = 32
WARPS = THREADS // WARP
UNROLL = 48
"""Loops up to this long unroll whole. The limit keeps a huge model's compile time in bounds."""


@dataclass(frozen=True, kw_only=True)
class Launch:
    """One call of a kernel, on a grid of `blocks` x `faces` blocks."""

    kernel: Any
    blocks: int
    faces: int
    arguments: tuple[Any, ...]


def divide_up(count: int, share: int) -> int:
    """How many shares it takes to cover `count`."""
    return -(-count // share)


@jit.rawkernel(device=True)
def thread_index() -> int:
    """The mask changes nothing, but its range lets the compiler drop most checks of bounds."""
    return i32(jit.threadIdx.x) & (THREADS - 1)


@jit.rawkernel(device=True)
def block_index() -> int:
    return i32(jit.blockIdx.x)


@jit.rawkernel(device=True)
def face_index() -> int:
    return i32(jit.blockIdx.y)


@jit.rawkernel(device=True)
def load_or_zero(buffer: Buffer, index: int, wanted: bool) -> float:
    """It has no branch, so it overlaps with the loads around it. It may read `buffer[0]`."""
    value = buffer[index if wanted else 0]
    return value if wanted else f32(0)


@jit.rawkernel(device=True)
def warp_sum(value: float) -> float:
    """The sum over the thread's own warp. Every thread of the block must call it."""
    values = jit.shared_memory(f32, THREADS, alignment=16)
    thread = thread_index()
    values[thread] = value
    jit.syncthreads()
    total = f32(0)
    for lane in jit.range(WARP, unroll=True):
        total += values[thread // WARP * WARP + lane]
    jit.syncthreads()  # the next call overwrites `values`
    return total


@jit.rawkernel(device=True)
def block_sum(value: float) -> float:
    """The sum over the block. Every thread of the block must call it."""
    warp_totals = jit.shared_memory(f32, WARPS, alignment=16)
    thread = thread_index()
    warp_total = warp_sum(value)
    if thread % WARP == 0:
        warp_totals[thread // WARP] = warp_total
    jit.syncthreads()
    total = f32(0)
    for warp in jit.range(WARPS, unroll=True):
        total += warp_totals[warp]
    return total

"""Choosing between the CPU and the GPU."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Floats
from lineament.backends.base import Backend
from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.cuda import driver
from lineament.errors import DeviceError
from lineament.fitters.base import Fitter
from lineament.shapes.boxes import shape_in_box
from lineament.shapes.similarity import FaceSpace
from lineament.sources.demo import PORTRAIT_BOX, portrait

_MOST_DIFFERENCE = 0.05  # mean pixels
_TRIALS = 9


@dataclass(frozen=True)
class Device:
    name: str
    """`cpu` or `cuda`."""
    description: str
    note: str = ""
    """Why `auto` did not take the GPU."""

    def __str__(self) -> str:
        return f"{self.description} ({self.note})" if self.note else self.description


def choose_device(
    wanted: str, build: Callable[[Backend], Fitter], face_space: FaceSpace
) -> tuple[Fitter, Device]:
    """A GPU is used only after it has fitted a known face as the CPU does."""
    cpu = build(CpuBackend())
    if wanted == "cpu":
        return cpu, Device("cpu", "CPU")
    try:
        backend = driver.open_cuda()
        gpu, start = build(backend), shape_in_box(face_space, PORTRAIT_BOX)[None]
        (expected, cpu_time), (found, gpu_time) = _trial(cpu, start), _trial(gpu, start)
        difference = np.linalg.norm(found - expected, axis=-1).mean()
        if not difference <= _MOST_DIFFERENCE:
            raise DeviceError(f"the GPU's landmarks are {difference:.2f} px from the CPU's")
    except Exception as error:  # a broken CUDA installation fails in many ways
        reason = str(error) if isinstance(error, DeviceError) else f"the GPU failed: {error!r:.300}"
        if wanted == "cuda":
            raise DeviceError(f"Cannot use CUDA: {reason}.") from error
        return cpu, Device("cpu", "CPU", reason)
    if wanted == "auto" and cpu_time < gpu_time:
        times = f"{1e3 * cpu_time:.2f} ms against {1e3 * gpu_time:.2f} ms"
        return cpu, Device("cpu", "CPU", f"it is faster than the {backend.description}: {times}")
    return gpu, Device("cuda", backend.description)


def _trial(fitter: Fitter, start: Floats) -> tuple[Floats, float]:
    """The portrait's shape, and the median time of tracking it."""
    image, times = portrait(), []
    shape = fitter.fit(image, start)[0].points[None]
    for _ in range(_TRIALS):
        began = time.perf_counter()
        fitter.fit(image, shape, tracking=True)
        times.append(time.perf_counter() - began)
    return shape, float(np.median(times))

"""Whether CUDA can be used here and, if not, what would mend that."""

import ctypes
import sys
from functools import cache
from importlib.util import find_spec

from lineament.backends.base import Backend
from lineament.errors import DeviceError

_OLDEST_CUDA = 12
_OLDEST_CARD_FOR_CUDA_13 = (7, 5)
"""A compute capability. CUDA 13 cannot compile for older cards, even where its driver runs them."""
_CAPABILITY_MAJOR = 75
_CAPABILITY_MINOR = 76
"""These two are numbers of attributes, from the driver's `CUdevice_attribute`."""


def require_cuda() -> None:
    """Raise `DeviceError` unless both a driver and CuPy are installed. It does not import CuPy."""
    version = driver_version()
    if version is None:
        raise DeviceError("no NVIDIA driver was found")
    if version < _OLDEST_CUDA:
        raise DeviceError(f"the NVIDIA driver runs only CUDA {version}, and 12 is needed")
    if find_spec("cupy") is None:
        extra = "cuda13" if version >= 13 and _card_suits_cuda_13() else "cuda12"
        raise DeviceError(f"CuPy is not installed. {_how_to_install(extra)}")


def open_cuda() -> Backend:
    """The GPU as a back end. It imports CuPy, and compiles nothing."""
    require_cuda()
    if cupy_cuda_version() >= 13:
        _require_cuda_13()
    from lineament.backends.cuda.backend import CudaBackend

    return CudaBackend()


def driver_version() -> int | None:
    """The newest major version of CUDA that the NVIDIA driver runs, if there is a driver."""
    library = _driver_library()
    if library is None:
        return None
    version = ctypes.c_int()
    library.cuDriverGetVersion(ctypes.byref(version))
    return version.value // 1000 or None


@cache
def compute_capability() -> tuple[int, int] | None:
    """The first card's, if there is one. This starts the driver, which takes a moment."""
    library = _driver_library()
    card = ctypes.c_int()
    if library is None or library.cuInit(0) or library.cuDeviceGet(ctypes.byref(card), 0):
        return None
    major = ctypes.c_int()
    minor = ctypes.c_int()
    library.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, card)
    library.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, card)
    return major.value, minor.value


def cupy_cuda_version() -> int:
    """The major version of CUDA that the installed CuPy compiles with."""
    from cupy.cuda import nvrtc

    major, _ = nvrtc.getVersion()
    return int(major)


def _driver_library() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None


def _card_suits_cuda_13() -> bool:
    capability = compute_capability()
    return capability is not None and capability >= _OLDEST_CARD_FOR_CUDA_13


def _require_cuda_13() -> None:
    """Name the extra to change to, where CuPy would give a compiler's or a driver's error."""
    capability = compute_capability()
    if capability is not None and capability < _OLDEST_CARD_FOR_CUDA_13:
        major, minor = capability
        problem = f"CUDA 13 needs compute capability 7.5, and this card has {major}.{minor}"
    elif driver_version() == _OLDEST_CUDA:
        problem = "CuPy is installed for CUDA 13, and the NVIDIA driver runs only CUDA 12"
    else:
        return
    raise DeviceError(f"{problem}. {_how_to_install('cuda12')} after `pip uninstall cupy-cuda13x`")


def _how_to_install(extra: str) -> str:
    return (
        f"In Lineament's folder, run `uv run --extra {extra} lineament` "
        f'or `pip install ".[{extra}]"`'
    )

"""Whether CUDA can be used here and, if not, what would mend that."""

import ctypes
import sys
from importlib.util import find_spec

from lineament.backends.base import Backend
from lineament.errors import DeviceError


class MissingCupyError(DeviceError):
    """There is a GPU, and one command would put it to use."""


def driver_version() -> int | None:
    """The newest major version of CUDA that the NVIDIA driver runs, if there is a driver."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    return version.value // 1000 or None


def require_cuda() -> None:
    """Raise `DeviceError` unless both a driver and CuPy are installed. It loads neither."""
    version = driver_version()
    if version is None:
        raise DeviceError("no NVIDIA driver was found")
    if version < 12:
        raise DeviceError(f"the NVIDIA driver runs only CUDA {version}, and 12 is needed")
    if find_spec("cupy") is None:
        extra = f"cuda{min(version, 13)}"
        raise MissingCupyError(
            f"CuPy is not installed. In Lineament's folder, run `uv run --extra {extra} lineament` "
            f'or `pip install ".[{extra}]"`'
        )


def open_cuda() -> Backend:
    require_cuda()
    from lineament.backends.cuda.backend import CudaBackend

    return CudaBackend()

"""A stand-in for CuPy that runs the real CUDA back end, kernel bodies included, on the CPU.

It keeps a GPU's rules: threads run in no useful order, every index is checked, the host's and the
device's memory are apart, a graph replays only what was captured, and nothing may be allocated or
awaited during capture.
"""

import ctypes
import functools
import importlib
import sys
from types import ModuleType, SimpleNamespace
from unittest import mock

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

_thread = np.zeros(1, np.int32)
_captured = None
launches = {}
"""For each kernel's name, the kinds of arguments that it has been launched with."""


@intrinsic
def _grid(_typing, _dimensions):
    def emit(_context, builder, _signature, _args):
        address = ir.IntType(64)(_thread.ctypes.data)
        return builder.load(builder.inttoptr(address, ir.IntType(32).as_pointer()))

    return numba.int32(_dimensions), emit


class DeviceArray(np.ndarray):
    @property
    def data(self):
        return SimpleNamespace(ptr=self.ctypes.data)


def _submit(action):
    action() if _captured is None else _captured.append(action)


def _refuse_in_capture():
    assert _captured is None, "not allowed while a graph is being captured"


def _rawkernel(device=False):
    def decorate(function):
        body = numba.njit(boundscheck=True, error_model="numpy")(function)
        if device:
            return body

        @numba.njit
        def every_thread(thread, count, arguments):
            for number in range(count - 1, -1, -1):
                thread[0] = number
                body(*arguments)

        def launch(grid, block, arguments):
            assert all(isinstance(value, DeviceArray | np.generic) for value in arguments)
            kinds = tuple((value.dtype, value.ndim) for value in arguments)
            launches.setdefault(function.__name__, set()).add(kinds)
            plain = tuple(np.asarray(value) if value.ndim else value for value in arguments)
            _submit(lambda: every_thread(_thread, grid[0] * block[0], plain))

        return launch

    return decorate


class _Stream:
    ptr = 1

    def __init__(self, non_blocking):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def synchronize(self):
        _refuse_in_capture()

    def begin_capture(self):
        global _captured
        _captured = []

    def end_capture(self):
        global _captured
        actions, _captured = _captured, None
        return SimpleNamespace(launch=lambda _stream: [action() for action in actions])


def _array(array):
    _refuse_in_capture()
    return np.array(array).view(DeviceArray)


def _copy(to, source, size, _direction, _stream):
    _submit(lambda: ctypes.memmove(to, source, size))


def _module(name, **members):
    module = ModuleType(name)
    vars(module).update(members)
    return module


@functools.cache
def backend_class():
    """The real `CudaBackend`, imported over the stand-in."""
    runtime = SimpleNamespace(
        getDevice=lambda: 0,
        getDeviceProperties=lambda _: {"name": b"Emulated GPU"},
        memcpyAsync=_copy,
        memcpyHostToDevice=1,
        memcpyDeviceToHost=2,
    )
    cupy = _module(
        "cupy",
        **{name: getattr(np, name) for name in ("float32", "int32", "sqrt", "exp", "sin", "cos")},
        array=_array,
        asnumpy=lambda buffer, _stream: np.array(buffer),
        cuda=SimpleNamespace(runtime=runtime, Stream=_Stream),
    )
    cupyx = _module(
        "cupyx", jit=_module("jit", rawkernel=_rawkernel, grid=_grid), zeros_pinned=np.zeros
    )
    with mock.patch.dict(sys.modules, cupy=cupy, cupyx=cupyx):
        for name in [name for name in sys.modules if name.startswith("lineament.backends.cuda")]:
            del sys.modules[name]
        return importlib.import_module("lineament.backends.cuda.backend").CudaBackend

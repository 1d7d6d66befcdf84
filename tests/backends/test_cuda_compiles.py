"""Every kernel, with the types that it is launched with, through CuPy's transpiler and NVRTC."""

import importlib
import warnings

import pytest

import fake_gpu
from helpers import model, portrait_fit
from lineament.fitters.dfrm import Dfrm
from lineament.sources.demo import portrait


@pytest.mark.cuda_compile
def test_every_kernel_compiles_for_an_h100():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cupy = pytest.importorskip("cupy", reason="needs `uv sync --group cuda-compile`")
        kernels = importlib.import_module("lineament.backends.cuda.kernels")
    from cupyx.jit import _compile, _cuda_types

    for name in ("default", "paper"):
        Dfrm(model(name), fake_gpu.backend_class()()).fit(portrait(), portrait_fit().points[None])
    public = {
        name for name, value in vars(kernels).items() if hasattr(value, "_func") and name[0] != "_"
    }
    assert set(fake_gpu.launches) == public
    core = cupy._core.core
    for name, signatures in fake_gpu.launches.items():
        for signature in signatures:
            types = [
                _cuda_types.CArray(kind, axes, True, True) if axes else _cuda_types.Scalar(kind)
                for kind, axes in signature
            ]
            attributes = ['extern "C"', "__global__"]
            result = _compile.transpile(
                getattr(kernels, name)._func, attributes, "cuda", types, _cuda_types.void
            )
            assert "double" not in result.code, f"{name} would run in double precision"
            options = core.assemble_cupy_compiler_options(result.options)
            options = core.add_cupy_include_dirs(core.add_runtime_include_dirs(options))
            headers = "".join(f"#include <{header}>\n" for header in core._cupy_header_list)
            program = cupy.cuda.compiler._NVRTCProgram(headers + result.code, method="cubin")
            cubin, _ = program.compile(
                (*options, "-arch=sm_90", "--device-as-default-execution-space")
            )
            assert result.func_name.encode() in cubin

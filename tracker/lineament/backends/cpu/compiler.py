"""How every CPU kernel is compiled, and the scalar functions that they share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# Not plain `fastmath=True`: that lets the compiler drop the comparisons that stop a NaN.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    compile_ = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    return cast(Function, compile_(function))


def inlined(function: Function) -> Function:
    """For helpers of inner loops, whose vectors must stay in registers."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))


@kernel
def clamp(value: Any, low: Any, high: Any) -> Any:
    """`value` within its limits; `low` for NaN."""
    value = value if value > low else low
    return value if value < high else high


@intrinsic
def float_from_bits(_typing: Any, bits: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.FloatType())

    return types.float32(types.int32), emit


@intrinsic
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line of an array's flat `index`. It may lie beyond the array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address, number = builder.gep(data, [args[1]]), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, number(0), number(2), number(1)])  # read, level 2, data
        return context.get_dummy_value()

    return types.void(array, types.intp), emit


@kernel
def exponential(value: Any) -> Any:
    """exp of a float32 within +-80, to five digits. Unlike the C library's, it vectorises."""
    f32 = np.float32
    power = value * f32(1.442695041)
    whole = np.floor(power)
    rest = power - whole
    series = f32(0.2414428) + rest * (f32(0.05201146) + rest * f32(0.01353417))
    series = f32(1.0000026) + rest * (f32(0.6930038) + rest * series)
    return series * float_from_bits(np.int32(np.int32(np.int32(whole) + 127) << 23))

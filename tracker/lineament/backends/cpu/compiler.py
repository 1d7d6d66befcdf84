"""How every CPU kernel is compiled, and the eight-lane vector that the filters use."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, models, register_model

Function = TypeVar("Function", bound=Callable[..., Any])

# Not plain `fastmath=True`: that lets the compiler drop the comparisons that stop a NaN.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    compile_ = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    return cast(Function, compile_(function))


@kernel
def clamp(value: Any, low: Any, high: Any) -> Any:
    """`value` within its limits; `low` for NaN."""
    value = value if value > low else low
    return value if value < high else high


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="float32x8")


_LANES = _Lanes()
_VECTOR = ir.VectorType(ir.FloatType(), 8)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, front_type: Any) -> None:
        super().__init__(manager, front_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


@intrinsic
def zero_lanes(_typing: Any) -> Any:
    return _LANES(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def add_scaled(_typing: Any, array: Any, index: Any, weight: Any, total: Any) -> Any:
    """`total + weight * array.flat[index : index + 8]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        blank = ir.Constant(_VECTOR, None)
        first = builder.insert_element(blank, args[2], ir.IntType(32)(0))
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), 8), None)
        weights = builder.shuffle_vector(first, blank, everywhere)
        values = builder.load(_address(context, builder, signature, args), align=4)
        product = builder.fmul(values, weights, flags=["contract"])
        return builder.fadd(product, args[3], flags=["contract"])

    return _LANES(array, types.intp, types.float32, _LANES), emit


@intrinsic
def store_lanes(_typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`array.flat[index : index + 8] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, _LANES), emit


@intrinsic
def float_from_bits(_typing: Any, bits: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.FloatType())

    return types.float32(types.int32), emit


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

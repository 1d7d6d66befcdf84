"""Short float32 vectors for kernels whose loops the compiler does not vectorise well by itself.

They support `+`, `-` and `*`, also with a float32. LLVM maps them onto whatever the CPU has.
Loads and stores index an array's flat memory, and are never checked.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from lineament.backends.cpu.compiler import inlined

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"float32x{width}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(_FLOAT, kind.width))


def _shuffle(builder: Any, one: Any, other: Any, picks: Sequence[int]) -> Any:
    mask = ir.Constant(ir.VectorType(_INDEX, len(picks)), list(picks))
    return builder.shuffle_vector(one, other, mask)


def _widened(builder: Any, value: Any, width: int) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    blank = ir.Constant(ir.VectorType(_FLOAT, width), None)
    return _shuffle(builder, builder.insert_element(blank, value, _INDEX(0)), blank, [0] * width)


def _address(context: Any, builder: Any, signature: Any, args: Any, width: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), ir.VectorType(_FLOAT, width).as_pointer())


def _loader(width: int) -> Any:
    @intrinsic
    def load(_typing: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_address(context, builder, signature, args, width), align=4)

        return Lanes(width)(array, types.intp), emit

    return load


def _zeros(width: int) -> Any:
    @intrinsic
    def zeros(_typing: Any) -> Any:
        return Lanes(width)(), lambda *_: ir.Constant(ir.VectorType(_FLOAT, width), None)

    return zeros


load8, load16, zeros8, zeros16 = _loader(8), _loader(16), _zeros(8), _zeros(16)


@intrinsic
def store(_typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args, lanes.width), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, lanes), emit


def _binary(build: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_typing: Any, one: Any, other: Any) -> Any:
        kind = one if isinstance(one, Lanes) else other

        def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            return build(builder, *(_widened(builder, arg, kind.width) for arg in args))

        return kind(*(arg if arg == kind else types.float32 for arg in (one, other))), emit

    return apply


def _define(symbol: Any, instruction: str) -> None:
    apply = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))

    @overload(symbol)
    def on_lanes(one, other):  # type: ignore[no-untyped-def]  # numba compares the signatures
        if isinstance(one, Lanes) or isinstance(other, Lanes):
            return lambda one, other: apply(one, other)
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
larger = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smaller = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
quotient = _binary(lambda builder, a, b: builder.fdiv(a, b))
with_last_of = _binary(lambda builder, a, b: _shuffle(builder, a, b, [0, 1, 2, 3, 4, 5, 6, 15]))
"""The first seven of one's eight lanes, and the last of the other's."""


@intrinsic
def root(_typing: Any, lanes: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type])
        name = f"llvm.sqrt.v{lanes.width}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return lanes(lanes), emit


@intrinsic
def joined(_typing: Any, low: Any, high: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _shuffle(builder, args[0], args[1], range(2 * low.width))

    return Lanes(2 * low.width)(low, low), emit


@intrinsic(prefer_literal=True)
def eight_of(_typing: Any, lanes: Any, first: Any, step: Any) -> Any:
    """Lanes `first`, `first + step` and so on, wrapping round. Both must be constants."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        picks = [(first.literal_value + n * step.literal_value) % lanes.width for n in range(8)]
        return _shuffle(builder, args[0], args[0], picks)

    return Lanes(8)(lanes, first, step), emit


@inlined
def blended(grid: Any, at: int, stride: int, right: Any, lower: Any) -> Any:
    """Eight bilinear values along a row, each `right` of and `lower` than a cell from `at` on."""
    above, below = load8(grid, at), load8(grid, at + stride)
    above = above + (load8(grid, at + 1) - above) * right
    below = below + (load8(grid, at + stride + 1) - below) * right
    return above + (below - above) * lower

"""Vector values for Numba: floats, unsigned integers and masks of `LANES` lanes, with their arithmetic.

LLVM lowers them to AVX-512, AVX2 or NEON. A scalar operand stands for that value in every lane.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from elude.kernels.width import LANES, WIDTH

Lanes = Any
"""Annotates a vector value, which exists only in compiled code."""
Emit = Callable[..., Any]
Builder = ir.IRBuilder
I32 = ir.IntType(32)


class LaneType(types.Type):  # type: ignore[misc]
    def __init__(self, scalar: Any, element: Any) -> None:
        self.scalar, self.llvm = scalar, ir.VectorType(element, LANES)
        super().__init__(f"{scalar}x{LANES}")


FLOATS = LaneType(types.float32, ir.FloatType())
WORDS = LaneType(types.uint32, I32)
MASK = LaneType(types.boolean, ir.IntType(1))
register_model(LaneType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def constants(values: Iterable[int]) -> Any:
    listed = list(values)
    return ir.Constant(ir.VectorType(I32, len(listed)), listed)


def broadcast(builder: Any, scalar: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, lanes)(None), scalar, I32(0))
    return builder.shuffle_vector(first, first, constants([0] * lanes))


def spread(context: Any, builder: Any, value: Any, given: Any, kind: LaneType) -> Any:
    if isinstance(given, LaneType):
        return value
    return broadcast(builder, context.cast(builder, value, given, kind.scalar), LANES)


def _operation(arity: int, emitters: dict[LaneType, Emit], result: Any = None, symbol: Any = None) -> Any:
    """Teaches Numba a function (or the operator `symbol`), given how to emit it for each type of lanes."""

    def kind_of(*given: Any) -> Any:
        return next((kind for kind in given if kind in emitters), None)

    def typer(*given: Any) -> Any:
        return kind_of(*given) and (result or kind_of(*given))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = kind_of(*signature.args)
        operands = (spread(context, builder, *pair, kind) for pair in zip(values, signature.args, strict=True))
        return emitters[kind](builder, *operands)

    function = symbol or (lambda *_: None)
    typers = (lambda x: typer(x), lambda x, y: typer(x, y), lambda x, y, z: typer(x, y, z))
    type_callable(function)(lambda _: typers[arity - 1])
    if symbol:
        for pair in ((LaneType, LaneType), (LaneType, types.Number), (types.Number, LaneType)):
            lower_builtin(symbol, *pair)(lower)
    else:
        lower_builtin(function, *[types.Any] * arity)(lower)
    return function


def _llvm(name: str, element: str) -> Emit:
    def emit(builder: Any, *operands: Any) -> Any:
        signature = ir.FunctionType(operands[0].type, [operand.type for operand in operands])
        callee = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}{element}")
        return builder.call(callee, operands)

    return emit


def _compare(sign: str) -> dict[LaneType, Emit]:
    return {FLOATS: lambda b, x, y: b.fcmp_ordered(sign, x, y), WORDS: lambda b, x, y: b.icmp_unsigned(sign, x, y)}


def _pick(sign: str) -> Emit:
    """The second operand wins if the first is NaN, on every processor."""
    return lambda b, x, y: b.select(b.fcmp_ordered(sign, x, y), x, y)


def _parts(builder: Any, words: Any, bits: int) -> Any:
    return builder.bitcast(words, ir.VectorType(ir.IntType(bits), LANES * 32 // bits))


def _on_halves(emit: Emit) -> Emit:
    return lambda b, x, y: b.bitcast(emit(b, _parts(b, x, 16), _parts(b, y, 16)), WORDS.llvm)


def _with_low(bits: int) -> Emit:
    total, per_lane = LANES * 32 // bits, 32 // bits
    order = constants(part if part % per_lane else total + part for part in range(total))
    return lambda b, x, y: b.bitcast(b.shuffle_vector(_parts(b, x, bits), _parts(b, y, bits), order), WORDS.llvm)


def _cleared_and_set(builder: Any, words: Any, byte: Any) -> Any:
    """With AVX-512 this is one instruction that needs no mask register. With AVX2 it is two, and a blend is one."""
    return builder.or_(builder.and_(words, constants([~0xFF] * LANES)), byte)


def _squared_length(builder: Any, packed: Any) -> Any:
    """x86 has this whole function as one instruction, pmaddwd."""
    wide = builder.sext(_parts(builder, packed, 16), ir.VectorType(I32, 2 * LANES))
    squares = builder.mul(wide, wide)
    return builder.add(*(builder.shuffle_vector(squares, squares, constants(range(k, 2 * LANES, 2))) for k in (0, 1)))


_operation(2, {FLOATS: Builder.fadd, WORDS: Builder.add}, symbol=operator.add)
_operation(2, {FLOATS: Builder.fsub, WORDS: Builder.sub}, symbol=operator.sub)
_operation(2, {FLOATS: Builder.fmul, WORDS: Builder.mul}, symbol=operator.mul)
_operation(2, {FLOATS: Builder.fdiv}, symbol=operator.truediv)
_operation(2, {WORDS: Builder.and_}, symbol=operator.and_)
_operation(2, {WORDS: Builder.or_}, symbol=operator.or_)
_operation(2, {WORDS: Builder.xor}, symbol=operator.xor)
_operation(2, {WORDS: Builder.shl}, symbol=operator.lshift)
_operation(2, {WORDS: Builder.lshr}, symbol=operator.rshift)
_operation(2, _compare("<"), MASK, operator.lt)
_operation(2, _compare("<="), MASK, operator.le)
_operation(2, _compare(">"), MASK, operator.gt)
_operation(2, _compare("=="), MASK, operator.eq)

minimum = _operation(2, {FLOATS: _pick("<"), WORDS: _llvm("umin", "i32")})
maximum = _operation(2, {FLOATS: _pick(">"), WORDS: _llvm("umax", "i32")})
signed_minimum = _operation(2, {WORDS: _llvm("smin", "i32")})
absolute = _operation(1, {FLOATS: _llvm("fabs", "f32")})
sqrt = _operation(1, {FLOATS: _llvm("sqrt", "f32")})
rint = _operation(1, {FLOATS: _llvm("rint", "f32")})
fma = _operation(3, {FLOATS: _llvm("fma", "f32")})
to_float = _operation(1, {WORDS: lambda b, x: b.sitofp(x, FLOATS.llvm)}, FLOATS)
to_int = _operation(1, {FLOATS: lambda b, x: b.fptosi(x, WORDS.llvm)}, WORDS)
bits_of = _operation(1, {FLOATS: lambda b, x: b.bitcast(x, WORDS.llvm)}, WORDS)
from_bits = _operation(1, {WORDS: lambda b, x: b.bitcast(x, FLOATS.llvm)}, FLOATS)
add_halves = _operation(2, {WORDS: _on_halves(Builder.add)})
subtract_halves = _operation(2, {WORDS: _on_halves(Builder.sub)})
with_low_byte = _operation(2, {WORDS: _with_low(8) if WIDTH == 8 else _cleared_and_set})
with_low_half = _operation(2, {WORDS: _with_low(16)})
squared_length = _operation(1, {WORDS: _squared_length})
set_lanes = _operation(1, {MASK: lambda b, x: b.zext(b.bitcast(x, ir.IntType(LANES)), ir.IntType(64))}, types.int64)


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    kind = next((given for given in (yes, no) if isinstance(given, LaneType)), WORDS)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        choices = spread(context, builder, values[1], yes, kind), spread(context, builder, values[2], no, kind)
        return builder.select(values[0], *choices)

    return kind(mask, yes, no), emit


@intrinsic
def filled(_: Any, value: Any) -> Any:
    kind = FLOATS if isinstance(value, types.Float) else WORDS
    return kind(value), lambda context, builder, _, values: spread(context, builder, values[0], value, kind)


@intrinsic
def lowest_lane(_: Any, lanes: Any) -> Any:
    """The first of the lanes that `set_lanes` gave; `lanes &= lanes - 1` moves on to the next."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)

"""Moving vector values to and from memory, through plain pointers. Offsets count elements and are not checked."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from elude.kernels.lanes import FLOATS, I32, WORDS, constants, spread
from elude.kernels.width import LANES, WIDTH

Pointer = Any
"""Annotates a pointer, which exists only in compiled code."""
BLEND = min(WIDTH, 8)
"""The most lanes that one instruction blends without a mask register."""


def _kind(pointer: Any) -> Any:
    return FLOATS if pointer.dtype == types.float32 else WORDS


def _times(builder: Any, number: Any, factor: int) -> Any:
    return builder.mul(number, number.type(factor))


def _address(builder: Any, pointer: Any, offset: Any, lanes: int) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), ir.VectorType(pointer.type.pointee, lanes).as_pointer())


def _load_repeated(builder: Any, pointer: Any, offset: Any, lanes: int, total: int) -> Any:
    part = builder.load(_address(builder, pointer, offset, lanes), align=4)
    return builder.shuffle_vector(part, part, constants(lane % lanes for lane in range(total)))


@intrinsic
def align_stack(_: Any) -> Any:
    """Otherwise vectors that are spilled straddle cache lines and, in some processes, pages, which costs up to 8%."""

    def emit(_: Any, builder: Any, __: Any, ___: Any) -> None:
        builder.function.attributes.alignstack = 64
        builder.function.attributes.add("nounwind")  # llvmlite writes the alignment only beside another attribute

    return types.none(), emit


@intrinsic
def region(_: Any, memory: Any, word: Any, element: Any) -> Any:
    """A pointer to elements of the given NumPy type, from `word` words past the array's first whole cache line."""
    pointer = types.CPointer(element.instance_type)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        start = builder.ptrtoint(context.make_array(memory)(context, builder, values[0]).data, cgutils.intp_t)
        aligned = builder.and_(builder.add(start, start.type(63)), start.type(-64))
        address = builder.add(aligned, _times(builder, values[1], 4))
        return builder.inttoptr(address, context.get_value_type(pointer))

    return pointer(memory, types.intp, element), emit


@intrinsic
def load(_: Any, pointer: Any, offset: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.load(_address(builder, values[0], values[1], LANES), align=4)

    return _kind(pointer)(pointer, types.intp), emit


@intrinsic
def store(_: Any, pointer: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        lanes = spread(context, builder, values[2], value, _kind(pointer))
        builder.store(lanes, _address(builder, values[0], values[1], LANES), align=4)

    return types.none(pointer, types.intp, value), emit


@intrinsic
def load_row(_: Any, pointer: Any, row: Any) -> Any:
    """A row of `WIDTH` elements, repeated to fill the lanes."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return _load_repeated(builder, values[0], _times(builder, values[1], WIDTH), WIDTH, LANES)

    return _kind(pointer)(pointer, types.intp), emit


@intrinsic
def fill_rows(_: Any, pointer: Any, rows: Any, source: Any, length: Any) -> Any:
    """Fills rows of `WIDTH` elements by repeating the rows of `source`, whose `length` is a power of two."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> None:
        pointer, rows, source, length = values
        for lanes in (1 << power for power in range(WIDTH.bit_length())):
            fits = builder.icmp_signed("==", length, length.type(lanes))
            with builder.if_then(fits), cgutils.for_range(builder, rows) as row:
                repeated = _load_repeated(builder, source, _times(builder, row.index, lanes), lanes, WIDTH)
                builder.store(repeated, _address(builder, pointer, _times(builder, row.index, WIDTH), WIDTH), align=4)

    return types.none(pointer, types.intp, source, types.intp), emit


@intrinsic
def gather(_: Any, table: Any, first_row: Any, picks: Any, offset: Any) -> Any:
    """Each lane takes its own column of a table with rows of `WIDTH`. `picks` says how many elements down."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        table = builder.gep(values[0], [_times(builder, values[1], WIDTH)])
        picks = builder.gep(values[2], [values[3]])
        parts = [_blend_rows(builder, table, picks, first) for first in range(0, LANES, BLEND)]
        while len(parts) > 1:
            both = constants(range(2 * parts[0].type.count))
            parts = [builder.shuffle_vector(low, high, both) for low, high in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    return WORDS(table, types.intp, picks, types.intp), emit


def _blend_rows(builder: Any, table: Any, picks: Any, first: int) -> Any:
    """On AVX2 this beats the gather instruction, which is slower still on many processors with AVX-512."""
    gathered, columns = None, builder.gep(table, [I32(first % WIDTH)])
    for lane in range(BLEND):
        pick = builder.zext(builder.load(builder.gep(picks, [I32(first + lane)])), cgutils.intp_t)
        row = builder.load(_address(builder, columns, pick, BLEND), align=4)
        order = constants(column + BLEND * (column == lane) for column in range(BLEND))
        gathered = builder.shuffle_vector(gathered, row, order) if lane else row
    return gathered


@intrinsic
def tally(_: Any, totals: Any, offset: Any, amounts: Any) -> Any:
    """Adds each lane to its own 64-bit total."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> None:
        address = _address(builder, values[0], values[1], LANES)
        before = builder.load(address, align=8)
        builder.store(builder.add(before, builder.zext(values[2], before.type)), address, align=8)

    return types.none(totals, types.intp, amounts), emit

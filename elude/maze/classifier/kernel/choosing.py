"""Choices among eight moves, without a branch. LLVM turns these vectors into any processor's own instructions.

Each run of each block has a random stream of its own, so no generator is ever saved or shared.
"""

from functools import reduce
from itertools import accumulate
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from elude.kernels.compiling import stage
from elude.kernels.lanes import I32, broadcast, constants

RandomState = np.uint64
"""A stream's state. Its upper half is the latest draw."""
DRAW_BITS = 23
"""The largest such fraction of any float32 still rounds to less than the whole."""

_BYTE, _LONG = ir.IntType(8), ir.IntType(64)
_MEMBERS = np.array([[move for move in range(8) if moves >> move & 1] + [0] * (8 - moves.bit_count())
                     for moves in range(256)], np.uint8).ravel()  # fmt: skip


def _vector_at(context: Any, builder: Any, array_type: Any, array: Any, index: Any, length: int = 8) -> Any:
    """A pointer to `length` numbers of a contiguous array, from a flat index on."""
    first = builder.gep(context.make_array(array_type)(context, builder, array).data, [index])
    return builder.bitcast(first, ir.VectorType(context.get_data_type(array_type.dtype), length).as_pointer())


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Eight vectors of four as four vectors of eight."""
    a, b, c, d = (builder.shuffle_vector(rows[row], rows[row + 4], constants(range(8))) for row in range(4))
    columns = []
    for interleave in map(constants, ([0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15])):
        pairs = builder.shuffle_vector(a, b, interleave), builder.shuffle_vector(c, d, interleave)
        for half in (0, 2):
            columns.append(builder.shuffle_vector(*pairs, constants(at + half for at in (0, 1, 8, 9, 4, 5, 12, 13))))
    return columns


@intrinsic
def eight_roulettes(_: Any, values: Any, base: Any, choices: Any, options: Any, draws: Any, first: Any) -> Any:
    """Adds a move to each of `choices[first : first + 8]`, which is the flat index of its eight `values`.

    The move is one of its `options`, with weights `base + values`, by one of the `draws` of `DRAW_BITS` bits.
    """
    words = choices

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        value_array, base, choices, options, draws, first = arguments

        def words_at(array: Any, lane: int = 0, length: int = 8) -> Any:
            return _vector_at(context, builder, words, array, builder.add(first, _LONG(lane)), length)

        singles = (builder.load(words_at(choices, lane, 1), align=1) for lane in range(8))
        starts = [builder.zext(builder.bitcast(single, I32), _LONG) for single in singles]
        chosen, allowed, draws = (builder.load(words_at(array), align=1) for array in (choices, options, draws))
        columns = []
        for half in (0, 4):
            fours = [_vector_at(context, builder, values, value_array, builder.add(s, _LONG(half)), 4) for s in starts]
            columns += _transposed(builder, [builder.load(four, align=1) for four in fours])

        zeros, no_move = ir.Constant(columns[0].type, None), ir.Constant(allowed.type, None)
        weights = [
            builder.select(
                builder.icmp_signed("<", builder.shl(allowed, broadcast(builder, I32(31 - move), 8)), no_move),
                builder.fadd(column, broadcast(builder, base, 8)),
                zeros,
            )
            for move, column in enumerate(columns)
        ]
        *sums, total = accumulate(weights, builder.fadd)
        # The mark is below the total, and a move of weight 0 repeats the sum before it, so it is never drawn.
        fraction = builder.fmul(builder.sitofp(draws, total.type), broadcast(builder, base.type(2.0**-DRAW_BITS), 8))
        mark = builder.fmul(fraction, total)
        passed = (builder.zext(builder.fcmp_ordered("<=", each, mark), allowed.type) for each in sums)
        builder.store(reduce(builder.add, passed, chosen), words_at(choices), align=1)

    return types.none(values, types.float32, choices, options, draws, types.intp), generate


@intrinsic
def lowest(_: Any, estimates: Any, first: Any, count: Any) -> Any:
    """The lowest of the `count` numbers from a flat index on, and the set of those that equal it."""
    outcome = types.Tuple((types.uint16, types.uint8))

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array, first, count = arguments
        eight = builder.load(_vector_at(context, builder, estimates, array, first), align=1)
        spare = builder.icmp_signed(">=", ir.Constant(eight.type, list(range(8))), broadcast(builder, count, 8))
        eight = builder.or_(eight, builder.sext(spare, eight.type))
        reduction = ir.FunctionType(count.type, [eight.type])
        least = builder.call(
            cgutils.get_or_insert_function(builder.module, reduction, "llvm.vector.reduce.umin.v8i16"), [eight]
        )
        equal = builder.bitcast(builder.icmp_unsigned("==", eight, broadcast(builder, least, 8)), _BYTE)
        return context.make_tuple(builder, outcome, [least, equal])

    return outcome(estimates, types.intp, types.uint16), generate


@intrinsic
def count_of(_: Any, members: Any) -> Any:
    """How many bits of a word are set."""
    return types.int64(types.uint64), lambda context, builder, _, arguments: builder.ctpop(*arguments)


@stage
def next_state(rng: RandomState) -> RandomState:
    """The next state of an odd one, by multiplication modulo 2^64. So state n is the first times a common power."""
    return rng * np.uint64(0xF1357AEA2E62A9C5)


@stage
def below(rng: RandomState, count: Any) -> np.uint32:
    return np.uint32((rng >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))


@stage
def member(moves: Any, rank: Any) -> Any:
    """The move of that rank in a set."""
    return _MEMBERS[8 * moves + rank] & 7


@stage
def any_of(moves: Any, rng: RandomState) -> Any:
    """A uniformly random member of a set."""
    return member(moves, below(rng, count_of(moves)))

"""The few vector instructions that the kernel needs, which Numba would not choose by itself.

A bfloat16 is the upper half of a float32, so two fit in one 32-bit word: a *pair*. One instruction
multiplies 16 pairs by 16 pairs and adds the 32 products to 16 float32 sums.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from tokenglass.text.instructions import call_llvm, emit_prefetch, intrinsic, spread

LANES = 16
ROWS, COLUMNS = 8, 32  # a tile of sums that stays in the processor's registers

WORDS = ir.VectorType(ir.IntType(32), LANES)
SUMS = ir.VectorType(ir.FloatType(), LANES)
MEMORY, INDEX = types.CPointer(types.uint32), types.int64


class _Bfloat(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


HALVES = ir.VectorType(_Bfloat(), 2 * LANES)


def _pointing_to(kind: Any) -> Any:
    def cast(_: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(kind))

        return kind(INDEX), emit

    return intrinsic(cast)


memory_at, floats_at = _pointing_to(MEMORY), _pointing_to(types.CPointer(types.float32))


@intrinsic
def skip(_: Any, memory: Any, words: Any) -> Any:
    return MEMORY(MEMORY, INDEX), lambda _, builder, __, given: builder.gep(given[0], given[1:])


@intrinsic
def fetch(_: Any, memory: Any) -> Any:
    """Starts 16 words on their way to the cache, and does not wait for them."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        emit_prefetch(builder, arguments[0], to_write=False, nearness=2)

    return types.void(MEMORY), emit


@intrinsic
def pair_up(_: Any, target: Any, low: Any, lows: Any, high: Any, highs: Any) -> Any:
    """Rounds 16 floats from `low` and 16 from `high` into 16 pairs. Past a count, all are zero."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        target, *sources = arguments
        low, high = (
            builder.add(_load(builder, *source), _each(0x8000))
            for source in (sources[:2], sources[2:])
        )
        pairs = builder.or_(builder.lshr(low, _each(16)), builder.and_(high, _each(0xFFFF0000)))
        builder.store(pairs, builder.bitcast(target, WORDS.as_pointer()), align=4)

    return types.void(MEMORY, MEMORY, INDEX, MEMORY, INDEX), emit


@intrinsic
def flip(_: Any, target: Any, target_row: Any, source: Any, source_row: Any) -> Any:
    """Transposes 16 × 16 words. Four perfect shuffles of the rows do it."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        target, target_row, source, source_row = arguments
        half, whole = LANES // 2, cgutils.intp_t(LANES)
        halves = [range(half), range(half, LANES)]
        riffles = [WORDS([at for lane in lanes for at in (lane, lane + LANES)]) for lanes in halves]
        rows = [_load(builder, _at(builder, source, i, source_row), whole) for i in range(LANES)]
        for _ in range(4):
            couples = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(*two, riffle) for two in couples for riffle in riffles]
        for i, row in enumerate(rows):
            _store(builder, _at(builder, target, i, target_row), whole, row)

    return types.void(MEMORY, INDEX, MEMORY, INDEX), emit


@intrinsic
def multiply_tile(
    _: Any, a: Any, a_row: Any, a_step: Any, b: Any, steps: Any,
    c: Any, c_row: Any, rows: Any, columns: Any, onto: Any,
) -> Any:  # fmt: skip
    """c[i, j] = Σ a[i * a_row + k * a_step] · b[k * COLUMNS + j], over k < steps.

    Only `rows` × `columns` of c are touched, and with `onto` the sums are added to what is there.
    """

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        a, a_row, a_step, b, steps, c, c_row, rows, columns, onto = arguments
        number, zero = cgutils.intp_t, cgutils.intp_t(0)

        def in_c(i: int, j: int) -> Any:
            return builder.gep(_at(builder, c, i, c_row), [number(j)])

        places = [(i, j) for i in range(ROWS) for j in range(0, COLUMNS, LANES)]
        sums = {place: cgutils.alloca_once_value(builder, SUMS(None)) for place in places}
        for place in places:  # by the time that the sums are ready, their places are in the cache
            emit_prefetch(builder, in_c(*place), to_write=True, nearness=3)

        with cgutils.for_range(builder, steps) as loop:
            a_column = builder.gep(a, [builder.mul(loop.index, a_step)])
            b_row = _at(builder, b, COLUMNS, loop.index)
            for (i, j), total in sums.items():
                left = spread(builder, builder.load(_at(builder, a_column, i, a_row)), WORDS)
                right = _load(builder, builder.gep(b_row, [number(j)]), number(LANES))
                builder.store(_add_products(builder, builder.load(total), left, right), total)

        for (i, j), total in sums.items():
            is_row = builder.icmp_signed("<", number(i), rows)
            count = builder.select(is_row, builder.sub(columns, number(j)), zero)
            earlier = _load(builder, in_c(i, j), builder.select(onto, count, zero))
            value = builder.fadd(builder.load(total), builder.bitcast(earlier, SUMS))
            _store(builder, in_c(i, j), count, builder.bitcast(value, WORDS))

    given = (MEMORY, INDEX, INDEX, MEMORY, INDEX, MEMORY, INDEX, INDEX, INDEX, types.boolean)
    return types.void(*given), emit


def _at(builder: Any, memory: Any, times: int, stride: Any) -> Any:
    return builder.gep(memory, [builder.mul(cgutils.intp_t(times), stride)])


def _add_products(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    operands = [builder.bitcast(pairs, HALVES) for pairs in (left, right)]
    return call_llvm(builder, "x86.avx512bf16.dpbf16ps.512", SUMS, sums, *operands)


def _load(builder: Any, memory: Any, count: Any) -> Any:
    where = (memory, cgutils.int32_t(4), _first(builder, count))
    return call_llvm(builder, "masked.load.v16i32.p0", WORDS, *where, WORDS(None))


def _store(builder: Any, memory: Any, count: Any, words: Any) -> None:
    where = (memory, cgutils.int32_t(4), _first(builder, count))
    call_llvm(builder, "masked.store.v16i32.p0", ir.VoidType(), words, *where)


def _first(builder: Any, count: Any) -> Any:
    """A mask of the first `count` lanes."""
    counts = spread(builder, builder.trunc(count, WORDS.element), WORDS)
    return builder.icmp_signed("<", WORDS(list(range(LANES))), counts)


def _each(word: int) -> Any:
    return WORDS([word] * LANES)

"""The few vector instructions that the kernel needs, which Numba would not choose by itself."""

from typing import Any

from numba import types
from numba.core import cgutils

from tokenglass.text.instructions import (
    emit_load_first,
    emit_prefetch,
    emit_store_first,
    intrinsic,
    spread,
)
from tokenglass.training.products.pairs import (
    FLOATS,
    LANES,
    SUMS,
    WORDS,
    add_products,
    as_floats,
    paired,
)

ROWS, COLUMNS = LANES // 2, 2 * LANES  # a tile of sums that stays in the processor's registers
PANEL = 32  # rows of A, or columns of B, that are packed together
DEPTH = 512  # terms of each sum at a time: a panel of them fits the first cache
LINE = (
    DEPTH // 2 + 16
)  # words for each line of a panel. A power of two would crowd the cache's sets

MEMORY, INDEX = types.CPointer(types.uint32), types.int64
Memory = Any  # a pointer to 32-bit words


def _pointing_to(kind: Any) -> Any:
    def cast(_: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(kind))

        return kind(INDEX), emit

    return intrinsic(cast)


memory_at, floats_at = _pointing_to(MEMORY), _pointing_to(types.CPointer(types.float32))


@intrinsic
def address_of(_: Any, memory: Any) -> Any:
    return INDEX(MEMORY), lambda _, builder, __, given: builder.ptrtoint(given[0], cgutils.intp_t)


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
def pair_up(
    _: Any, target: Any, low: Any, lows: Any, high: Any, highs: Any, units: Any
) -> Any:  # fmt: skip
    """Rounds floats from `low` and from `high` into a vector of pairs. Past a count, all are zero.

    `units` is one float for all of them, or the place of one for each.
    """

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        target, low, lows, high, highs, given = arguments
        low, high = (emit_load_first(builder, *one, FLOATS) for one in ((low, lows), (high, highs)))
        each = _load(builder, given, FLOATS) if units == MEMORY else spread(builder, given, FLOATS)
        _store(builder, target, paired(builder, low, high, each))

    return types.void(MEMORY, MEMORY, INDEX, MEMORY, INDEX, units), emit


@intrinsic
def flip(_: Any, target: Any, target_row: Any, source: Any, source_row: Any) -> Any:
    """Transposes a square of words. A perfect shuffle of the rows for each doubling does it."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        target, target_row, source, source_row = arguments
        half = LANES // 2
        halves = [range(half), range(half, LANES)]
        riffles = [WORDS([at for lane in lanes for at in (lane, lane + LANES)]) for lanes in halves]
        rows = [_load(builder, _at(builder, source, i, source_row), WORDS) for i in range(LANES)]
        for _ in range(half.bit_length()):
            couples = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(*two, riffle) for two in couples for riffle in riffles]
        for i, row in enumerate(rows):
            _store(builder, _at(builder, target, i, target_row), row)

    return types.void(MEMORY, INDEX, MEMORY, INDEX), emit


@intrinsic
def multiply_tile(
    _: Any, a: Any, by_line: Any, a_units: Any, b: Any, b_units: Any, steps: Any,
    c: Any, c_row: Any, rows: Any, columns: Any, onto: Any,
) -> Any:  # fmt: skip
    """c[i, j] = Σ a[k * COLUMNS + i] · b[k * COLUMNS + j], over k < steps.

    With `by_line`, it is a[i * LINE + k]. Either way the strides are constants, which cost nothing.
    Only `rows` × `columns` of c are touched, and with `onto` the sums are added to what is there.
    """

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        a, by_line, a_units, b, b_units, steps, c, c_row, rows, columns, onto = arguments
        number, zero = cgutils.intp_t, cgutils.intp_t(0)

        def past(memory: Any, words: int) -> Any:
            return builder.gep(memory, [number(words)])

        def in_c(i: int, j: int) -> Any:
            return past(_at(builder, c, i, c_row), j)

        def add_up(a_row: int, a_step: int) -> None:
            with cgutils.for_range(builder, steps) as loop:
                a_column = _at(builder, a, a_step, loop.index)
                b_row = _at(builder, b, COLUMNS, loop.index)
                for (i, j), total in sums.items():
                    left = spread(builder, builder.load(past(a_column, i * a_row)), WORDS)
                    right = _load(builder, past(b_row, j), WORDS)
                    builder.store(add_products(builder, builder.load(total), left, right), total)

        def finish(rows: Any, columns: Any) -> None:
            for (i, j), total in sums.items():
                is_row = builder.icmp_signed("<", number(i), rows)
                count = builder.select(is_row, builder.sub(columns, number(j)), zero)
                kept = builder.select(onto, count, zero)
                left = spread(builder, _load(builder, past(a_units, i), FLOATS.element), FLOATS)
                right = _load(builder, past(b_units, j), FLOATS)
                value = as_floats(builder, builder.load(total), left, right)
                value = builder.fadd(value, emit_load_first(builder, in_c(i, j), kept, FLOATS))
                emit_store_first(builder, in_c(i, j), count, value)

        places = [(i, j) for i in range(ROWS) for j in range(0, COLUMNS, LANES)]
        sums = {place: cgutils.alloca_once_value(builder, SUMS(None)) for place in places}
        for place in places:  # by the time that the sums are ready, their places are in the cache
            emit_prefetch(builder, in_c(*place), to_write=True, nearness=3)

        with builder.if_else(by_line) as branches:
            for branch, strides in zip(branches, [(LINE, 1), (1, COLUMNS)], strict=True):
                with branch:
                    add_up(*strides)

        whole = number(ROWS), number(COLUMNS)
        fits = map(builder.icmp_signed, [">="] * 2, (rows, columns), whole, strict=True)
        with builder.if_else(builder.and_(*fits)) as (inside, at_edge):
            with inside:  # no masks are left here, which older processors are slow to store by
                finish(*whole)
            with at_edge:
                finish(rows, columns)

    operands = (MEMORY, types.boolean, MEMORY, MEMORY, MEMORY, INDEX)
    return types.void(*operands, MEMORY, INDEX, INDEX, INDEX, types.boolean), emit


def _at(builder: Any, memory: Any, times: int, stride: Any) -> Any:
    return builder.gep(memory, [builder.mul(cgutils.intp_t(times), stride)])


def _load(builder: Any, memory: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(memory, kind.as_pointer()), align=4)


def _store(builder: Any, memory: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(memory, value.type.as_pointer()), align=4)

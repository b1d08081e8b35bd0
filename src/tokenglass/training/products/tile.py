"""The innermost loop of a product: a tile of sums that stays in the processor's registers."""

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
from tokenglass.training.products.instructions import INDEX, MEMORY, emit_load, emit_step
from tokenglass.training.products.pairs import FLOATS, LANES, SUMS, WORDS, add_products, as_floats

ROWS, COLUMNS = LANES // 2, 2 * LANES
DEPTH = 512  # terms of each sum at a time: a panel of them fits the first cache
LINE = DEPTH // 2 + 16  # words for a line of a panel. A power of two would crowd the cache's sets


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
            return past(emit_step(builder, c, i, c_row), j)

        def add_up(a_row: int, a_step: int) -> None:
            with cgutils.for_range(builder, steps) as loop:
                a_column = emit_step(builder, a, a_step, loop.index)
                b_row = emit_step(builder, b, COLUMNS, loop.index)
                for (i, j), total in sums.items():
                    left = spread(builder, builder.load(past(a_column, i * a_row)), WORDS)
                    right = emit_load(builder, past(b_row, j), WORDS)
                    builder.store(add_products(builder, builder.load(total), left, right), total)

        def finish(rows: Any, columns: Any) -> None:
            for (i, j), total in sums.items():
                is_row = builder.icmp_signed("<", number(i), rows)
                count = builder.select(is_row, builder.sub(columns, number(j)), zero)
                kept = builder.select(onto, count, zero)
                left = spread(builder, emit_load(builder, past(a_units, i), FLOATS.element), FLOATS)
                right = emit_load(builder, past(b_units, j), FLOATS)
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

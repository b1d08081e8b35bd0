"""The few vector instructions that the kernel needs, which Numba would not choose by itself."""

from typing import Any

from numba import types
from numba.core import cgutils

from tokenglass.text.instructions import emit_load_first, emit_prefetch, intrinsic, spread
from tokenglass.training.products.pairs import FLOATS, LANES, WORDS, paired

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
def pair_up(_: Any, target: Any, low: Any, lows: Any, high: Any, highs: Any, units: Any) -> Any:
    """Rounds floats from `low` and from `high` into a vector of pairs. Past a count, all are zero.

    `units` is one float for all of them, or the place of one for each.
    """

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        target, low, lows, high, highs, given = arguments
        low, high = (emit_load_first(builder, *one, FLOATS) for one in ((low, lows), (high, highs)))
        each = (
            emit_load(builder, given, FLOATS) if units == MEMORY else spread(builder, given, FLOATS)
        )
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
        rows = [
            emit_load(builder, emit_step(builder, source, i, source_row), WORDS)
            for i in range(LANES)
        ]
        for _ in range(half.bit_length()):
            couples = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(*two, riffle) for two in couples for riffle in riffles]
        for i, row in enumerate(rows):
            _store(builder, emit_step(builder, target, i, target_row), row)

    return types.void(MEMORY, INDEX, MEMORY, INDEX), emit


def emit_step(builder: Any, memory: Any, times: int, stride: Any) -> Any:
    return builder.gep(memory, [builder.mul(cgutils.intp_t(times), stride)])


def emit_load(builder: Any, memory: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(memory, kind.as_pointer()), align=4)


def _store(builder: Any, memory: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(memory, value.type.as_pointer()), align=4)

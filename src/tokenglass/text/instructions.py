"""Instructions that processors have, and for which Numba has no name."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic  # its stubs expect a caller to pass the first argument


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Starts `array[index]` on its way to the cache, and does not wait for it."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments, cgutils.int8_t)
        emit_prefetch(builder, address, to_write=False, nearness=3)

    return types.void(array, types.uint64), emit


@intrinsic
def eight_bytes(_: Any, data: Any, index: Any) -> Any:
    """`data[index : index + 8]` as one number."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, data, arguments, ir.IntType(64)), align=1)

    return types.int64(data, types.uint64), emit


@intrinsic
def copy_eight(_: Any, target: Any, to: Any, source: Any, start: Any, plus: Any) -> Any:
    """`target[to : to + 8] = source[start : start + 8] + plus`, for numbers of 32 bits."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        eight = ir.VectorType(cgutils.int32_t, 8)
        added = spread(builder, arguments[4], eight)
        read = builder.load(_address(context, builder, source, arguments[2:4], eight), align=4)
        place = _address(context, builder, target, arguments[:2], eight)
        builder.store(builder.add(read, added), place, align=4)

    return types.void(target, types.uint64, source, types.uint64, types.uint32), emit


def emit_prefetch(builder: Any, address: Any, to_write: bool, nearness: int) -> None:
    is_data = 1
    hints = map(cgutils.int32_t, (int(to_write), nearness, is_data))
    call_llvm(builder, "prefetch.p0", ir.VoidType(), address, *hints)


def emit_load_first(builder: Any, memory: Any, count: Any, floats: Any) -> Any:
    """A vector of `count` floats, and then zeros. Memory past them is not touched."""
    where = (memory, cgutils.int32_t(4), first_lanes(builder, count, floats.count))
    return call_llvm(builder, f"masked.load.v{floats.count}f32.p0", floats, *where, floats(None))


def emit_store_first(builder: Any, memory: Any, count: Any, floats: Any) -> None:
    where = (memory, cgutils.int32_t(4), first_lanes(builder, count, floats.type.count))
    call_llvm(builder, f"masked.store.v{floats.type.count}f32.p0", ir.VoidType(), floats, *where)


def first_lanes(builder: Any, count: Any, lanes: int) -> Any:
    """A mask that is true in the first `count` places."""
    words = ir.VectorType(cgutils.int32_t, lanes)
    counts = spread(builder, builder.trunc(count, words.element), words)
    return builder.icmp_signed("<", words(list(range(lanes))), counts)


def spread(builder: Any, number: Any, vector: Any) -> Any:
    """A vector with `number` in every place."""
    first = builder.insert_element(vector(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, vector.count)(None))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, arguments)


def _address(context: Any, builder: Any, kind: Any, indexed: Any, read_as: Any) -> Any:
    array, index = indexed
    start = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [index]), read_as.as_pointer())

"""Two operations on rows of numbers, sixteen numbers at a time. Only speed lives here.

`dot(a, b)` is `a @ b`, and `add_scaled(a, scale, b)` is `a += scale * b`. Written as loops, they
would be vectorised for long rows, with checks that cost more than a short row's arithmetic. So we
hand LLVM the vector instructions ourselves, and it fits them to whatever processor it finds.
"""

from typing import Any

import numpy as np
from jaxtyping import Float32
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 16  # float32 numbers in a cache line
BLOCK = ir.VectorType(ir.FloatType(), LANES)
ROW = types.float32[::1]
FAST = ("fast",)
intrinsic: Any = extending.intrinsic  # its stubs expect a caller to pass the first argument


def padded(table: Float32[np.ndarray, "word dim"]) -> Float32[np.ndarray, "word padded"]:
    """A copy whose rows are whole cache lines, so that no two words share one.

    The padding is zero, and no sum of scaled rows can make it anything else.
    """
    rows, dim = table.shape
    width = -(-dim // LANES) * LANES
    memory = np.zeros(rows * width + LANES, np.float32)
    start = -memory.ctypes.data // memory.itemsize % LANES
    result = memory[start : start + rows * width].reshape(rows, width)
    result[:, :dim] = table
    return result


@intrinsic
def dot(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, rows: Any) -> Any:
        sums = cgutils.alloca_once_value(builder, BLOCK(None))
        for left, right in _blocks(context, builder, *rows):
            product = builder.fmul(_load(builder, left), _load(builder, right), flags=FAST)
            builder.store(builder.fadd(builder.load(sums), product, flags=FAST), sums)
        kind = ir.FunctionType(BLOCK.element, [BLOCK.element, BLOCK])
        total = cgutils.get_or_insert_function(
            builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32"
        )
        return builder.call(total, [BLOCK.element(0), builder.load(sums)], fastmath=FAST)

    return types.float32(ROW, ROW), emit


@intrinsic
def add_scaled(_: Any, a: Any, scale: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        a, scale, b = arguments
        first = builder.insert_element(BLOCK(None), scale, cgutils.int32_t(0))
        scales = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))
        for target, source in _blocks(context, builder, a, b):
            step = builder.fmul(scales, _load(builder, source), flags=FAST)
            builder.store(builder.fadd(_load(builder, target), step, flags=FAST), target, align=4)

    return types.void(ROW, types.float32, ROW), emit


def _blocks(context: Any, builder: Any, *rows: Any) -> Any:
    """Emits the first block, and a loop over any others. The caller emits the work on each."""
    arrays = [context.make_array(ROW)(context, builder, row) for row in rows]
    count = builder.udiv(arrays[0].nitems, cgutils.intp_t(LANES))
    starts = [builder.bitcast(array.data, BLOCK.as_pointer()) for array in arrays]
    yield starts
    with cgutils.for_range(builder, count, start=cgutils.intp_t(1)) as loop:
        yield [builder.gep(start, [loop.index]) for start in starts]


def _load(builder: Any, pointer: Any) -> Any:
    return builder.load(pointer, align=4)

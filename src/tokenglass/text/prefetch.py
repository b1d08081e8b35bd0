"""An instruction that processors have, and for which Numba has no name."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic  # its stubs expect a caller to pass the first argument


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Starts `array[index]` on its way to the cache, and does not wait for it."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, arguments[1:]), cgutils.voidptr_t)
        to_read, nearest, is_data = map(cgutils.int32_t, (0, 3, 1))
        given = address, to_read, nearest, is_data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in given])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, given)

    return types.void(array, types.uint64), emit

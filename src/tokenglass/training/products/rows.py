"""A row of 32 floats that Numba keeps in registers, and its arithmetic."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from tokenglass.text.instructions import call_llvm, emit_load_first, first_lanes, intrinsic, spread
from tokenglass.training.products.instructions import INDEX, MEMORY

LENGTH = 32
FLOATS, WHOLES = (ir.VectorType(kind, LENGTH) for kind in (ir.FloatType(), ir.IntType(32)))

# 2ˣ between -½ and ½, to 4 parts in a million: far finer than the 16 bits that it will become.
_fitted = np.polynomial.Chebyshev.interpolate(np.exp2, 4, [-0.5, 0.5])
POWER_OF_TWO = _fitted.convert(kind=np.polynomial.Polynomial).coef


class RowType(types.Type):
    pass


ROW = RowType("Row")
extending.register_model(RowType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, FLOATS)
)


def _instruction(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turns a function that writes LLVM's instructions into one that a kernel can call."""

    def define(write: Callable[..., Any]) -> Any:
        typed = signature, lambda _, builder, __, given: write(builder, *given)
        declarations = [lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed]
        return intrinsic(declarations[len(signature.args) - 1])

    return define


def _overload(symbol: Any, name: str) -> None:
    operate = _instruction(ROW(ROW, ROW))(lambda builder, a, b: getattr(builder, name)(a, b))
    extending.overload(symbol)(lambda a, b: (lambda a, b: operate(a, b)) if a == b == ROW else None)


for _symbol, _name in [("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")]:
    _overload(getattr(operator, _symbol), _name)


@_instruction(ROW(types.float32))
def row_of(builder: Any, number: Any) -> Any:
    return spread(builder, number, FLOATS)


@_instruction(ROW(INDEX, INDEX))
def load(builder: Any, table: Any, index: Any) -> Any:
    return builder.load(_place(builder, table, index), align=4)


@_instruction(ROW(MEMORY, INDEX))
def load_first(builder: Any, memory: Any, count: Any) -> Any:
    return emit_load_first(builder, memory, count, FLOATS)


@_instruction(types.float32(ROW))
def sum_of(builder: Any, row: Any) -> Any:
    zero = FLOATS.element(0)  # Numba's fastmath lets LLVM add them in any order
    return call_llvm(builder, f"vector.reduce.fadd.v{LENGTH}f32", FLOATS.element, zero, row)


@_instruction(types.void(INDEX, INDEX, ROW))
def store(builder: Any, table: Any, index: Any, row: Any) -> None:
    builder.store(row, _place(builder, table, index), align=4)


@_instruction(ROW(ROW, ROW))
def larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_instruction(ROW(ROW, INDEX, ROW))
def spliced(builder: Any, first: Any, count: Any, rest: Any) -> Any:
    """`count` numbers from one row, and the rest from the other."""
    return builder.select(first_lanes(builder, count, LENGTH), first, rest)


@_instruction(ROW(ROW))
def exp(builder: Any, x: Any) -> Any:
    """For x ≤ 0. It is a whole power of 2, which is just an exponent, times a small one."""

    def each(number: float) -> Any:
        return FLOATS([float(np.float32(number))] * LENGTH)

    power = builder.fmul(x, each(math.log2(math.e)))
    is_nothing = builder.fcmp_ordered("<", power, each(-60))
    whole = call_llvm(builder, f"roundeven.v{LENGTH}f32", FLOATS, power)
    rest, small = builder.fsub(power, whole), each(POWER_OF_TWO[-1])
    for term in POWER_OF_TWO[-2::-1]:
        small = call_llvm(builder, f"fma.v{LENGTH}f32", FLOATS, small, rest, each(term))
    exponent = builder.add(builder.fptosi(whole, WHOLES), WHOLES([127] * LENGTH))
    large = builder.bitcast(builder.shl(exponent, WHOLES([23] * LENGTH)), FLOATS)
    return builder.select(is_nothing, each(0), builder.fmul(small, large))


def _place(builder: Any, table: Any, index: Any) -> Any:
    return builder.gep(builder.inttoptr(table, FLOATS.as_pointer()), [index], source_etype=FLOATS)

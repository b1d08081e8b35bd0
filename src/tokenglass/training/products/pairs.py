"""Two numbers of 16 bits in one 32-bit word: a *pair*.

One instruction multiplies a vector of pairs by another, and adds both products of each pair, which
is twice the work of an instruction on floats. Where the processor has bfloat16, a number is the
upper half of its float32. Elsewhere it is a whole count of some unit, which `units.py` chooses.
"""

from typing import Any

from llvmlite import ir

from tokenglass.text.instructions import call_llvm
from tokenglass.training.processor import has_bfloat16

ARE_WHOLE = not has_bfloat16()
LANES = 8 if ARE_WHOLE else 16  # pairs in a vector

WORDS = ir.VectorType(ir.IntType(32), LANES)
FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _Bfloat(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


HALVES = ir.VectorType(ir.IntType(16) if ARE_WHOLE else _Bfloat(), 2 * LANES)
SUMS = WORDS if ARE_WHOLE else FLOATS


def paired(builder: Any, low: Any, high: Any, units: Any) -> Any:
    """Two vectors of floats, each rounded to the nearest, as one vector of pairs."""
    if ARE_WHOLE:
        # Added to so large a number, a float keeps only its whole units, and in its lowest bits.
        large = builder.fmul(units, FLOATS([1.5 * 2**23] * LANES))
        low, high = (builder.bitcast(builder.fadd(x, large), WORDS) for x in (low, high))
        return builder.or_(builder.and_(low, _each(0xFFFF)), builder.shl(high, _each(16)))
    low, high = (builder.add(builder.bitcast(x, WORDS), _each(0x8000)) for x in (low, high))
    return builder.or_(builder.lshr(low, _each(16)), builder.and_(high, _each(0xFFFF0000)))


def add_products(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    operands = [builder.bitcast(pairs, HALVES) for pairs in (left, right)]
    if ARE_WHOLE:
        return builder.add(sums, call_llvm(builder, "x86.avx2.pmadd.wd", SUMS, *operands))
    return call_llvm(builder, "x86.avx512bf16.dpbf16ps.512", SUMS, sums, *operands)


def as_floats(builder: Any, sums: Any, left_units: Any, right_units: Any) -> Any:
    if ARE_WHOLE:
        return builder.fmul(builder.fmul(builder.sitofp(sums, FLOATS), left_units), right_units)
    return sums


def _each(word: int) -> Any:
    return WORDS([word] * LANES)

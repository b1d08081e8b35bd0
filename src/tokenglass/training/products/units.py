"""The unit in which each row of A, and each column of B, is counted when pairs are whole numbers.

It is the power of two that makes the line between 2¹⁴ and 2¹⁵ units long. Each number then fits 16
bits, and by Cauchy-Schwarz each dot product fits 32. On the whole, it is finer than bfloat16.
"""

import numpy as np

from tokenglass.text.kernels import inline_kernel
from tokenglass.training.products.instructions import Memory, floats_at, memory_at, skip
from tokenglass.training.products.pairs import ARE_WHOLE
from tokenglass.training.products.rows import LENGTH, load_first, row_of, store, sum_of

SLACK = np.float32(1.01)  # since rounding may lengthen a line
TINY = np.float32(1e-34)  # covers the squares that are too small for a float32
EXPONENT = np.uint32(0x7F800000)


@inline_kernel
def units_along(units: int, source: Memory, stride: int, lines: int, depth: int) -> None:
    """For a panel that lies as [line][term]."""
    if ARE_WHOLE:
        for line in range(min(lines, LENGTH)):
            squares = row_of(0)
            for k in range(0, depth, LENGTH):
                x = load_first(skip(source, line * stride + k), depth - k)
                squares = squares + x * x
            floats_at(units)[line] = sum_of(squares)
        _from_squares(units)


@inline_kernel
def units_across(units: int, source: Memory, stride: int, lines: int, depth: int) -> None:
    """For any number of panels that lie as [term][line]."""
    if ARE_WHOLE:
        for first in range(0, lines, LENGTH):
            squares = row_of(0)
            for k in range(depth):
                x = load_first(skip(source, k * stride + first), lines - first)
                squares = squares + x * x
            store(units + 4 * first, 0, squares)
            _from_squares(units + 4 * first)


@inline_kernel
def _from_squares(units: int) -> None:
    floats, bits = floats_at(units), memory_at(units)
    for line in range(LENGTH):
        floats[line] = np.sqrt(SLACK * floats[line] + TINY) * np.float32(2**-14)
        bits[line] &= EXPONENT

"""C = A B, with A and B rounded to bfloat16 on their way in, and the sums in float32.

Both are copied, a panel at a time, into pairs that lie in the order in which they will be read.
That copy also does any transposing, which is what XLA's own bfloat16 product lacks.
"""

from typing import Any

from numba import types

from tokenglass.text.kernels import inline_kernel
from tokenglass.training.products.foreign import linked
from tokenglass.training.products.instructions import (
    COLUMNS,
    INDEX,
    LANES,
    MEMORY,
    ROWS,
    fetch,
    flip,
    multiply_tile,
    pair_up,
    skip,
)

Memory = Any  # a pointer to 32-bit words

PANEL = COLUMNS  # rows of A, or columns of B, that are packed together
DEPTH = 512  # terms of each sum at a time: a panel of them fits the first cache
PANEL_WORDS = PANEL * DEPTH // 2
BLOCK_WORDS = 16 * PANEL_WORDS  # of B at a time: they fit the second cache
SCRATCH_WORDS = PANEL_WORDS + BLOCK_WORDS


@linked(types.void(*[MEMORY, INDEX, INDEX] * 2, MEMORY, *[INDEX] * 4, types.boolean, MEMORY))
def multiply(
    a: Memory, a_row: int, a_term: int,
    b: Memory, b_column: int, b_term: int,
    c: Memory, c_row: int,
    rows: int, columns: int, terms: int, onto: bool, scratch: Memory,
) -> None:  # fmt: skip
    """Each matrix comes with its strides, one of which is 1. With `onto`, C += A B."""
    panel, block = scratch, skip(scratch, PANEL_WORDS)
    for term in range(0, terms, DEPTH):
        depth = min(DEPTH, terms - term)
        pairs = (depth + 2 * LANES - 1) // (2 * LANES) * LANES
        breadth = BLOCK_WORDS // (pairs * PANEL) * PANEL
        for first in range(0, columns, breadth):
            source, wide = skip(b, first * b_column + term * b_term), min(breadth, columns - first)
            if b_column == 1:
                _pack_across(block, source, b_term, wide, depth, pairs)
            else:
                for j in range(0, wide, PANEL):
                    _pack_along(panel, skip(source, j * b_column), b_column, wide - j, depth, pairs)
                    _transpose(skip(block, j * pairs), panel, pairs)
            _multiply_block(
                skip(a, term * a_term), a_row, a_term, panel, block, skip(c, first), c_row,
                rows, wide, depth, pairs, onto or term > 0,
            )  # fmt: skip


@inline_kernel
def _multiply_block(
    a: Memory, a_row: int, a_term: int, panel: Memory, block: Memory, c: Memory, c_row: int,
    rows: int, columns: int, depth: int, pairs: int, onto: bool,
) -> None:  # fmt: skip
    """Each panel of A in turn, against a block of B that is already packed."""
    for top in range(0, rows, PANEL):
        source, high = skip(a, top * a_row), min(PANEL, rows - top)
        if a_term == 1:
            _pack_along(panel, source, a_row, high, depth, pairs)
            row, step, runs, run, stride = pairs, 1, PANEL, depth, a_row
        else:
            _pack_across(panel, source, a_term, high, depth, pairs)
            row, step, runs, run, stride = 1, PANEL, depth, PANEL, a_term

        # The next panel's runs of memory are fetched a few at a time, behind the arithmetic.
        coming, fetched = skip(source, PANEL * a_row), 0 if top + PANEL < rows else runs
        portion = 1 + runs * ROWS // columns
        for i in range(0, high, ROWS):
            for j in range(0, columns, COLUMNS):
                for _ in range(min(portion, runs - fetched)):
                    for word in range(0, run, LANES):
                        fetch(skip(coming, fetched * stride + word))
                    fetched += 1
                multiply_tile(
                    skip(panel, i * row), row, step, skip(block, j * pairs), pairs,
                    skip(c, (top + i) * c_row + j), c_row, high - i, columns - j, onto,
                )  # fmt: skip


@inline_kernel
def _pack_along(
    target: Memory, source: Memory, stride: int, lines: int, depth: int, pairs: int
) -> None:
    """From [line][term] to [line][pair]. Term k is paired with term k + pairs."""
    for line in range(PANEL):
        present = depth if line < lines else 0
        for k in range(0, pairs, LANES):
            low = skip(source, line * stride + k)
            high = skip(low, pairs)
            pair_up(skip(target, line * pairs + k), low, present - k, high, present - pairs - k)


@inline_kernel
def _pack_across(
    target: Memory, source: Memory, stride: int, lines: int, depth: int, pairs: int
) -> None:
    """From [term][line] to [panel][pair][line]."""
    for k in range(pairs):
        for first in range(0, lines, PANEL):
            for line in range(0, PANEL, LANES):
                low = skip(source, k * stride + first + line)
                lows = lines - first - line if k < depth else 0
                highs = lows if k + pairs < depth else 0
                place = skip(target, first * pairs + k * PANEL + line)
                pair_up(place, low, lows, skip(low, pairs * stride), highs)


@inline_kernel
def _transpose(target: Memory, source: Memory, pairs: int) -> None:
    """From [line][pair] to [pair][line], a square at a time."""
    for k in range(0, pairs, LANES):
        for line in range(0, PANEL, LANES):
            flip(skip(target, k * PANEL + line), PANEL, skip(source, line * pairs + k), pairs)

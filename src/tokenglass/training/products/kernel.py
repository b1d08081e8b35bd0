"""C = A B, with A and B rounded to 16 bits on their way in, and the sums in 32.

Both are copied, a panel at a time, into pairs that lie in the order in which they will be read.
That copy also does any transposing, which is what XLA's own bfloat16 product lacks.
"""

from numba import types

from tokenglass.text.kernels import inline_kernel
from tokenglass.training.products.foreign import linked
from tokenglass.training.products.instructions import (
    INDEX,
    MEMORY,
    Memory,
    address_of,
    fetch,
    flip,
    floats_at,
    pair_up,
    skip,
)
from tokenglass.training.products.pairs import LANES
from tokenglass.training.products.rows import LENGTH
from tokenglass.training.products.tile import COLUMNS, DEPTH, LINE, ROWS, multiply_tile
from tokenglass.training.products.units import units_across, units_along

PANEL = LENGTH  # rows of A, or columns of B, that are packed together
PANEL_WORDS = PANEL * LINE
BLOCK_WORDS = LANES * PANEL * DEPTH // 2  # of B at a time: they fit the second cache
SCRATCH_WORDS = PANEL_WORDS + BLOCK_WORDS + PANEL + BLOCK_WORDS // LANES  # then their units
FETCHED_WORDS = 16  # that the cache fetches together


@linked(types.void(*[MEMORY, INDEX, INDEX] * 2, MEMORY, *[INDEX] * 4, types.boolean, MEMORY))
def multiply(
    a: Memory, a_row: int, a_term: int,
    b: Memory, b_column: int, b_term: int,
    c: Memory, c_row: int,
    rows: int, columns: int, terms: int, onto: bool, scratch: Memory,
) -> None:  # fmt: skip
    """Each matrix comes with its strides, one of which is 1. With `onto`, C += A B."""
    panel, block, _, units = _parts(scratch)
    for term in range(0, terms, DEPTH):
        depth = min(DEPTH, terms - term)
        pairs = (depth + 2 * LANES - 1) // (2 * LANES) * LANES
        breadth = BLOCK_WORDS // (pairs * PANEL) * PANEL
        for first in range(0, columns, breadth):
            source, wide = skip(b, first * b_column + term * b_term), min(breadth, columns - first)
            if b_column == 1:
                _pack_across(block, units, source, b_term, wide, depth, pairs)
            else:
                for j in range(0, wide, PANEL):
                    lines = skip(source, j * b_column)
                    _pack_along(panel, skip(units, j), lines, b_column, wide - j, depth, pairs)
                    _transpose(skip(block, j * pairs), panel, pairs)
            _multiply_block(
                skip(a, term * a_term), a_row, a_term, scratch, skip(c, first), c_row,
                rows, wide, depth, pairs, onto or term > 0,
            )  # fmt: skip


@inline_kernel
def _parts(scratch: Memory) -> tuple[Memory, Memory, Memory, Memory]:
    """A panel of A, a block of B, and the units of each."""
    units = skip(scratch, PANEL_WORDS + BLOCK_WORDS)
    return scratch, skip(scratch, PANEL_WORDS), units, skip(units, PANEL)


@inline_kernel
def _multiply_block(
    a: Memory, a_row: int, a_term: int, scratch: Memory, c: Memory, c_row: int,
    rows: int, columns: int, depth: int, pairs: int, onto: bool,
) -> None:  # fmt: skip
    """Each panel of A in turn, against a block of B that is already packed."""
    panel, block, a_units, b_units = _parts(scratch)
    for top in range(0, rows, PANEL):
        source, high = skip(a, top * a_row), min(PANEL, rows - top)
        if a_term == 1:
            _pack_along(panel, a_units, source, a_row, high, depth, pairs)
            runs, run, stride = PANEL, depth, a_row
        else:
            _pack_across(panel, a_units, source, a_term, high, depth, pairs)
            runs, run, stride = depth, PANEL, a_term

        # The next panel's runs of memory are fetched a few at a time, behind the arithmetic.
        coming, fetched = skip(source, PANEL * a_row), 0 if top + PANEL < rows else runs
        portion = 1 + runs * ROWS * COLUMNS // (PANEL * columns)
        for i in range(0, high, ROWS):
            within = i % COLUMNS
            left = skip(panel, i * LINE if a_term == 1 else (i - within) * pairs + within)
            for j in range(0, columns, COLUMNS):
                for _ in range(min(portion, runs - fetched)):
                    for word in range(0, run, FETCHED_WORDS):
                        fetch(skip(coming, fetched * stride + word))
                    fetched += 1
                multiply_tile(
                    left, a_term == 1, skip(a_units, i), skip(block, j * pairs), skip(b_units, j),
                    pairs, skip(c, (top + i) * c_row + j), c_row, high - i, columns - j, onto,
                )  # fmt: skip


@inline_kernel
def _pack_along(
    target: Memory, units: Memory, source: Memory, stride: int, lines: int, depth: int, pairs: int
) -> None:
    """From [line][term] to [line][pair]. Term k is paired with term k + pairs."""
    units_along(address_of(units), source, stride, lines, depth)
    for line in range(PANEL):
        present, unit = depth if line < lines else 0, floats_at(address_of(units))[line]
        for k in range(0, pairs, LANES):
            low, place = skip(source, line * stride + k), skip(target, line * LINE + k)
            pair_up(place, low, present - k, skip(low, pairs), present - pairs - k, unit)


@inline_kernel
def _pack_across(
    target: Memory, units: Memory, source: Memory, stride: int, lines: int, depth: int, pairs: int
) -> None:
    """From [term][line] to [strip][pair][line], where a strip is as wide as a tile."""
    units_across(address_of(units), source, stride, lines, depth)
    for k in range(pairs):
        for first in range(0, lines, COLUMNS):
            for within in range(0, COLUMNS, LANES):
                line = first + within
                low = skip(source, k * stride + line)
                lows = lines - line if k < depth else 0
                highs = lows if k + pairs < depth else 0
                place = skip(target, first * pairs + k * COLUMNS + within)
                pair_up(place, low, lows, skip(low, pairs * stride), highs, skip(units, line))


@inline_kernel
def _transpose(target: Memory, source: Memory, pairs: int) -> None:
    """From [line][pair] to [strip][pair][line], a square at a time."""
    for k in range(0, pairs, LANES):
        for first in range(0, PANEL, COLUMNS):
            for line in range(0, COLUMNS, LANES):
                square = skip(source, (first + line) * LINE + k)
                flip(skip(target, first * pairs + k * COLUMNS + line), COLUMNS, square, LINE)

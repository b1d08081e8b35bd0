"""Encodes words: make the earliest-learned merge that applies, again and again until none does."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Int

from tokenglass.text.kernels import (
    NONE,
    ONE,
    bare_kernel,
    empty_table,
    home_slot,
    inline_kernel,
    next_slot,
)
from tokenglass.text.tokenizer_json import FIRST_MERGED, START_ID
from tokenglass.text.vocabulary import Ids
from tokenglass.text.words import SEPARATING, Bounds, Bytes

NEVER = np.iinfo(np.int64).max
LEAVES = 16  # at least. With as many rounds for most words, the CPU foresees where a loop ends
EDGE = 2**31 - 1  # stands on both sides of a word, and merges with nothing


class Merges(NamedTuple):
    """The pairs in the order in which they were learned, and a table that finds a pair's rank."""

    table: Int[np.ndarray, " slot"]
    pairs: Int[np.ndarray, " rank_plus_one"]  # the last is a blank, which the rank NONE finds

    @classmethod
    def of(cls, pairs: Sequence[tuple[int, int]]) -> Self:
        left, right = np.array([*pairs, (NONE, NONE)], np.int64).T
        merges = cls(empty_table(4 * len(pairs)), pair_of(left, right))
        _enter(*merges)
        return merges

    @property
    def size(self) -> int:
        return len(self.pairs) - 1


def encode_words(spelling: Bytes, bounds: Bounds, merges: Merges) -> tuple[Ids, Bounds]:
    """The tokens of each word, side by side."""
    tokens, ends = np.empty(bounds[-1] - bounds[0], np.int32), np.zeros_like(bounds)
    most = LEAVES + int(np.diff(bounds).max(initial=0))
    cells, tree = np.empty((3, most + 1), np.uint32), np.full(2 * most, NEVER)
    _merge_words(spelling, bounds, *merges, tokens, ends, *cells, tree)
    return tokens[: ends[-1]], ends


@inline_kernel
def pair_of(left: Any, right: Any) -> Any:
    """Two ids as one number."""
    return np.int64(left) << 32 | np.int64(right)


@inline_kernel
def slot_of(table: np.ndarray, pairs: np.ndarray, pair: int) -> np.uint64:
    """Where in the table a pair's rank is, or would go."""
    slot = home_slot(table, 0, pair)
    while (table[slot] != NONE) & (pairs[table[slot]] != pair):  # one branch, which is seldom taken
        slot = next_slot(table, slot)
    return slot


@bare_kernel
def _enter(table: np.ndarray, pairs: np.ndarray) -> None:
    for rank in range(len(pairs) - 1):
        table[slot_of(table, pairs, pairs[rank])] = rank


@bare_kernel
def _merge_words(
    spelling: Bytes,
    bounds: Bounds,
    table: np.ndarray,
    pairs: np.ndarray,
    tokens: Ids,
    ends: Bounds,
    token: np.ndarray,  # room for one word, a cell for each byte
    before: np.ndarray,
    after: np.ndarray,
    tree: np.ndarray,  # all NEVER, as each word leaves it
) -> None:
    """The next merge is the winner of a knockout tournament, so a long word is no slower."""
    written, token[0] = np.uint64(0), EDGE
    for word in range(len(bounds) - 1):
        start, end = bounds[word], np.uint64(bounds[word + 1] - bounds[word]) + ONE
        leaves = end if end > LEAVES else np.uint64(LEAVES)
        for at in range(end - ONE):
            byte, cell = spelling[start + at], at + ONE
            token[cell] = START_ID if byte == SEPARATING else byte
            before[cell], after[cell] = at, cell + ONE
            tree[leaves + at] = _entry(table, pairs, token, at, cell)
        token[end] = EDGE
        for match in range(ONE, leaves):
            node = leaves - match
            tree[node] = _winner(tree[node + node], tree[node + node + ONE])
        while tree[1] != NEVER:
            rank, cell = tree[1] >> 32, np.uint64(tree[1] & 0xFFFFFFFF)
            left, swallowed = np.uint64(before[cell]), after[cell]
            right = np.uint64(after[swallowed])
            token[cell], after[cell], before[right] = FIRST_MERGED + rank, right, cell
            _rematch(tree, leaves + swallowed, NEVER)
            _rematch(tree, leaves + cell, _entry(table, pairs, token, cell, right))
            _rematch(tree, leaves + left, _entry(table, pairs, token, left, cell))
        cell = ONE
        while cell < end:
            tokens[written], written, cell = token[cell], written + ONE, np.uint64(after[cell])
        ends[word + 1] = written


@inline_kernel
def _entry(
    table: np.ndarray, pairs: np.ndarray, token: np.ndarray, cell: np.uint64, after: np.uint64
) -> np.int64:
    """A pair as it competes: the lowest rank wins, and of equals the one furthest left."""
    rank = np.int64(table[slot_of(table, pairs, pair_of(token[cell], token[after]))])
    return (rank << 32 | np.int64(cell) | rank >> 63) & NEVER  # NEVER if the rank is NONE


@inline_kernel
def _rematch(tree: np.ndarray, node: np.uint64, entry: int) -> None:
    """Changes one entry of the tournament, and plays its matches again up to the final."""
    while node:
        tree[node] = entry
        entry, node = _winner(entry, tree[node ^ ONE]), node >> ONE


@inline_kernel
def _winner(entry: int, other: int) -> int:
    return entry if entry < other else other

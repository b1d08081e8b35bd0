"""Encodes words: make the earliest-learned merge that applies, again and again until none does."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Int

from tokenglass.text.kernels import (
    NONE,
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


class Merges(NamedTuple):
    """The pairs in the order in which they were learned, and a table that finds a pair's rank."""

    left: Int[np.ndarray, " rank"]
    right: Int[np.ndarray, " rank"]
    table: Int[np.ndarray, " slot"]

    @classmethod
    def of(cls, pairs: Sequence[tuple[int, int]]) -> Self:
        left, right = np.array(pairs, np.int32).reshape(-1, 2).T.copy()
        merges = cls(left, right, empty_table(4 * len(pairs)))
        _enter(merges)
        return merges


def encode_words(spelling: Bytes, bounds: Bounds, merges: Merges) -> tuple[Ids, Bounds]:
    """The tokens of each word, side by side."""
    tokens, ends = np.empty(bounds[-1] - bounds[0], np.int32), np.zeros_like(bounds)
    longest = np.diff(bounds).max(initial=0)
    cells, tree = np.empty((3, longest + 1), np.int32), np.empty(2 * longest, np.int64)
    _merge_words(spelling, bounds, merges, tokens, ends, *cells, tree)
    return tokens[: ends[-1]], ends


@inline_kernel
def slot_of(pairs: Merges, left: int, right: int) -> np.uint64:
    """Where in the table a pair's rank is, or would go."""
    slot = home_slot(pairs.table, left, right)
    while pairs.table[slot] != NONE:
        rank = np.uint32(pairs.table[slot])
        if (pairs.left[rank] == left) & (pairs.right[rank] == right):
            break
        slot = next_slot(pairs.table, slot)
    return slot


@bare_kernel
def _enter(merges: Merges) -> None:
    for rank in range(len(merges.left)):
        merges.table[slot_of(merges, merges.left[rank], merges.right[rank])] = rank


@bare_kernel
def _merge_words(
    spelling: Bytes,
    bounds: Bounds,
    merges: Merges,
    tokens: Ids,
    ends: Bounds,
    token: np.ndarray,  # room for one word, a cell for each byte
    before: np.ndarray,
    after: np.ndarray,
    tree: np.ndarray,
) -> None:
    """The next merge is the winner of a knockout tournament, so a long word is no slower."""
    written = 0
    for word in range(len(bounds) - 1):
        length = np.int64(bounds[word + 1] - bounds[word])
        for cell in range(length):
            byte = spelling[bounds[word] + cell]
            token[cell] = START_ID if byte == SEPARATING else byte
            before[cell], after[cell] = cell - 1, cell + 1
        token[length] = NONE  # which merges with nothing
        for cell in range(length):
            tree[length + cell] = _entry(merges, token[cell], token[cell + 1], cell)
        for node in range(length - 1, 0, -1):
            tree[node] = min(tree[2 * node], tree[2 * node + 1])
        while tree[1] != NEVER:
            rank, cell = tree[1] >> 32, tree[1] & 0xFFFFFFFF
            left, swallowed = before[cell], after[cell]
            right = after[swallowed]
            token[cell], after[cell], before[right] = FIRST_MERGED + rank, right, cell
            _rematch(tree, length + swallowed, NEVER)
            _rematch(tree, length + cell, _entry(merges, token[cell], token[right], cell))
            if left != NONE:
                _rematch(tree, length + left, _entry(merges, token[left], token[cell], left))
        cell = 0
        while cell < length:
            tokens[written], written, cell = token[cell], written + 1, after[cell]
        ends[word + 1] = written


@inline_kernel
def _entry(merges: Merges, left: int, right: int, cell: int) -> int:
    """A pair as it competes: the lowest rank wins, and of equals the one furthest left."""
    rank = merges.table[slot_of(merges, left, right)]
    return NEVER if rank == NONE else rank << 32 | cell


@inline_kernel
def _rematch(tree: np.ndarray, leaf: int, entry: int) -> None:
    """Changes one entry of the tournament, and plays its matches again up to the final."""
    node, one = np.uint64(leaf), np.uint64(1)
    while node:
        tree[node] = entry
        entry, node = min(entry, tree[node ^ one]), node >> one

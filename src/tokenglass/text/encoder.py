"""Encoding: within each word, make the earliest-learned merge that applies, until none does."""

from collections.abc import Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Int

from tokenglass.text.kernels import NONE, bare_kernel, empty_table, inline_kernel, scatter
from tokenglass.text.lexicon import BATCH, Lexicon, Numbers, in_shares, with_room
from tokenglass.text.pattern import cut_between_words
from tokenglass.text.tokenizer_json import FIRST_MERGED, START_ID
from tokenglass.text.vocabulary import Ids
from tokenglass.text.words import SEPARATING, Bounds, Bytes, split_words

NEVER = np.iinfo(np.int64).max
USUAL = 4  # few words have more tokens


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


def encode(texts: Sequence[str], merges: Merges) -> list[Ids]:
    def encode_share(batches: Sequence[list[str]]) -> list[Ids]:
        encoder = _Encoder(merges)
        return [ids for batch in batches for ids in encoder.encode(batch)]

    parts = [list(cut_between_words(text, BATCH)) for text in texts]
    encoded = chain(*in_shares(encode_share, chain(*parts)))
    return [
        np.concatenate(list(islice(encoded, len(some)))) if len(some) > 1 else next(encoded)
        for some in parts
    ]


def encode_words(spelling: Bytes, bounds: Bounds, merges: Merges) -> tuple[Ids, Bounds]:
    """The tokens of each word, side by side."""
    tokens, ends = np.empty(bounds[-1] - bounds[0], np.int32), np.zeros_like(bounds)
    longest = np.diff(bounds).max(initial=0)
    cells, tree = np.empty((3, longest + 1), np.int32), np.empty(2 * longest, np.int64)
    _merge_words(spelling, bounds, merges, tokens, ends, *cells, tree)
    return tokens[: ends[-1]], ends


class _Encoder:
    """Remembers the tokens of every word that it has met."""

    def __init__(self, merges: Merges) -> None:
        self.merges, self.lexicon = merges, Lexicon()
        self.tokens, self.bounds = np.zeros(0, np.int32), np.zeros(1, np.uint32)

    def encode(self, texts: list[str]) -> list[Ids]:
        known = self.lexicon.size
        data, bounds = split_words(texts)
        numbers = self.lexicon.number(data, bounds)
        self._learn(known, self.lexicon.size)
        ids, ends = np.empty(len(data) + USUAL, np.int32), np.zeros(len(texts) + 1, np.int64)
        _spell(self.tokens, self.bounds, numbers, ids, ends)
        ids = ids[: ends[-1]].copy()
        return [ids[start : end - 1] for start, end in pairwise(ends.tolist())]

    def _learn(self, first: int, last: int) -> None:
        new = self.lexicon.bounds[first : last + 1]
        tokens, bounds = encode_words(self.lexicon.spelling, new, self.merges)
        used = int(self.bounds[first])
        self.tokens = with_room(self.tokens, used + len(tokens) + USUAL)
        self.bounds = with_room(self.bounds, last + 1)
        self.tokens[used : used + len(tokens)] = tokens
        self.bounds[first : last + 1] = used + bounds


@inline_kernel
def slot_of(pairs: Merges, left: int, right: int) -> np.uint64:
    """Where in the table a pair's rank is, or would go."""
    last_slot = np.uint64(len(pairs.table) - 1)
    slot = scatter(left, right) & last_slot
    while pairs.table[slot] != NONE:
        rank = np.uint32(pairs.table[slot])
        if (pairs.left[rank] == left) & (pairs.right[rank] == right):
            break
        slot = (slot + np.uint64(1)) & last_slot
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
            _replay(tree, length + swallowed, NEVER)
            _replay(tree, length + cell, _entry(merges, token[cell], token[right], cell))
            if left != NONE:
                _replay(tree, length + left, _entry(merges, token[left], token[cell], left))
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
def _replay(tree: np.ndarray, leaf: int, entry: int) -> None:
    """Changes one entry of the tournament, and plays its matches again up to the final."""
    node, one = np.uint64(leaf), np.uint64(1)
    while node:
        tree[node] = entry
        entry, node = min(entry, tree[node ^ one]), node >> one


@bare_kernel
def _spell(tokens: Ids, bounds: Bounds, numbers: Numbers, ids: Ids, ends: np.ndarray) -> None:
    """Writes out each word's tokens in the order of the text, and notes where each text ends."""
    written, texts = np.uint64(0), 0
    for word in numbers:
        first = bounds[word]
        count = bounds[word + np.uint32(1)] - first
        # Copying too many is quicker than a loop of a length that the CPU cannot foresee.
        for index in range(np.uint64(USUAL)):
            ids[written + index] = tokens[first + index]
        if count > USUAL:
            for index in range(count):
                ids[written + index] = tokens[first + index]
        written += count
        if tokens[first] == START_ID:
            texts += 1
            ends[texts] = written

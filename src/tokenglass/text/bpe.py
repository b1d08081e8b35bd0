"""Byte-pair encoding: find the commonest pair of neighbours, fuse it into a new token, repeat.

Each distinct word is handled once, weighted by its count. Each pair keeps a list of the places
where it stands, so a merge touches those places alone and corrects the counts beside them.
Encoding is the same loop, with the pairs dictated instead of elected.
"""

import heapq
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from tokenglass.text.kernels import bare_kernel, inline_kernel, kernel
from tokenglass.text.words import Words

FIRST_MERGED = 257  # after the 256 bytes and the start token
NONE = -1

Pairs = Int[np.ndarray, "merge 2"]


class Cells(NamedTuple):
    """The distinct words side by side, a cell for each byte. A token lives in its first cell."""

    token: np.ndarray  # NONE once the cell is swallowed by the one before it
    before: np.ndarray  # the neighbouring cells in the word, or NONE at its edge
    after: np.ndarray
    weight: np.ndarray  # how often the word occurs
    pair: np.ndarray  # the pair that begins in this cell, or NONE


class Tally(NamedTuple):
    """Every pair seen so far, numbered in order of appearance, with a linked list of its places."""

    left: np.ndarray
    right: np.ndarray
    occurs: np.ndarray
    first: np.ndarray  # the ends of the pair's list
    last: np.ndarray
    place_cell: np.ndarray
    place_next: np.ndarray
    used: np.ndarray  # how many pairs, and how many places
    # A new pair always holds the newest token, so its other token is enough to look it up.
    by_left: np.ndarray
    by_right: np.ndarray
    born: np.ndarray  # for each token, the number of the first pair that its merge brought


def elect(words: Words, known: Pairs, merges: int) -> Int[np.ndarray, "merge 4"]:
    """Up to `merges` merges that follow `known`: left, right, count, and the tokens then left."""
    merges = min(merges, len(words.data))
    cells, tally = _replayed(words, known, room=merges)
    tokens = int(cells.weight[cells.token != NONE].sum())
    return _elect(cells, tally, FIRST_MERGED + len(known), merges, tokens)


def encode(words: Words, known: Pairs) -> Int[np.ndarray, " token"]:
    cells, _ = _replayed(words, known, room=0)
    alive = cells.token != NONE
    bounds = np.append(np.flatnonzero(cells.before[alive] == NONE), alive.sum())
    return _spell(cells.token[alive], bounds, words.order, int(np.diff(bounds) @ words.counts))


def _replayed(words: Words, known: Pairs, room: int) -> tuple[Cells, Tally]:
    lengths = words.ends - words.starts
    edges = np.cumsum(lengths)
    cell = np.arange(lengths.sum(), dtype=np.int32)
    token = words.data[cell + np.repeat(words.ends - edges, lengths)].astype(np.int32)
    cells = Cells(token, cell - 1, cell + 1, np.repeat(words.counts, lengths), cell * 0 + NONE)
    cells.before[edges - lengths] = cells.after[edges - 1] = NONE

    def empty(size: int, dtype: type = np.int32) -> np.ndarray:
        return np.empty(size, dtype)

    most = 3 * len(cell)  # a pair in each cell, and two more whenever a cell is swallowed
    vocab_size = FIRST_MERGED + len(known) + room
    tally = Tally(
        left=empty(most), right=empty(most), occurs=empty(most, np.int64),
        first=empty(most), last=empty(most), place_cell=empty(most), place_next=empty(most),
        used=np.zeros(2, np.int64),
        by_left=np.full(vocab_size, NONE), by_right=np.full(vocab_size, NONE),
        born=np.zeros(vocab_size + 1, np.int64),
    )  # fmt: skip
    _replay(cells, tally, np.full((256, 256), NONE, np.int32), np.ascontiguousarray(known))
    return cells, tally


@bare_kernel
def _replay(cells: Cells, tally: Tally, byte_pairs: np.ndarray, known: Pairs) -> None:
    """Counts the pairs of bytes, and then makes the known merges in their order."""
    for cell in range(len(cells.token)):
        if cells.after[cell] != NONE:
            left, right = cells.token[cell], cells.token[cell + 1]
            byte_pairs[left, right] = _count(cells, tally, np.int32(cell), byte_pairs[left, right])
    for rank in range(len(known)):
        left, right, token = known[rank, 0], known[rank, 1], FIRST_MERGED + rank
        newer = max(left, right)
        tally.born[token] = tally.used[0]
        if newer < FIRST_MERGED:
            if byte_pairs[left, right] != NONE:
                _merge(cells, tally, np.int64(byte_pairs[left, right]), token)
            continue
        for pair in range(tally.born[newer], tally.born[newer + 1]):
            if tally.left[pair] == left and tally.right[pair] == right:
                _merge(cells, tally, pair, token)
                break


@kernel
def _elect(
    cells: Cells, tally: Tally, first_token: int, merges: int, tokens: int
) -> Int[np.ndarray, "merge 4"]:
    history = np.empty((merges, 4), np.int64)
    ballot = [_standing(tally, 0) for _ in range(0)]  # an empty list, of a type that Numba knows
    made = entered = 0
    while made < merges:
        for pair in range(entered, tally.used[0]):
            heapq.heappush(ballot, _standing(tally, pair))
        entered = tally.used[0]
        if not ballot:
            break
        claimed, left, right, pair = heapq.heappop(ballot)
        if tally.occurs[pair] == -claimed > 0:
            tokens -= _merge(cells, tally, pair, first_token + made)
            history[made, 0], history[made, 1] = left, right
            history[made, 2], history[made, 3] = -claimed, tokens
            made += 1
        elif tally.occurs[pair] > 0:  # counts only fall, so a stale entry is put right when met
            heapq.heappush(ballot, _standing(tally, pair))
    return history[:made]


@bare_kernel
def _standing(tally: Tally, pair: int) -> tuple[int, int, int, int]:
    """Sorts the commonest pair first. Of equals, the one with the lowest ids wins."""
    return -tally.occurs[pair], tally.left[pair], tally.right[pair], pair


@bare_kernel
def _merge(cells: Cells, tally: Tally, pair: int, token: int) -> int:
    """Fuses `pair` into `token` wherever it stands. Returns how many tokens that saves."""
    born = tally.used[0]
    saved = 0
    place = tally.first[pair]
    while place != NONE:
        cell, place = tally.place_cell[place], tally.place_next[place]
        if cells.pair[cell] != pair:  # an earlier merge has been here
            continue
        before, swallowed = cells.before[cell], cells.after[cell]
        after = cells.after[swallowed]
        for changed in (before, cell, swallowed):
            if changed != NONE and cells.pair[changed] != NONE:
                tally.occurs[cells.pair[changed]] -= cells.weight[changed]
                cells.pair[changed] = NONE
        cells.token[cell], cells.token[swallowed], cells.after[cell] = token, NONE, after
        saved += cells.weight[cell]
        if after != NONE:
            cells.before[after] = cell
        for begins, neighbour, lookup in (
            (before, before, tally.by_left),
            (cell, after, tally.by_right),
        ):
            if neighbour != NONE:
                other = cells.token[neighbour]
                known = lookup[other] if lookup[other] >= born else NONE
                lookup[other] = _count(cells, tally, begins, np.int32(known))
    return saved


@inline_kernel
def _count(cells: Cells, tally: Tally, cell: np.int32, pair: np.int32) -> np.int32:
    """Notes that `pair` begins in `cell`. A pair that is NONE is new, and gets its number."""
    place = tally.used[1]
    tally.used[1] += 1
    tally.place_cell[place], tally.place_next[place] = cell, NONE
    if pair == NONE:
        pair = np.int32(tally.used[0])
        tally.used[0] += 1
        tally.left[pair], tally.right[pair] = cells.token[cell], cells.token[cells.after[cell]]
        tally.occurs[pair], tally.first[pair] = 0, place
    else:
        tally.place_next[tally.last[pair]] = place
    tally.last[pair] = place
    tally.occurs[pair] += cells.weight[cell]
    cells.pair[cell] = pair
    return pair


@kernel
def _spell(
    tokens: Int[np.ndarray, " word_token"],
    bounds: Int[np.ndarray, " word_plus_one"],
    order: Int[np.ndarray, " occurrence"],
    total: int,
) -> Int[np.ndarray, " token"]:
    """Writes out each word's tokens in the order of the text."""
    ids = np.empty(total, np.int32)
    written = 0
    for word in order:
        for index in range(bounds[word], bounds[word + 1]):
            ids[written] = tokens[index]
            written += 1
    return ids

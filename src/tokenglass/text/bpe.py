"""Byte-pair encoding: find the commonest pair of neighbours, fuse it into a new token, repeat.

Each distinct word is handled once, weighted by its count. Each pair keeps a list of the places
where it stands, so a merge touches those places alone and corrects the counts beside them.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from tokenglass.text.ballot import IDS, PAIR, VOTES, Ballot, rise, sink
from tokenglass.text.counting import Words
from tokenglass.text.kernels import NONE, bare_kernel, empty_table, inline_kernel
from tokenglass.text.merging import Merges, encode_words, pair_of, slot_of
from tokenglass.text.tokenizer_json import FIRST_MERGED


class Cells(NamedTuple):
    """The distinct words side by side, a cell for each token that they begin with."""

    token: np.ndarray  # NONE once the cell is swallowed by the one before it
    before: np.ndarray  # the neighbouring cells in the word, or NONE at its edge
    after: np.ndarray
    weight: np.ndarray  # how often the word occurs
    pair: np.ndarray  # the pair that begins in this cell, or NONE


class Tally(NamedTuple):
    """Every pair seen so far, numbered in order of appearance, with a linked list of its places."""

    ids: np.ndarray  # its two tokens, as `pair_of` joins them
    occurs: np.ndarray
    first: np.ndarray  # the ends of the pair's list
    last: np.ndarray
    place_cell: np.ndarray
    place_next: np.ndarray
    used: np.ndarray  # how many pairs, and how many places
    # A new pair always holds the newest token, so its other token is enough to look it up.
    by_left: np.ndarray
    by_right: np.ndarray


def elect(words: Words, known: Merges, merges: int) -> Int[np.ndarray, "merge 4"]:
    """Up to `merges` merges that follow `known`: left, right, count, and the tokens then left."""
    cells = _cells(words, known)
    first_token, merges = FIRST_MERGED + known.size, min(merges, len(cells.token))
    tally = _empty_tally(len(cells.token), first_token + merges)
    table = empty_table(min(len(cells.token), first_token**2))
    ballot, history = np.empty((len(tally.ids), 3), np.int64), np.empty((merges, 4), np.int64)
    history = history[: _elect(cells, tally, table, ballot, first_token, history)]
    history[:, 3] = cells.weight.sum() - history[:, 3].cumsum()
    return history


def _cells(words: Words, known: Merges) -> Cells:
    token, bounds = encode_words(words.spelling, words.bounds, known)
    cell = np.arange(len(token), dtype=np.int32)
    weight = np.repeat(words.counts, np.diff(bounds))
    cells = Cells(token, cell - 1, cell + 1, weight, np.full_like(cell, NONE))
    cells.before[bounds[:-1]] = cells.after[bounds[1:] - 1] = NONE
    return cells


def _empty_tally(cells: int, vocab_size: int) -> Tally:
    def room(dtype: type = np.int32) -> np.ndarray:
        return np.empty(3 * cells, dtype)  # a pair in each cell, and two more when it is swallowed

    return Tally(
        ids=room(np.int64), occurs=room(np.int64), first=room(), last=room(),
        place_cell=room(), place_next=room(), used=np.zeros(2, np.int64),
        by_left=np.full(vocab_size, NONE), by_right=np.full(vocab_size, NONE),
    )  # fmt: skip


@inline_kernel
def _count_all(cells: Cells, tally: Tally, table: np.ndarray) -> None:
    for cell in range(len(cells.token)):
        if cells.after[cell] != NONE:
            slot = slot_of(table, tally.ids, pair_of(cells.token[cell], cells.token[cell + 1]))
            table[slot] = _count(cells, tally, np.int32(cell), table[slot])


@bare_kernel
def _elect(
    cells: Cells,
    tally: Tally,
    table: np.ndarray,
    ballot: Ballot,
    first_token: int,
    history: np.ndarray,
) -> int:
    """Notes each merge's left, right, count and tokens saved. Returns how many it made."""
    _count_all(cells, tally, table)
    made = entered = 0
    while made < len(history) and tally.used[0] > 0:
        for pair in range(entered, tally.used[0]):
            ballot[pair, VOTES], ballot[pair, PAIR] = tally.occurs[pair], pair
            ballot[pair, IDS] = tally.ids[pair]
            rise(ballot, pair)
        entered, pair = tally.used[0], ballot[0, PAIR]
        count = tally.occurs[pair]
        if count < ballot[0, VOTES]:  # counts only fall, so a stale row is put right when met
            ballot[0, VOTES] = count
            sink(ballot, entered)
        elif count == 0:
            break
        else:
            history[made, 0], history[made, 1] = tally.ids[pair] >> 32, tally.ids[pair] & 0xFFFFFFFF
            history[made, 2] = count
            history[made, 3] = _merge(cells, tally, pair, first_token + made)
            made += 1
    return made


@inline_kernel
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
        tally.ids[pair] = pair_of(cells.token[cell], cells.token[cells.after[cell]])
        tally.occurs[pair], tally.first[pair] = 0, place
    else:
        tally.place_next[tally.last[pair]] = place
    tally.last[pair] = place
    tally.occurs[pair] += cells.weight[cell]
    cells.pair[cell] = pair
    return pair

"""The distinct words of a text. Most words are repeats, so BPE handles each of them once."""

import numpy as np
from jaxtyping import Int, UInt32

from tokenglass.text.kernels import (
    NONE,
    bare_kernel,
    empty_table,
    home_slot,
    inline_kernel,
    next_slot,
    scatter,
)
from tokenglass.text.words import MARGIN, Bounds, Bytes

Numbers = UInt32[np.ndarray, " occurrence"]
Eights = Int[np.ndarray, " byte"]
Keys = Int[np.ndarray, "word 2"]
Table = Int[np.ndarray, " slot"]


# A word of up to 16 bytes is its own key: two 8-byte numbers, filled up with 0xFF.
KEY = 16
FILLERS = np.triu(np.full((KEY + 1, KEY), 0xFF, np.uint8)).view("<i8")
LONG = -2  # the bytes FE FF FF…, with which no short word ends
RECENT = 1 << 14


class Lexicon:
    """Numbers words in the order in which they first come."""

    def __init__(self) -> None:
        self.size = 0
        self.spelling: Bytes = np.zeros(MARGIN, np.uint8)  # the words, side by side
        self.bounds: Bounds = np.zeros(1, np.uint32)
        self._keys = np.zeros((0, 2), np.int64)
        self._table = empty_table(0)
        self._recent = np.zeros((0, 3), np.int64)  # short words: the key, and the number

    def number(self, data: Bytes, bounds: Bounds) -> Numbers:
        """The number of each word of `data`. New words are added."""
        most = self.size + len(bounds)
        self.spelling = with_room(self.spelling, int(self.bounds[self.size]) + len(data))
        self.bounds, self._keys = with_room(self.bounds, most), with_room(self._keys, most)
        if len(self._table) < most + 2 * self.size:
            self._table = empty_table(most + self.size)
            self._recent = np.full((min(RECENT, len(self._table)), 3), LONG)
            _enter(self._keys[: self.size], self._table)
        numbers = np.empty(len(bounds) - 1, np.uint32)
        eights = np.ndarray(len(data) - 7, "<i8", data, strides=(1,))  # 8 bytes from each place
        state = self.spelling, self.bounds, self._keys, self._table, self._recent, self.size
        self.size = _number(data, eights, bounds, numbers, *state)
        return numbers


def with_room(array: np.ndarray, rows: int) -> np.ndarray:
    """`array`, or a longer copy of it. Room costs nothing until it is written to."""
    if len(array) >= rows:
        return array
    longer = np.empty((4 * rows, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


@bare_kernel
def _number(
    data: Bytes,
    eights: Eights,
    bounds: Bounds,
    numbers: Numbers,
    spelling: Bytes,
    spelled: Bounds,
    keys: Keys,
    table: Table,
    recent: Int[np.ndarray, "slot 3"],
    size: int,
) -> int:
    """Fills in `numbers`, adds the words that are new, and returns how many there then are."""
    for index in range(len(numbers)):
        start, end = bounds[index], bounds[index + 1]
        is_short = end - start <= KEY
        low, high = _short_key(eights, start, end) if is_short else _long_key(eights, start, end)
        # Most words came a short while ago, and the table of those stays in the CPU's cache.
        row = home_slot(recent, low, high)
        if is_short and recent[row, 0] == low and recent[row, 1] == high:
            numbers[index] = recent[row, 2]
            continue
        slot = home_slot(table, low, high)
        while table[slot] != NONE:
            word = np.uint32(table[slot])
            if (keys[word, 0] == low and keys[word, 1] == high) and (
                is_short or _same(data[start:end], spelling[spelled[word] : spelled[word + 1]])
            ):
                break
            slot = next_slot(table, slot)
        else:
            word, size = np.uint32(size), size + 1
            table[slot], keys[word, 0], keys[word, 1] = word, low, high
            spelled[size] = spelled[word] + end - start
            for at in range(end - start):
                spelling[spelled[word] + at] = data[start + at]
        recent[row, 0], recent[row, 1], recent[row, 2] = low, high, word
        numbers[index] = word
    return size


@inline_kernel
def _short_key(eights: Eights, start: np.uint32, end: np.uint32) -> tuple[int, int]:
    length = end - start
    return eights[start] | FILLERS[length, 0], eights[start + np.uint32(8)] | FILLERS[length, 1]


@inline_kernel
def _long_key(eights: Eights, start: np.uint32, end: np.uint32) -> tuple[int, int]:
    digest = eights[end - 8] + np.int64(end - start)
    for at in range(start, end - 8, 8):
        digest = scatter(digest ^ digest >> 32, eights[at])
    return digest, LONG


@inline_kernel
def _same(word: Bytes, other: Bytes) -> bool:
    if len(word) != len(other):
        return False
    differences = 0
    for at in range(len(word)):
        differences |= word[at] ^ other[at]
    return differences == 0


@bare_kernel
def _enter(keys: Keys, table: Table) -> None:
    for word in range(len(keys)):
        slot = home_slot(table, keys[word, 0], keys[word, 1])
        while table[slot] != NONE:
            slot = next_slot(table, slot)
        table[slot] = word

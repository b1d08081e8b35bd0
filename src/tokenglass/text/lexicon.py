"""The distinct words of a text. Most words are repeats, so BPE handles each of them once."""

import numpy as np
from jaxtyping import Shaped, UInt32

from tokenglass.text.instructions import eight_bytes, prefetch
from tokenglass.text.kernels import (
    NONE,
    ONE,
    bare_kernel,
    home_slot,
    inline_kernel,
    next_slot,
    scatter,
)
from tokenglass.text.words import MARGIN, Bounds, Bytes

Numbers = UInt32[np.ndarray, " occurrence"]
Rows = Shaped[np.ndarray, " row"]

# A word's key, with its number in the table, and with where to look while it waits its turn.
ROW = np.dtype([("low", "i8"), ("high", "i8"), ("number", "i8"), ("slot", "u8")], align=True)

# A word of up to 16 bytes is its own key: two 8-byte numbers, filled up with 0xFF.
KEY = 16
FILLERS = np.triu(np.full((KEY + 1, KEY), 0xFF, np.uint8)).view("<i8")
LONG = -2  # the bytes FE FF FF…, with which no short word ends
AHEAD = 256  # words whose rows are sent for together, before the first of them is needed


class Lexicon:
    """Numbers words in the order in which they first come."""

    def __init__(self) -> None:
        self.size = 0
        self.spelling: Bytes = np.zeros(MARGIN, np.uint8)  # the words, side by side
        self.bounds: Bounds = np.zeros(1, np.uint32)
        self._table, self._keys = _empty_rows(1), _empty_rows(AHEAD)

    def number(self, data: Bytes, bounds: Bounds) -> Numbers:
        """The number of each word of `data`. New words are added."""
        self.spelling = _with_room(self.spelling, int(self.bounds[self.size]) + len(data))
        self.bounds = _with_room(self.bounds, self.size + len(bounds))
        most = self.size + max(self.size, len(bounds))  # seldom half full, and never full
        if len(self._table) < most:
            known, self.size = self.bounds[: self.size + 1], 0
            self._table = _empty_rows(1 << most.bit_length())
            self._look_up(self.spelling, known)  # which enters them again, under the same numbers
        return self._look_up(data, bounds)

    def _look_up(self, data: Bytes, bounds: Bounds) -> Numbers:
        numbers = np.empty(len(bounds) - 1, np.uint32)
        state = self.spelling, self.bounds, self._table, self._keys, self.size
        self.size = _number(data, bounds, numbers, *state)
        return numbers


def _empty_rows(rows: int) -> Rows:
    """They begin at a multiple of their size, so that none lies in two lines of the cache."""
    memory = np.full((rows + 1) * ROW.itemsize, 0xFF, np.uint8)
    return memory[-memory.ctypes.data % ROW.itemsize :][: rows * ROW.itemsize].view(ROW)


def _with_room(array: np.ndarray, length: int) -> np.ndarray:
    """`array`, or a longer copy of it. Room costs nothing until it is written to."""
    if len(array) >= length:
        return array
    longer = np.empty(4 * length, array.dtype)
    longer[: len(array)] = array
    return longer


@bare_kernel
def _number(
    data: Bytes,
    bounds: Bounds,
    numbers: Numbers,
    spelling: Bytes,
    spelled: Bounds,
    table: Rows,
    keys: Rows,
    size: int,
) -> int:
    """Fills in `numbers`, adds the words that are new, and returns how many there then are."""
    first, total = np.uint64(0), np.uint64(len(numbers))
    while first < total:
        some = total - first if total - first < AHEAD else np.uint64(AHEAD)
        for index in range(some):
            key = keys[index]
            key.low, key.high = _key(data, bounds[first + index], bounds[first + index + ONE])
            key.slot = home_slot(table, key.low, key.high)
            prefetch(table, key.slot)
        for index in range(some):
            low, high, slot = keys[index].low, keys[index].high, keys[index].slot
            at = first + index
            while table[slot].number != NONE:
                row = table[slot]
                if (row.low == low and row.high == high) and (
                    high != LONG or _same(data, bounds, at, spelling, spelled, row.number)
                ):
                    break
                slot = next_slot(table, slot)
            else:
                table[slot].low, table[slot].high, table[slot].number = low, high, size
                start, length, end = bounds[at], bounds[at + ONE] - bounds[at], spelled[size]
                for byte in range(length):
                    spelling[end + byte] = data[start + byte]
                size += 1
                spelled[size] = end + length
            numbers[at] = table[slot].number
        first += some
    return size


@inline_kernel
def _key(data: Bytes, start: np.uint32, end: np.uint32) -> tuple[int, int]:
    length = end - start
    if length <= KEY:
        low, high = eight_bytes(data, start), eight_bytes(data, start + np.uint32(8))
        return low | FILLERS[length, 0], high | FILLERS[length, 1]
    digest = eight_bytes(data, end - 8) + np.int64(length)
    for at in range(start, end - 8, 8):
        digest = scatter(digest ^ digest >> 32, eight_bytes(data, at))
    return digest, LONG


@inline_kernel
def _same(
    data: Bytes, bounds: Bounds, at: int, spelling: Bytes, spelled: Bounds, word: int
) -> bool:
    """For words of 8 bytes or more."""
    length = np.int64(bounds[at + ONE] - bounds[at])
    if length != spelled[word + 1] - spelled[word]:
        return False
    differences = 0
    for some in range(0, length, 8):
        byte = min(some, length - 8)
        known = eight_bytes(spelling, spelled[word] + byte)
        differences |= eight_bytes(data, bounds[at] + byte) ^ known
    return differences == 0

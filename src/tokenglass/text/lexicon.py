"""The distinct words of a text. Most words are repeats, so BPE handles each of them once."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
from jaxtyping import Int, UInt32, UInt64

from tokenglass.hardware import cores
from tokenglass.text.kernels import NONE, bare_kernel, empty_table, inline_kernel, scatter
from tokenglass.text.pattern import cut_between_words
from tokenglass.text.words import MARGIN, Bounds, Bytes, split_words

Outcome = TypeVar("Outcome")
Numbers = UInt32[np.ndarray, " occurrence"]

BATCH = 1 << 18  # characters: few enough to stay in the CPU's cache from one pass to the next

# A word of up to 16 bytes is its own key: two 8-byte numbers, filled up with 0xFF.
KEY = 16
FILLERS = np.triu(np.full((KEY + 1, KEY), 0xFF, np.uint8)).view("<i8")


class Words(NamedTuple):
    """The distinct words of a text, side by side, and how often each occurs."""

    spelling: Bytes
    bounds: Bounds
    counts: Int[np.ndarray, " word"]
    characters: int  # in the whole text


class Lexicon:
    """Numbers words in the order in which they first come."""

    def __init__(self) -> None:
        self.size = 0
        self.spelling: Bytes = np.zeros(MARGIN, np.uint8)  # the words, side by side
        self.bounds: Bounds = np.zeros(1, np.uint32)
        self._keys = np.zeros((0, 2), np.int64)
        self._table = empty_table(0)

    def number(self, data: Bytes, bounds: Bounds) -> Numbers:
        """The number of each word of `data`. New words are added."""
        most = self.size + len(bounds)
        self.spelling = with_room(self.spelling, int(self.bounds[self.size]) + len(data))
        self.bounds, self._keys = with_room(self.bounds, most), with_room(self._keys, most)
        if len(self._table) < most + 2 * self.size:
            self._table = empty_table(most + self.size)
            _enter(self._keys[: self.size], self._table)
        numbers = np.empty(len(bounds) - 1, np.uint32)
        eights = np.ndarray(len(data) - 7, "<i8", data, strides=(1,))  # 8 bytes from each place
        state = self.spelling, self.bounds, self._keys, self._table, self.size
        self.size = _number(data, eights, bounds, numbers, *state)
        return numbers


def count_words(texts: Sequence[str]) -> Words:
    def count(batches: Sequence[list[str]]) -> tuple[Lexicon, np.ndarray]:
        lexicon, counts = Lexicon(), np.zeros(0, np.int64)
        lexicon.number(*split_words([""]))  # the separator comes first, and is left out below
        for batch in batches:
            counts = _added(counts, np.bincount(lexicon.number(*split_words(batch))))
        return lexicon, counts

    parts = (part for text in texts for part in cut_between_words(text, BATCH))
    (whole, counts), *others = in_shares(count, parts)
    for part, part_counts in others:
        numbers = whole.number(part.spelling, part.bounds[: part.size + 1])
        counts = _added(counts, np.bincount(numbers, part_counts).astype(np.int64))
    bounds = whole.bounds[1 : whole.size + 1]
    return Words(whole.spelling[1 : bounds[-1]], bounds - 1, counts[1:], sum(map(len, texts)))


def in_shares(
    work: Callable[[Sequence[list[str]]], Outcome], texts: Iterable[str]
) -> list[Outcome]:
    """Gathers texts into batches, and has each core work on its share of them, in order."""
    batches: list[list[str]] = []
    filled = BATCH
    for text in texts:
        if filled >= BATCH:
            batches.append([])
            filled = 0
        batches[-1].append(text)
        filled += len(text) + 1
    threads = min(cores(), len(batches) // 2, 8)  # each has to meet the common words for itself
    if threads < 2:
        return [work(batches)]
    cuts = [len(batches) * share // threads for share in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, (batches[cuts[n] : cuts[n + 1]] for n in range(threads))))


def with_room(array: np.ndarray, rows: int) -> np.ndarray:
    """`array`, or a longer copy of it. Room costs nothing until it is written to."""
    if len(array) >= rows:
        return array
    longer = np.empty((4 * rows, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def _added(counts: np.ndarray, more: np.ndarray) -> np.ndarray:
    shorter, longer = sorted((counts, more), key=len)
    longer[: len(shorter)] += shorter
    return longer


@bare_kernel
def _number(
    data: Bytes,
    eights: UInt64[np.ndarray, " byte"],
    bounds: Bounds,
    numbers: Numbers,
    spelling: Bytes,
    spelled: Bounds,
    keys: Int[np.ndarray, "word 2"],
    table: Int[np.ndarray, " slot"],
    size: int,
) -> int:
    last_slot = np.uint64(len(table) - 1)
    for index in range(len(numbers)):
        start, end = bounds[index], bounds[index + 1]
        low, high = _key(eights, start, end)
        slot = scatter(low, high) & last_slot
        while table[slot] != NONE:
            word = np.uint32(table[slot])
            if (keys[word, 0] == low) & (keys[word, 1] == high) and (
                end - start <= KEY
                or _same(data[start:end], spelling[spelled[word] : spelled[word + 1]])
            ):
                break
            slot = (slot + np.uint64(1)) & last_slot
        else:
            word, size = np.uint32(size), size + 1
            table[slot], keys[word, 0], keys[word, 1] = word, low, high
            spelled[size] = spelled[word] + end - start
            for at in range(end - start):
                spelling[spelled[word] + at] = data[start + at]
        numbers[index] = word
    return size


@inline_kernel
def _key(eights: np.ndarray, start: np.uint32, end: np.uint32) -> tuple[int, int]:
    length = end - start
    if length <= KEY:
        return eights[start] | FILLERS[length, 0], eights[start + np.uint32(8)] | FILLERS[length, 1]
    digest = eights[end - 8] + np.int64(length)
    for at in range(start, end - 8, 8):
        digest = np.int64(scatter(digest, eights[at]))
    return digest, -2  # the bytes FE FF FF…, with which no short word ends


@inline_kernel
def _same(word: Bytes, other: Bytes) -> bool:
    if len(word) != len(other):
        return False
    differences = 0
    for at in range(len(word)):
        differences |= word[at] ^ other[at]
    return differences == 0


@bare_kernel
def _enter(keys: Int[np.ndarray, "word 2"], table: Int[np.ndarray, " slot"]) -> None:
    for word in range(len(keys)):
        slot = np.int64(scatter(keys[word, 0], keys[word, 1])) & (len(table) - 1)
        while table[slot] != NONE:
            slot = (slot + 1) & (len(table) - 1)
        table[slot] = word

"""Splits text into the words that no merge may cross, and finds the distinct ones."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Int, UInt8
from tokenizers import Regex, pre_tokenizers

from tokenglass.text.kernels import inline_kernel, kernel
from tokenglass.text.pattern import DIGIT_CLASS, LETTER_CLASS

OTHER, LETTER, DIGIT, BLANK = range(4)
SPACE, APOSTROPHE = b" '"
CONTRACTIONS = np.array([list(ending) for ending in b"s- t- m- d- re ve ll".split()], np.uint8)
NOTHING = ord("-")

Bytes = UInt8[np.ndarray, " byte"]
Classes = UInt8[np.ndarray, " code_point"]


class Words(NamedTuple):
    """A text as a list of its distinct words, and the order in which they come."""

    data: Bytes
    starts: Int[np.ndarray, " word"]  # where in `data` each distinct word first stands
    ends: Int[np.ndarray, " word"]
    counts: Int[np.ndarray, " word"]
    order: Int[np.ndarray, " occurrence"]


def split_words(documents: Sequence[bytes]) -> Words:
    data = np.frombuffer(b"".join(documents), np.uint8)
    # The largest byte bounds the largest code point, and most texts need few of the million.
    largest = data.max(initial=0)
    limit = 0x80 if largest < 0x80 else 0x10000 if largest < 0xF0 else 0x110000
    document_ends = np.cumsum([len(document) for document in documents], dtype=np.int64)
    return Words(data, *_index_words(data, document_ends, character_classes(limit)))


@cache
def character_classes(limit: int) -> Classes:
    """Asks `tokenizers` what is a letter, so that it splits a saved tokenizer's text as we do."""
    codes = np.arange(limit, dtype="<u4")
    codes[0xD800:0xE000] = 0  # surrogates are not characters
    characters = codes.tobytes().decode("utf-32-le")
    classes = np.full(limit, OTHER, np.uint8)
    for kind, members in ((LETTER, LETTER_CLASS), (DIGIT, DIGIT_CLASS), (BLANK, r"\s")):
        runs = pre_tokenizers.Split(Regex(f"[{members}]+"), "removed", invert=True)
        for _, (start, end) in runs.pre_tokenize_str(characters):
            classes[start:end] = kind
    return classes


@inline_kernel
def _character(data: Bytes, at: int, stop: int, classes: Classes) -> tuple[int, int]:
    """The class and the length of the UTF-8 character at `at`. A stray byte stands alone."""
    lead = data[at]
    if lead < 0x80:
        return classes[lead], 1
    length = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if lead < 0xC2 or at + length > stop:
        return OTHER, 1
    code = lead & (0x7F >> length)
    for index in range(at + 1, at + length):
        if data[index] >> 6 != 0b10:
            return OTHER, 1
        code = code << 6 | data[index] & 0x3F
    return (classes[code] if code < len(classes) else OTHER), length


@inline_kernel
def _word_end(data: Bytes, start: int, stop: int, classes: Classes) -> int:
    """Where a match of `pattern.WORD` that begins at `start` ends."""
    if data[start] == APOSTROPHE and start + 1 < stop:
        for index in range(len(CONTRACTIONS)):
            if data[start + 1] == CONTRACTIONS[index, 0]:
                if CONTRACTIONS[index, 1] == NOTHING:
                    return start + 2
                if start + 2 < stop and data[start + 2] == CONTRACTIONS[index, 1]:
                    return start + 3
    # A word is a run of one class, and carries its leading space.
    last = start + 1 if data[start] == SPACE and start + 1 < stop else start
    kind, length = _character(data, last, stop, classes)
    end = last + length
    while end < stop:
        next_kind, length = _character(data, end, stop, classes)
        if next_kind != kind:
            # A run of blanks leaves its last one to lead the next word.
            return last if kind == BLANK and last > start else end
        last, end = end, end + length
    return end


@kernel
def _index_words(
    data: Bytes, document_ends: Int[np.ndarray, " document"], classes: Classes
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    # Room for the worst case costs nothing until it is written to.
    starts, ends = np.empty(len(data), np.int64), np.empty(len(data), np.int64)
    counts, hashes = np.empty(len(data), np.int64), np.empty(len(data), np.int64)
    order = np.empty(len(data), np.int32)
    table = np.zeros(1024, np.int32)  # open addressing; holds a word's index plus one
    distinct = occurrences = start = 0
    for stop in document_ends:
        while start < stop:
            end = _word_end(data, start, stop, classes)
            key = _hash(data, start, end)
            slot = key & (len(table) - 1)
            while table[slot]:
                word = table[slot] - 1
                if hashes[word] == key and _same(data, start, end, starts[word], ends[word]):
                    break
                slot = (slot + 1) & (len(table) - 1)
            else:
                word, distinct = distinct, distinct + 1
                starts[word], ends[word], counts[word], hashes[word] = start, end, 0, key
                table[slot] = distinct
                if 2 * distinct > len(table):
                    table = _rehashed(hashes[:distinct], 4 * len(table))
            counts[word] += 1
            order[occurrences] = word
            occurrences, start = occurrences + 1, end
    return starts[:distinct], ends[:distinct], counts[:distinct], order[:occurrences]


@inline_kernel
def _hash(data: Bytes, start: int, end: int) -> int:
    key = 0
    for at in range(start, end):
        key = (key + data[at] + 1) * 0x2545F4914F6CDD1D
    return key ^ key >> 32


@inline_kernel
def _same(data: Bytes, start: int, end: int, other_start: int, other_end: int) -> bool:
    if end - start != other_end - other_start:
        return False
    while start < end and data[start] == data[other_start]:
        start, other_start = start + 1, other_start + 1
    return start == end


@kernel
def _rehashed(hashes: Int[np.ndarray, " word"], size: int) -> Int[np.ndarray, " slot"]:
    table = np.zeros(size, np.int32)
    for word in range(len(hashes)):
        slot = hashes[word] & (size - 1)
        while table[slot]:
            slot = (slot + 1) & (size - 1)
        table[slot] = word + 1
    return table

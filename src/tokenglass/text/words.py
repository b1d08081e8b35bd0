"""Splits text into the words that no merge may cross, as `pattern.WORD` does.

A regular expression stops and starts at every word. Here one pass gives each byte its kind, and a
second decides from a byte's neighbours alone whether a word begins there, for many bytes at once.
"""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, UInt8, UInt32
from tokenizers import Regex, pre_tokenizers

from tokenglass.text.instructions import copy_eight
from tokenglass.text.kernels import bare_kernel, inline_kernel
from tokenglass.text.pattern import DIGIT_CLASS, LETTER_CLASS, SEPARATOR
from tokenglass.text.vocabulary import to_bytes

OTHER, LETTER, DIGIT, CONTRACTION, BLANK, BREAK, UNKNOWN = range(7)
INSIDE = 8  # added to the kind of every byte but the first, in a character or a contraction
SMALL_A, ZERO, TAB, SPACE, APOSTROPHE, SEPARATING = b"a0\t '" + SEPARATOR
ENDINGS = np.zeros((256, 256), np.uint8)  # the length of the contraction that two letters make
ENDINGS[list(b"stmd")], ENDINGS[list(b"rvl"), list(b"eel")] = 2, 3
UNSURE = 16  # marks a byte whose kind depends on those around it
MARGIN = 16  # bytes that follow the text, so that a loop may look ahead without a check
PAGE = 256  # code points

# Times this, eight bytes of 0 or 1 become eight bits. For each such pattern: where its ones are.
GATHER = np.uint64(0x0102040810204080)
_BITS = np.arange(256)[:, None] >> np.arange(8) & 1
PLACES = (1 + np.argsort(-_BITS, kind="stable")).astype(np.uint32).ravel()
COUNTS = _BITS.sum(1).astype(np.uint64)

Bytes = UInt8[np.ndarray, " byte"]
Bounds = UInt32[np.ndarray, " word_plus_one"]  # where each word begins, and the last one ends

_classes = np.full(0x110000, UNKNOWN, np.uint8)  # filled in as texts bring new scripts


def split_words(texts: Sequence[str]) -> tuple[Bytes, Bounds]:
    """The texts as one run of bytes, in which a separator is a word that ends each of them."""
    joined = bytearray(SEPARATOR).join([b"", *map(to_bytes, texts), SEPARATOR * MARGIN])
    data = np.frombuffer(joined, np.uint8)
    eights = np.zeros(len(data) // 8 + 1, np.int64)
    kinds = eights.view(np.uint8)
    while True:
        wanted = np.zeros(len(_classes) // PAGE, np.bool_)
        _classify(data, _classes, kinds, eights, wanted)
        if not wanted.any():
            break
        for page in np.flatnonzero(wanted).tolist():
            _learn_classes(page * PAGE)
    begins, bounds = np.zeros(len(eights), np.uint64), np.empty(len(data) + 8, np.uint32)
    _mark_beginnings(data, kinds, begins.view(np.bool_))
    return data, bounds[: _list_marks(begins, bounds)]


def character_classes(limit: int) -> UInt8[np.ndarray, " code_point"]:
    """The kind of each character below `limit`."""
    for first in range(0, limit, PAGE):
        if _classes[first + PAGE - 1] == UNKNOWN:
            _learn_classes(first)
    return _classes[:limit]


def _learn_classes(first: int) -> None:
    """Asks `tokenizers` what is a letter, so that it splits a saved tokenizer's text as we do."""
    classes = np.full(PAGE, OTHER, np.uint8)
    if not 0xD800 <= first < 0xE000:  # surrogates are not characters
        characters = "".join(map(chr, range(first, first + PAGE)))
        for kind, runs in _RUNS.items():
            for _, (start, end) in runs.pre_tokenize_str(characters):
                classes[start:end] = kind
    _classes[first : first + PAGE] = classes


_RUNS = {
    kind: pre_tokenizers.Split(Regex(f"[{members}]+"), "removed", invert=True)
    for kind, members in ((LETTER, LETTER_CLASS), (DIGIT, DIGIT_CLASS), (BLANK, r"\s"))
}


@bare_kernel
def _classify(
    data: Bytes,
    classes: np.ndarray,
    kinds: Bytes,
    eights: np.ndarray,
    wanted: Bool[np.ndarray, " page"],
) -> None:
    """Fills in `kinds`, and notes the pages of `classes` that it needed and found empty.

    `eights` is the memory of `kinds`, eight bytes at a time.
    """
    for at in range(len(data)):  # right for most bytes, and done for many at once
        byte = data[at]
        is_letter = np.uint8((byte | 0x20) - SMALL_A) < 26
        is_digit = np.uint8(byte - ZERO) < 10
        is_blank = (byte == SPACE) | (np.uint8(byte - TAB) < 5)
        is_unsure = (byte >= 0xC0) | (byte == APOSTROPHE)
        kinds[at] = LETTER * is_letter + DIGIT * is_digit + BLANK * is_blank + UNSURE * is_unsure
    for group in range(len(eights)):
        if eights[group] & UNSURE * 0x0101010101010101:
            for at in range(8 * group, 8 * group + 8):
                if kinds[at] == UNSURE:
                    kinds[at], length = _look_closer(data, kinds, at, classes, wanted)
                    for inside in range(at + 1, at + length):
                        kinds[inside] = kinds[at] + INSIDE


@inline_kernel
def _look_closer(
    data: Bytes, kinds: Bytes, at: int, classes: np.ndarray, wanted: np.ndarray
) -> tuple[int, int]:
    """The kind and the length of what begins at `at`."""
    if data[at] == SEPARATING:
        return BREAK, 1
    if data[at] == APOSTROPHE:
        # It begins a contraction, unless a space or other punctuation has begun a word before it.
        length = ENDINGS[data[at + 1], data[at + 2]]
        if length and data[at - 1] != SPACE and kinds[at - 1] & (INSIDE - 1) != OTHER:
            return CONTRACTION, length
        return OTHER, 1
    length = 2 if data[at] < 0xE0 else 3 if data[at] < 0xF0 else 4  # of a character in UTF-8
    code = data[at] & (0x7F >> length)
    for inside in range(at + 1, at + length):
        code = code << 6 | data[inside] & 0x3F
    if classes[code] == UNKNOWN:
        wanted[code // PAGE] = True
    return classes[code], length


@bare_kernel
def _mark_beginnings(data: Bytes, kinds: Bytes, begins: np.ndarray) -> None:
    for at in range(len(data) - MARGIN):  # with no `if`, which would stop the vector instructions
        before, kind = kinds[at] & (INSIDE - 1), kinds[at + 1]
        second, third, fourth = kinds[at + 2], kinds[at + 3], kinds[at + 4]
        text_follows = (second < BLANK) | (second >= INSIDE) & (
            (third < BLANK) | (third >= INSIDE) & (fourth < BLANK)
        )
        begins[at] = (
            # A word is a run of one kind, and carries its leading space.
            (kind < CONTRACTION) & (kind != before) & (data[at] != SPACE)
            # A run of blanks leaves its last one to lead the next word.
            | (kind == BLANK) & ((before != BLANK) | text_follows)
            | (kind == CONTRACTION)
            | (kind == BREAK)
        )


@bare_kernel
def _list_marks(eights: np.ndarray, bounds: Bounds) -> np.uint64:
    """Writes down the place after each mark, for eight bytes at once, and returns how many."""
    found = np.uint64(0)
    for group in range(len(eights)):
        marks = eights[group] * GATHER >> np.uint64(56)
        copy_eight(bounds, found, PLACES, marks << np.uint64(3), 8 * group)
        found += COUNTS[marks]
    return found

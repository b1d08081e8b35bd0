"""The ways of looking back: the last few bytes, the last few words, the line above."""

from typing import NamedTuple

import numpy as np

from tokenglass.compression.learner.odds import Whole, hashed
from tokenglass.text.kernels import bare_kernel

COUNTED, EMBEDDED = 14, 12


class Contexts(NamedTuple):
    counted: Whole  # a hash for each context that keeps counts
    embedded: Whole  # and for each that the network has a vector for
    words: Whole  # the word so far, and then the whole words before it
    marks: Whole  # the latest bytes that are in no word
    lines: Whole  # where this line and the last one began


def new_contexts() -> Contexts:
    return Contexts(*(np.zeros(size, np.int64) for size in (COUNTED, EMBEDDED, 5, 1, 2)))


@bare_kernel
def look_back(contexts: Contexts, data: Whole, at: int, repeated: int) -> None:
    """Readies the contexts for byte `at`. `repeated` is the byte that a repeat would bring."""
    counted, embedded, words, marks, lines = contexts
    last = 0  # six bytes, the latest lowest
    for place in range(max(0, at - 6), at):
        last = last << 8 | np.int64(data[place])  # type: ignore[assignment]
    byte = last & 0xFF

    if 97 <= byte | 32 <= 122 or byte >= 128:
        words[0] = hashed(words[0], byte | 32 if byte < 128 else byte)
    else:
        if words[0]:
            words[4], words[3], words[2], words[1] = words[3], words[2], words[1], words[0]
        words[0] = 0
        if byte != 32:
            marks[0] = (marks[0] << 8 | byte) & 0xFFFFFF
    if byte == 10:
        lines[0], lines[1] = at, lines[0]
    column = at - lines[0]
    above = data[lines[1] + column] if lines[1] + column < lines[0] else 0
    word = hashed(words[0], byte if words[0] else last & 0xFFFF)

    for order in range(7):
        counted[order] = last & (1 << 8 * order) - 1
    counted[7] = word
    counted[8] = hashed(word, words[1])
    counted[9] = hashed(counted[8], words[2])
    counted[10] = hashed(word, words[2])
    counted[11] = hashed(marks[0], byte)
    counted[12] = hashed(min(column, 255) << 8 | above, byte if byte == 32 else 0)
    counted[13] = hashed(last >> 8 & 0xF0F0F0, at & 3)  # for samples and pixels

    for back in range(3):
        embedded[back] = last >> 8 * back & 0xFF
    embedded[3] = last & 0xFFFF
    embedded[4] = last & 0xFFFFFF
    embedded[5] = word
    for back in range(1, 5):
        embedded[5 + back] = words[back]
    embedded[10] = marks[0] & 0xFFFF
    embedded[11] = repeated

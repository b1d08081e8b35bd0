"""Finds the words of a text, after Unicode's rules for word boundaries (UAX #29).

A word is a run of letters, marks and digits, in lower case. An apostrophe between letters stays
(don't), as does a point or a comma between digits (3.14). A Chinese character or a hiragana stands
alone, since only a dictionary could tell where those words end.
"""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
from jaxtyping import Bool, UInt8, UInt32

from tokenglass.text.reader import tidy
from tokenglass.text.words import DIGIT, LETTER, OTHER, character_classes

LINE_END = "¶"  # no word can be spelled so
PIECE = 1 << 18  # characters to split at once, so that memory stays small

# Apostrophe, Catalan's middle dot, Hebrew's gershayim, and the joiners of Persian and Hindi.
BETWEEN_LETTERS = "'·״\u200c\u200d"
BETWEEN_DIGITS = ".,"
ALONE = re.compile("[\u3041-\u3096\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")  # Thai, Lao, Burmese, Khmer
_BLANK = re.compile(r"[\s。]")


def split(text: str) -> Iterator[list[str]]:
    """The words of `text`, some thousands at a time, with LINE_END after each line."""
    start = 0
    while start < len(text):
        blank = _BLANK.search(text, start + PIECE)
        stop = blank.start() if blank else len(text)
        yield _split(text[start:stop])
        start = stop
    yield [LINE_END]


def _split(text: str) -> list[str]:
    text = tidy(text.replace("’", "'").replace("\N{SOFT HYPHEN}", "").lower())
    codes = np.frombuffer(f" {text} ".encode("utf-32-le", "replace"), "<u4")
    kept = np.where(_in_word(codes) | (codes == ord("\n")), codes, ord(" "))
    text = kept.astype("<u4").tobytes().decode("utf-32-le")
    if not text.isascii():
        text = ALONE.sub(r" \g<0> ", text)
    return text.replace("\n", f" {LINE_END} ").split()


def _in_word(codes: UInt32[np.ndarray, " character"]) -> Bool[np.ndarray, " character"]:
    # Most texts need the classes of only a few of the million code points.
    kinds = _classes(1 << int(codes.max()).bit_length()).take(codes)
    letter, digit = kinds == LETTER, kinds == DIGIT
    inside = letter | digit
    for side, links in ((letter, BETWEEN_LETTERS), (digit, BETWEEN_DIGITS)):
        gaps = 1 + np.flatnonzero(side[:-2] & ~inside[1:-1] & side[2:])
        inside[gaps] = np.isin(codes[gaps], [ord(link) for link in links])
    return inside


@cache
def _classes(limit: int) -> UInt8[np.ndarray, " code_point"]:
    classes = character_classes(min(limit, 0x110000)).copy()
    classes[0xFE00:0xFE10] = classes[0x20E3:0x20E4] = OTHER  # marks, but they belong to emoji
    return classes

"""What counts as a word: GPT-2's pattern, with combining marks counted as letters.

Without the marks, a Hindi or Thai word would fall apart at every vowel sign.
"""

import re
from collections.abc import Iterator

LETTER_CLASS = r"\p{L}\p{M}"
DIGIT_CLASS = r"\p{N}"
WORD = (
    r"'s|'t|'re|'ve|'m|'ll|'d"
    rf"| ?[{LETTER_CLASS}]+| ?{DIGIT_CLASS}+| ?[^\s{LETTER_CLASS}{DIGIT_CLASS}]+"
    r"|\s+(?!\S)|\s+"
)
SURE_END = re.compile(r"\S(?=[ \n])")  # a word ends here, whatever came before and comes after

SEPARATOR = b"\xff"  # stands between documents that are joined. UTF-8 never uses this byte


def cut_between_words(text: str, size: int) -> Iterator[str]:
    """Parts of about `size` characters, which have the same words apart as together."""
    start = 0
    while found := SURE_END.search(text, start + size):
        yield text[start : found.end()]
        start = found.end()
    yield text[start:]

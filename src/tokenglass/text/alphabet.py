"""Makes one token of each common character that UTF-8 spells in several bytes."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from tokenglass.text.counting import Words
from tokenglass.text.tokenizer_json import FIRST_MERGED, Pair
from tokenglass.text.vocabulary import from_bytes, to_bytes

RAREST = 200_000  # a character that occurs less than once in so many is not worth a token


class Alphabet(NamedTuple):
    pairs: tuple[Pair, ...]
    size: int  # how many characters, or bytes of rare ones, the text has
    chars_per_token: float


def assemble_characters(words: Words) -> Alphabet:
    counts = _count_characters(words)
    common = max(2, words.characters // RAREST)
    ids: dict[Pair, int] = {}
    tokens, symbols = 0, set()
    for code in sorted(np.flatnonzero(counts).tolist(), key=lambda code: -counts[code]):
        spelling = list(to_bytes(chr(code)))
        while len(spelling) > 1 and (counts[code] >= common or tuple(spelling[:2]) in ids):
            spelling[:2] = [ids.setdefault((spelling[0], spelling[1]), FIRST_MERGED + len(ids))]
        tokens += int(counts[code]) * len(spelling)
        symbols.update(spelling)
    return Alphabet(tuple(ids), len(symbols), words.characters / tokens)


def _count_characters(words: Words) -> Int[np.ndarray, " code_point"]:
    text = from_bytes(words.spelling.tobytes())
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    weights = np.repeat(words.counts, np.diff(words.bounds))[words.spelling >> 6 != 0b10]
    return np.bincount(codes, weights).astype(np.int64)

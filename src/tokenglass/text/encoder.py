"""Encodes texts: each distinct word is merged once, and its tokens copied to where it stands."""

from collections.abc import Sequence
from itertools import chain, islice, pairwise

import numpy as np

from tokenglass.text import shares
from tokenglass.text.kernels import (
    bare_kernel,
)
from tokenglass.text.lexicon import Lexicon, Numbers, with_room
from tokenglass.text.merging import Merges, encode_words
from tokenglass.text.pattern import cut_between_words
from tokenglass.text.tokenizer_json import START_ID
from tokenglass.text.vocabulary import Ids
from tokenglass.text.words import Bounds, split_words

USUAL = 4  # few words have more tokens


def encode(texts: Sequence[str], merges: Merges) -> list[Ids]:
    def encode_share(batches: Sequence[list[str]]) -> list[Ids]:
        encoder = _Encoder(merges)
        return [ids for batch in batches for ids in encoder.encode(batch)]

    parts = [list(cut_between_words(text, shares.BATCH)) for text in texts]
    encoded = chain(*shares.in_shares(encode_share, chain(*parts)))
    return [
        np.concatenate(list(islice(encoded, len(some)))) if len(some) > 1 else next(encoded)
        for some in parts
    ]


class _Encoder:
    """Remembers the tokens of every word that it has met."""

    def __init__(self, merges: Merges) -> None:
        self.merges, self.lexicon = merges, Lexicon()
        self.tokens, self.bounds = np.zeros(0, np.int32), np.zeros(1, np.uint32)

    def encode(self, texts: list[str]) -> list[Ids]:
        known = self.lexicon.size
        data, bounds = split_words(texts)
        numbers = self.lexicon.number(data, bounds)
        self._learn(known, self.lexicon.size)
        ids, ends = np.empty(len(data) + USUAL, np.int32), np.zeros(len(texts) + 1, np.int64)
        _spell(self.tokens, _fours(self.tokens), self.bounds, numbers, ids, _fours(ids), ends)
        ids = ids[: ends[-1]].copy()
        return [ids[start : end - 1] for start, end in pairwise(ends.tolist())]

    def _learn(self, first: int, last: int) -> None:
        new = self.lexicon.bounds[first : last + 1]
        tokens, bounds = encode_words(self.lexicon.spelling, new, self.merges)
        used = int(self.bounds[first])
        self.tokens = with_room(self.tokens, used + len(tokens) + USUAL)
        self.bounds = with_room(self.bounds, last + 1)
        self.tokens[used : used + len(tokens)] = tokens
        self.bounds[first : last + 1] = used + bounds


def _fours(ids: Ids) -> np.ndarray:
    """The four ids from each place on, as one value that a single instruction copies."""
    return np.ndarray(len(ids) - 3, np.complex128, ids, strides=ids.strides)


@bare_kernel
def _spell(
    tokens: Ids,
    token_fours: np.ndarray,
    bounds: Bounds,
    numbers: Numbers,
    ids: Ids,
    id_fours: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Writes out each word's tokens in the order of the text, and notes where each text ends."""
    written, texts = np.uint64(0), 0
    for occurrence in range(len(numbers)):
        word = numbers[occurrence]
        first = bounds[word]
        count = bounds[word + np.uint32(1)] - first
        # Copying too many is quicker than a loop of a length that the CPU cannot foresee.
        id_fours[written] = token_fours[first]
        if count > USUAL:
            for index in range(count):
                ids[written + index] = tokens[first + index]
        written += count
        if tokens[first] == START_ID:
            texts += 1
            ends[texts] = written

"""Counts how often each distinct word occurs, which is all that BPE needs to know of a text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from tokenglass.text import shares
from tokenglass.text.lexicon import Lexicon
from tokenglass.text.pattern import cut_between_words
from tokenglass.text.words import Bounds, Bytes, split_words


class Words(NamedTuple):
    """The distinct words of a text, side by side, and how often each occurs."""

    spelling: Bytes
    bounds: Bounds
    counts: Int[np.ndarray, " word"]
    characters: int  # in the whole text


def count_words(texts: Sequence[str]) -> Words:
    def count(batches: Sequence[list[str]]) -> tuple[Lexicon, np.ndarray]:
        lexicon, counts = Lexicon(), np.zeros(0, np.int64)
        lexicon.number(*split_words([""]))  # the separator comes first, and is left out below
        for batch in batches:
            counts = _added(counts, np.bincount(lexicon.number(*split_words(batch))))
        return lexicon, counts

    parts = (part for text in texts for part in cut_between_words(text, shares.BATCH))
    (whole, counts), *others = shares.in_shares(count, parts)
    for part, part_counts in others:
        numbers = whole.number(part.spelling, part.bounds[: part.size + 1])
        counts = _added(counts, np.bincount(numbers, part_counts).astype(np.int64))
    bounds = whole.bounds[1 : whole.size + 1]
    return Words(whole.spelling[1 : bounds[-1]], bounds - 1, counts[1:], sum(map(len, texts)))


def _added(counts: np.ndarray, more: np.ndarray) -> np.ndarray:
    shorter, longer = sorted((counts, more), key=len)
    longer[: len(shorter)] += shorter
    return longer

"""Encodes texts: each distinct word is merged once, and its tokens copied to where it stands."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from itertools import chain, islice, pairwise

import numpy as np

from tokenglass.text import shares
from tokenglass.text.instructions import copy_eight
from tokenglass.text.kernels import ONE, bare_kernel
from tokenglass.text.lexicon import Lexicon, Numbers
from tokenglass.text.merging import Merges, encode_words
from tokenglass.text.pattern import cut_between_words
from tokenglass.text.tokenizer_json import START_ID
from tokenglass.text.vocabulary import Ids
from tokenglass.text.words import Bounds, split_words

USUAL = 8  # few words have more tokens


def encode(texts: Sequence[str], merges: Merges) -> list[Ids]:
    parts = [list(cut_between_words(text, shares.BATCH)) for text in texts]
    encoded = chain(*shares.in_shares(partial(_encode_share, merges), chain(*parts)))
    return [
        np.concatenate(list(islice(encoded, len(some)))) if len(some) > 1 else next(encoded)
        for some in parts
    ]


def _encode_share(merges: Merges, batches: Sequence[list[str]]) -> list[Ids]:
    """Each step is finished before the next begins, so that its tables stay in the CPU's cache."""
    lexicon, numbered, encoded = Lexicon(), deque[tuple[Numbers, int, int]](), []
    for batch in batches:
        data, words = split_words(batch)
        numbered.append((lexicon.number(data, words), len(data), len(batch)))
    tokens, bounds = encode_words(lexicon.spelling, lexicon.bounds[: lexicon.size + 1], merges)
    tokens = np.pad(tokens, (0, USUAL))
    while numbered:  # the ids take over the memory of the numbers
        numbers, size, texts = numbered.popleft()
        ids, ends = np.empty(size + USUAL, np.int32), np.zeros(texts + 1, np.int64)
        _spell(tokens, bounds, numbers, ids, ends)
        ids = ids[: ends[-1]].copy()
        encoded += [ids[start : end - 1] for start, end in pairwise(ends.tolist())]
    return encoded


@bare_kernel
def _spell(tokens: Ids, bounds: Bounds, numbers: Numbers, ids: Ids, ends: np.ndarray) -> None:
    """Writes out each word's tokens in the order of the text, and notes where each text ends."""
    written, texts = np.uint64(0), 0
    for occurrence in range(len(numbers)):
        word = numbers[occurrence]
        first = bounds[word]
        count = bounds[word + ONE] - first
        # Copying too many is quicker than a loop of a length that the CPU cannot foresee.
        copy_eight(ids, written, tokens, first, 0)
        if count > USUAL:
            for index in range(USUAL, count, USUAL):
                copy_eight(ids, written + np.uint64(index), tokens, first + index, 0)
        written += count
        if tokens[first] == START_ID:
            texts += 1
            ends[texts] = written

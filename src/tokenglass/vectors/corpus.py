"""A text as skip-gram sees it: a vocabulary, and a stream of word ids."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from jaxtyping import Bool, Float, Int

from tokenglass.errors import require
from tokenglass.results.base import Notice
from tokenglass.vectors.settings import Settings
from tokenglass.vectors.splitting import LINE_END, UNSPACED, split

BREAK = -1  # in the stream, between lines and at both ends; no window reaches across one
FEWEST_WORDS = 10
FEWEST_NEIGHBOURS = 100

Stream = Int[np.ndarray, " position"]


@dataclass(frozen=True)
class Corpus:
    census: dict[str, int]  # every word of the text and its count, the commonest first
    words: list[str]  # the first of them: the vocabulary
    counts: Int[np.ndarray, " word"]
    stream: Stream  # the other words are taken out, and the gaps closed

    def keep_chances(self, subsample: float) -> Float[np.ndarray, " word"]:
        """word2vec's rule. The millionth "the" teaches little, and hides the words behind it."""
        if not subsample:
            return np.ones(len(self.words))
        rarity = subsample * self.counts.sum() / self.counts
        return np.minimum(1, np.sqrt(rarity) + rarity)

    def subsampled(self, subsample: float, random: np.random.Generator) -> Stream:
        if not subsample:
            return self.stream
        chances = np.append(self.keep_chances(subsample), 1).astype(np.float32)  # 1 for BREAK
        return self.stream[random.random(len(self.stream), np.float32) < chances[self.stream]]

    def notices(self) -> list[Notice]:
        """What of the text will not be learned as its writer meant it."""
        notices = []
        if rare := list(self.census)[len(self.words) :]:
            share = 1 - self.counts.sum() / sum(self.census.values())
            notices.append(
                f"Left out the {len(rare):,} rarest words ({share:.1%} of the text), from "
                f'"{rare[0]}" (count {self.census[rare[0]]:,}) down: see --words and --min-count.'
            )
        if UNSPACED.search("".join(self.census)):
            notices.append(
                "Thai, Lao, Khmer and Burmese are split only at spaces and punctuation: "
                "put spaces between their words first."
            )
        return [Notice(message) for message in notices]


def read_words(text: str | Sequence[str], settings: Settings) -> Corpus:
    """`text` is one text, or a list of documents."""
    documents = [text] if isinstance(text, str) or not isinstance(text, Sequence) else text
    require(
        all(isinstance(document, str) for document in documents),
        "Vectors learn from text, not from paths: give a string or a list of strings.",
    )
    spellings, stream = _number_words(documents)
    counts = np.bincount(stream)
    commonest = 1 + np.argsort(-counts[1:], kind="stable")  # number 0 is the line end
    census = dict(zip([spellings[n] for n in commonest], counts[commonest].tolist(), strict=True))
    chosen = commonest[counts[commonest] >= settings.min_count][: settings.words]
    require(
        len(chosen) >= FEWEST_WORDS,
        f"The text is too small: of its {counts[1:].sum():,} words, only {len(chosen)} different "
        f"ones reach a count of {settings.min_count}, and vectors need {FEWEST_WORDS}. Give more "
        f"text{', or lower --min-count' if settings.min_count > 1 else ''}.",
    )

    left_out = -2
    ids = np.full(len(spellings), left_out, np.int32)
    ids[0], ids[chosen] = BREAK, np.arange(len(chosen))
    stream = ids[stream]
    stream = stream[stream != left_out]
    neighbours = np.count_nonzero(has_next_word(stream))
    require(
        neighbours >= FEWEST_NEIGHBOURS,
        f"The text is too small: only {neighbours} of its words have a next word on their line, "
        f"and vectors need {FEWEST_NEIGHBOURS}. Give more running text.",
    )
    return Corpus(census, list(census)[: len(chosen)], counts[chosen], stream)


def has_next_word(stream: Stream) -> Bool[np.ndarray, " position-1"]:
    return (stream[:-1] != BREAK) & (stream[1:] != BREAK)


def _number_words(documents: Sequence[str]) -> tuple[list[str], Stream]:
    """The distinct words in the order in which they first come, and the text in those numbers."""
    numbers = defaultdict(count(1).__next__, {LINE_END: 0})
    pieces = [np.zeros(1, np.int32)]
    for document in documents:
        for words in split(document):
            pieces.append(np.fromiter(map(numbers.__getitem__, words), np.int32, len(words)))
    return list(numbers), np.concatenate(pieces)

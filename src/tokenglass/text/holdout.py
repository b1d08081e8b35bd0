"""Sets aside text that neither the tokenizer nor the model will learn from."""

from bisect import bisect_right
from itertools import accumulate, chain

import numpy as np

from tokenglass.errors import require
from tokenglass.text.joined import Joined, Span, begins_character
from tokenglass.text.pattern import SEPARATOR

DEFAULT_FRACTION = 0.05
DEFAULT_MOST = 200_000  # characters; more would measure no better, and cost training time
SHORTEST = 200
SHORTEST_PASSAGE = 1_000
PASSAGES, MOST_PASSAGES = 16, 100  # a larger corpus is more varied, and gets one for each million


def held_out_spans(text: Joined, fraction: float | None) -> list[Span]:
    """Passages that are spread evenly, to stand for the whole."""
    ruler = _Ruler(text)
    require(
        ruler.length >= SHORTEST,
        f"The text has only {ruler.length} characters, too short to split into a training and a "
        f"held-out part: give at least {SHORTEST}, and many thousands for a model worth reading.",
    )
    if fraction is None:
        fraction = min(DEFAULT_FRACTION, DEFAULT_MOST / ruler.length)
    require(0 < fraction < 1, f"--val-fraction is {fraction}: use a number between 0 and 1.")

    most = np.clip(ruler.length // 10**6, PASSAGES, MOST_PASSAGES)
    passages = int(np.clip(fraction * ruler.length // SHORTEST_PASSAGE, 1, most))
    stride = ruler.length / passages
    slack = int(stride * min(fraction, 1 - fraction) / 8)

    def cut_near(mark: int) -> int:
        low, high = ruler.place(mark - slack), ruler.place(mark + slack)
        if SEPARATOR in (near := text.read(low, high)):
            ends = low + 1 + np.flatnonzero(np.frombuffer(near, np.uint8) == SEPARATOR[0])
            return int(ends[np.abs(ends - ruler.place(mark)).argmin()])
        return ruler.place(mark - slack + _break_near("".join(text.passages(low, high)), slack))

    marks = [stride * (index + share) for index in range(passages) for share in (1 - fraction, 1)]
    cuts = [*(cut_near(round(mark)) for mark in marks[:-1]), text.size]
    spans = [(start, end) for start, end in zip(cuts[::2], cuts[1::2], strict=True) if start < end]
    require(
        0 < text.characters(spans) < ruler.length,
        f"--val-fraction {fraction} leaves one part of this text empty: use one nearer to 0.1.",
    )
    return spans


def _break_near(text: str, mark: int) -> int:
    """The nearest start of a paragraph, or else of a line, or else of a word."""
    for gap, width in (("\n\n", 2), ("\n", 1), (" ", 0)):
        before, after = text.rfind(gap, 0, mark), text.find(gap, mark)
        if found := [at + width for at in (before, after) if at >= 0]:
            return min(found, key=lambda at: abs(at - mark))
    return mark


class _Ruler:
    """Finds a character's place among the bytes, from a count for each stretch of them."""

    STRETCH = 1 << 14

    def __init__(self, text: Joined) -> None:
        def counts(block: bytes) -> list[int]:
            begins = begins_character(np.frombuffer(block, np.uint8))
            starts = range(0, len(block), self.STRETCH)
            return [int(np.count_nonzero(begins[at : at + self.STRETCH])) for at in starts]

        self.text = text
        blocks = text.blocks(0, text.size, 16 * self.STRETCH)
        self.before = list(accumulate(chain.from_iterable(map(counts, blocks)), initial=0))
        self.length = self.before[-1]

    def place(self, character: int) -> int:
        if character >= self.length:
            return self.text.size
        stretch = bisect_right(self.before, character) - 1
        start = stretch * self.STRETCH
        begins = begins_character(self.text.view()[start : start + self.STRETCH])
        return start + int(np.flatnonzero(begins)[character - self.before[stretch]])

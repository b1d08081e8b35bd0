"""Sets aside text that neither the tokenizer nor the model will learn from."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tokenglass.errors import require

DEFAULT_FRACTION = 0.05
DEFAULT_MOST = 200_000  # characters; more would measure no better, and cost training time
SHORTEST = 200
PASSAGES, SHORTEST_PASSAGE = 16, 1_000


def hold_out(documents: Sequence[str], fraction: float | None) -> tuple[list[str], list[str]]:
    """Training and held-out passages. The latter are spread evenly, to stand for the whole."""
    text = "".join(documents)
    require(
        len(text) >= SHORTEST,
        f"The text has only {len(text)} characters, too short to split into a training and a "
        f"held-out part: give at least {SHORTEST}, and many thousands for a model worth reading.",
    )
    if fraction is None:
        fraction = min(DEFAULT_FRACTION, DEFAULT_MOST / len(text))
    require(0 < fraction < 1, f"--val-fraction is {fraction}: use a number between 0 and 1.")

    passages = int(np.clip(fraction * len(text) // SHORTEST_PASSAGE, 1, PASSAGES))
    stride = len(text) / passages
    slack = int(stride * min(fraction, 1 - fraction) / 8)
    marks = [stride * (index + share) for index in range(passages) for share in (1 - fraction, 1)]
    cuts = [_break_near(text, round(mark), slack) for mark in marks[:-1]]

    training: list[str] = []
    held_out: list[str] = []
    document_ends = np.cumsum([len(document) for document in documents]).tolist()
    for start, end in pairwise(sorted({0, *cuts, *document_ends})):
        cuts_passed = np.searchsorted(cuts, start, side="right")
        (held_out if cuts_passed % 2 else training).append(text[start:end])
    require(
        training and held_out,
        f"--val-fraction {fraction} leaves one part of this text empty: use one nearer to 0.1.",
    )
    return training, held_out


def _break_near(text: str, mark: int, slack: int) -> int:
    """The nearest start of a paragraph within `slack`, or else of a line, or else of a word."""
    for gap, width in (("\n\n", 2), ("\n", 1), (" ", 0)):
        before, after = text.rfind(gap, mark - slack, mark), text.find(gap, mark, mark + slack)
        if found := [at + width for at in (before, after) if at >= 0]:
            return min(found, key=lambda at: abs(at - mark))
    return mark

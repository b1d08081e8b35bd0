"""Which windows of the text each step learns from: a function of the seed and the step alone."""

import numpy as np
from jaxtyping import Int, UInt32

from tokenglass.text.vocabulary import Ids, Vocabulary

OPENING_SHARE = 1 / 16


class Batches:
    """Each pass cuts the text into windows afresh, and deals every one of them once."""

    def __init__(
        self, ids: Ids, tokenizer: Vocabulary, context: int, batch: int, seed: int
    ) -> None:
        self.ids, self.start_id = ids, tokenizer.start_id
        self.context, self.batch, self.seed = context, batch, seed
        self.windows = max(1, len(self.ids) // context)
        self.openings = self._find_openings(tokenizer)
        self._dealt: tuple[int, np.ndarray] = (-1, np.zeros(0))

    def passes(self, steps: int) -> float:
        return steps * self.batch * self.context / len(self.ids)

    def at(self, step: int) -> Int[np.ndarray, "window pos"]:
        """Windows of context + 1 tokens: each is the target of the one before it."""
        numbers = range(step * self.batch, (step + 1) * self.batch)
        starts = np.array([self._starts(n // self.windows)[n % self.windows] for n in numbers])
        # Every prompt follows the start token, which a book has only once. So a few windows
        # move to where a paragraph opens, and show the start token there.
        random = np.random.default_rng([self.seed, 0, step])
        opens = random.random(self.batch) < OPENING_SHARE
        starts[opens] = random.choice(self.openings, opens.sum())
        windows = self.ids.take(starts[:, None] + np.arange(self.context + 1), mode="wrap")
        windows[opens, 0] = self.start_id
        return windows

    def seeds(self, step: int) -> UInt32[np.ndarray, " window"]:
        """For each window's dropout."""
        return np.random.default_rng([self.seed, 2, step]).integers(
            2**32, size=self.batch, dtype=np.uint32
        )

    def _starts(self, this_pass: int) -> Int[np.ndarray, " window"]:
        if self._dealt[0] != this_pass:
            random = np.random.default_rng([self.seed, 1, this_pass])
            offset = random.integers(len(self.ids))
            self._dealt = (this_pass, offset + self.context * random.permutation(self.windows))
        return self._dealt[1]

    def _find_openings(self, tokenizer: Vocabulary) -> Int[np.ndarray, " opening"]:
        """The tokens that end a blank line; if there are too few, a line; failing that, any."""
        pieces = [tokenizer.piece(token) for token in range(self.ids.max() + 1)]
        ends_line = np.array([piece.endswith(b"\n") for piece in pieces])[self.ids]
        ends_two = np.array([piece.endswith(b"\n\n") for piece in pieces])[self.ids]
        begins_text = self.ids == self.start_id
        for marks in (ends_two | ends_line & np.roll(ends_line, 1), ends_line):
            openings = np.flatnonzero(marks & ~np.roll(ends_line, -1) | begins_text)
            if len(openings) >= OPENING_SHARE * self.windows:
                return openings
        return np.arange(0, len(self.ids), max(1, self.context // 16))

"""Which windows of the text each step learns from: a function of the seed and the step alone."""

from functools import lru_cache

import numpy as np
from jaxtyping import Int, UInt32

from tokenglass.text.vocabulary import Ids, Vocabulary
from tokenglass.training.head_start import add_echoes

OPENING_SHARE = 1 / 16

# These keep the memory and the time of dealing the same for a corpus of any size.
MOST_SHUFFLED = 1 << 20  # windows
MOST_SEARCHED = 1 << 22  # tokens. In a longer text, openings are looked for in a few stretches
STRETCHES, STRETCH = 32, 1 << 14
SEARCH_EVERY = 1 << 12  # windows


class Batches:
    """Each pass cuts the text into windows afresh, and deals every one of them once."""

    def __init__(
        self, ids: Ids, tokenizer: Vocabulary, context: int, batch: int, seed: int
    ) -> None:
        self.ids, self.start_id = ids, tokenizer.start_id
        self.context, self.batch, self.seed = context, batch, seed
        # Neighbouring windows go into different decks, so each deck spans the whole text.
        self.decks = 1 + len(ids) // context // MOST_SHUFFLED
        self.deck_size = max(1, len(ids) // context // self.decks)
        pieces = [tokenizer.piece(token) for token in range(tokenizer.vocab_size)]
        self._ends_line = np.array([piece.endswith(b"\n") for piece in pieces])
        self._ends_two = np.array([piece.endswith(b"\n\n") for piece in pieces])
        self._shuffled = lru_cache(2)(self._shuffle)
        self._openings = lru_cache(2)(self._search)

    def passes(self, steps: int) -> float:
        return steps * self.batch * self.context / len(self.ids)

    def at(self, step: int, echoes: float = 0) -> Int[np.ndarray, "window pos"]:
        """Windows of context + 1 tokens: each is the target of the one before it."""
        numbers = range(step * self.batch, (step + 1) * self.batch)
        starts = np.array([self._start(number) for number in numbers])
        # Every prompt follows the start token, which a book has only once. So a few windows
        # move to where a paragraph opens, and show the start token there.
        random = np.random.default_rng([self.seed, 0, step])
        opens = random.random(self.batch) < OPENING_SHARE
        search = numbers.start // SEARCH_EVERY if len(self.ids) > MOST_SEARCHED else None
        starts[opens] = random.choice(self._openings(search), opens.sum())
        places = (starts[:, None] + np.arange(self.context + 1)) % len(self.ids)
        windows = np.asarray(self.ids[places], np.int32)
        windows[opens, 0] = self.start_id
        if echoes:
            add_echoes(windows, echoes, random)
        return windows

    def seeds(self, step: int) -> UInt32[np.ndarray, " window"]:
        """For each window's dropout."""
        return np.random.default_rng([self.seed, 2, step]).integers(
            2**32, size=self.batch, dtype=np.uint32
        )

    def _start(self, window: int) -> int:
        dealt, card = divmod(window, self.deck_size)
        this_pass, deck = divmod(dealt, self.decks)
        return self._shuffled(this_pass)[card] + deck * self.context

    def _shuffle(self, this_pass: int) -> Int[np.ndarray, " window"]:
        random = np.random.default_rng([self.seed, 1, this_pass])
        offset = random.integers(len(self.ids))
        return offset + self.context * self.decks * random.permutation(self.deck_size)

    def _search(self, search: int | None) -> Int[np.ndarray, " opening"]:
        if search is None:
            return self._find_openings(np.asarray(self.ids)[None])
        random = np.random.default_rng([self.seed, 3, search])
        firsts = random.integers(len(self.ids) - STRETCH, size=STRETCHES)
        found = self._find_openings(np.stack([self.ids[at : at + STRETCH] for at in firsts]))
        return firsts[found // STRETCH] + found % STRETCH

    def _find_openings(self, ids: Int[np.ndarray, "stretch token"]) -> Int[np.ndarray, " opening"]:
        """The tokens that end a blank line; if there are too few, a line; failing that, any."""
        ends_line, ends_two = self._ends_line[ids], self._ends_two[ids]
        begins_text = ids == self.start_id
        for marks in (ends_two | ends_line & np.roll(ends_line, 1, axis=1), ends_line):
            openings = np.flatnonzero(marks & ~np.roll(ends_line, -1, axis=1) | begins_text)
            if len(openings) >= OPENING_SHARE * max(1, ids.size // self.context):
                return openings
        return np.arange(0, ids.size, max(1, self.context // 16))

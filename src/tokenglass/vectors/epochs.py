"""Passes over the text, at a rate that falls in a straight line to zero."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tokenglass.errors import require
from tokenglass.results.vectors import Frame
from tokenglass.vectors.corpus import Corpus, has_next_word
from tokenglass.vectors.settings import Settings
from tokenglass.vectors.skipgram import STRETCH
from tokenglass.vectors.threads import ROUND, Learners

FRAMES = 8  # in an epoch, at least
FRAME_SIZE = 2_000_000  # positions of the text between frames, at most


class Epochs:
    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        assert settings.epochs
        self.corpus, self.settings, self.epochs = corpus, settings, settings.epochs
        self.random = np.random.default_rng(settings.seed)
        self.learners = Learners(corpus, settings, self.random)
        self.losses: list[float] = []
        self.pairs = 0

    def frames(self) -> Iterator[Frame]:
        with ThreadPoolExecutor(len(self.learners.desks), "tokenglass") as pool:
            yield self._untrained(pool)
            for epoch in range(self.epochs):
                yield from self._epoch(pool, epoch)

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        dim = self.settings.dim
        return self.learners.vectors[:, :dim].copy(), self.learners.contexts[:, :dim].copy()

    def _untrained(self, pool: ThreadPoolExecutor) -> Frame:
        """Lessons at a rate of zero measure the loss and move nothing."""
        stream = self.corpus.stream
        first = int(has_next_word(stream).argmax())
        loss, pairs = self.learners.round(pool, stream, first + STRETCH * np.arange(64), 0)
        self.losses.append(loss / pairs)
        return self._frame(0, loss / pairs)

    def _epoch(self, pool: ThreadPoolExecutor, epoch: int) -> Iterator[Frame]:
        stream = self.corpus.subsampled(self.settings.subsample, self.random)
        frames = max(FRAMES, math.ceil(len(stream) / FRAME_SIZE))
        rounds = math.ceil(len(stream) / frames / ROUND)  # in each frame
        # In the text's own order, the vectors would lean towards whatever they read last.
        order = self.random.permutation(np.arange(0, len(stream), STRETCH))
        totals = np.zeros((frames, 2))  # of the loss and of the pairs
        for index, starts in enumerate(np.array_split(order, frames * rounds)):
            progress = (epoch + (index + 0.5) / (frames * rounds)) / self.epochs
            rate = self.settings.learning_rate * (1 - progress)
            totals[index // rounds] += self.learners.round(pool, stream, starts, rate)
            loss, pairs = totals[index // rounds]
            require(
                math.isfinite(loss),
                "The vectors grew without bound: lower --learning-rate "
                f"from {self.settings.learning_rate:g}.",
            )
            if (index + 1) % rounds == 0 and pairs:
                yield self._frame(epoch + (index + 1) / (frames * rounds), loss / pairs)
        loss, pairs = totals.sum(axis=0)
        require(pairs, "Subsampling left no two words together: raise --subsample, or make it 0.")
        self.losses.append(float(loss / pairs))
        self.pairs += int(pairs)

    def _frame(self, epochs: float, loss: float) -> Frame:
        vectors = self.learners.vectors[:, : self.settings.dim].copy()
        return Frame(epochs, epochs / self.epochs, float(loss), vectors)

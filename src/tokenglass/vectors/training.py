"""From text to vectors, reporting as it goes."""

import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

import numpy as np
import psutil

from tokenglass.errors import require
from tokenglass.results.base import Notice
from tokenglass.results.vectors import Counted, Frame, VectorTraining
from tokenglass.vectors.cloud import SHOWN
from tokenglass.vectors.corpus import Corpus, read_words
from tokenglass.vectors.settings import Settings
from tokenglass.vectors.skipgram import STRETCH
from tokenglass.vectors.space import Space
from tokenglass.vectors.threads import ROUND, Learners
from tokenglass.vectors.trained import Trained

FRAMES = 8  # in an epoch, at least
FRAME_SIZE = 2_000_000  # positions of the text between frames, at most
REPLAY = 40  # frames that are kept, to be played again


def train(
    text: str | Sequence[str], settings: Settings
) -> Iterator[Notice | Counted | Frame | Trained]:
    began = time.perf_counter()
    corpus = read_words(text, settings)
    _require_memory(len(corpus.words), settings.dim)
    sizes = (len(corpus.words), sum(corpus.census.values()), int(corpus.counts.sum()))
    settings = settings.for_text(int(corpus.counts.sum()))
    yield Counted(corpus.words, *sizes)
    yield from (notices := corpus.notices())

    curve: list[tuple[float, float]] = []
    replay: list[Frame] = []
    if settings.method == "svd":
        from tokenglass.vectors.counts import count_pairs, factorise  # SciPy is slow to import

        together = count_pairs(corpus, settings)
        vectors, contexts = factorise(together, corpus, settings)
        pairs, losses = round(together.sum()), []
    else:
        run = SkipGram(corpus, settings)
        for frame in run.frames():
            curve.append((frame.epochs, frame.loss))
            if frame.progress * REPLAY >= len(replay) - 1e-9:
                replay.append(replace(frame, vectors=frame.vectors[:SHOWN].copy()))
            yield frame
        (vectors, contexts), pairs, losses = run.tables(), run.pairs, run.losses

    seconds = time.perf_counter() - began
    record = VectorTraining(asdict(settings), *sizes, pairs, seconds, losses, curve)
    space = Space(corpus.words, vectors, corpus.census)
    yield Trained(space, contexts, record, notices, corpus, replay)


class SkipGram:
    """Passes over the text, at a rate that falls in a straight line to zero."""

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
        first = int(np.argmax((stream[:-1] >= 0) & (stream[1:] >= 0)))  # that has a neighbour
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


def _require_memory(words: int, dim: int) -> None:
    size = 5 * words * dim * 4  # two tables, a copy of each, and a frame
    require(
        size < psutil.virtual_memory().total,
        f"{words:,} words of {dim:,} dimensions need {size / 1e9:,.0f} GB, more than this machine "
        "has: lower --words or --dim.",
    )

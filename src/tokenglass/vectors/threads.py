"""Skip-gram on several cores.

word2vec lets its threads write to the same tables without locks, and so do we. But every lesson
writes to the context rows of some common words, and a row that two cores write is handed back and
forth between their caches: two threads were slower than one. So each thread moves a copy of those
rows, and after a short round the moves are pooled.

At the start all threads find the same moves, and pooling wastes most of them: sixteen threads
learned a small text worse than two. So two begin, and the others join as the vectors settle.
"""

from concurrent.futures import Executor

import numpy as np
from jaxtyping import Float32, Int

from tokenglass.hardware import cores
from tokenglass.vectors.corpus import Corpus, Stream
from tokenglass.vectors.impostors import fill_urns, impostor_chances
from tokenglass.vectors.lanes import padded
from tokenglass.vectors.settings import Settings
from tokenglass.vectors.skipgram import STRETCH, learn_stretches, new_desk

COMMON = 1024  # the words whose context rows each thread has a copy of
ROUND = 32_000  # positions of the text between poolings, at most
RECRUIT = 400_000  # positions, after which one more thread joins
MOST_THREADS = 16  # by default: each one lengthens the pooling, while all the others wait
OVERSHOOT = 1.8  # a step of twice the way to a minimum, or more, never settles


class Learners:
    """The two tables, and the threads that move them."""

    def __init__(self, corpus: Corpus, settings: Settings, random: np.random.Generator) -> None:
        words, dim = len(corpus.words), settings.dim
        threads = settings.threads or min(cores(), MOST_THREADS)
        common = min(words, COMMON)
        self.vectors = padded((2 * random.random((words, dim), np.float32) - 1) / dim)
        # The contexts start at zero, and so every verdict at one half. Below them lie the copies.
        self.rows = padded(np.zeros((words + threads * common, dim), np.float32))
        self.contexts = self.rows[:words]
        self.copies = self.rows[words:].reshape(threads, common, -1)
        self.desks = [
            new_desk(settings.negatives, dim, common, words + t * common) for t in range(threads)
        ]
        self.urns = fill_urns(impostor_chances(corpus.counts))
        self.window, self.random = settings.window, random
        self.read = 0  # positions so far

    def round(
        self, pool: Executor, stream: Stream, starts: Int[np.ndarray, " stretch"], rate: float
    ) -> tuple[float, int]:
        """Shares out some stretches of text. Returns the total loss and the number of lessons."""
        threads = min(len(self.desks), 2 + self.read // RECRUIT)
        self.read += len(starts) * STRETCH
        shares, copies = np.array_split(starts, threads), self.copies[:threads]
        dice = self.random.integers(2**64, size=threads, dtype=np.uint64)

        def work(thread: int) -> tuple[float, int]:
            copies[thread] = self.contexts[:COMMON]
            text = (stream, shares[thread], self.window, self.urns)
            tables = (self.vectors, self.rows, self.desks[thread])
            return learn_stretches(*text, *tables, np.float32(rate), dice[thread])

        others = pool.map(work, range(1, threads))
        losses, lessons = zip(work(0), *others, strict=True)
        with np.errstate(all="ignore"):  # a rate that is too high shows in the loss
            self.contexts[:COMMON] += pooled(copies - self.contexts[:COMMON])
        return sum(losses), sum(lessons)


def pooled(moves: Float32[np.ndarray, "thread word dim"]) -> Float32[np.ndarray, "word dim"]:
    """Moves in different directions add up. The same move, found by every thread, must not.

    This is the idea of Adasum (Maleki et al., 2021), with one factor for all the threads.
    """
    total = moves.sum(axis=0)
    apart, together = np.einsum("twd,twd->w", moves, moves), np.einsum("wd,wd->w", total, total)
    agreement = together / (apart + 1e-30)  # 1 for moves at right angles; the threads, if equal
    return total / np.maximum(1, agreement / OVERSHOOT)[:, None]

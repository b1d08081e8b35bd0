"""From text to vectors, reporting as it goes."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from tokenglass.hardware import require_memory
from tokenglass.results.base import Notice
from tokenglass.results.vectors import Counted, Frame, VectorTraining
from tokenglass.vectors.cloud import SHOWN
from tokenglass.vectors.corpus import read_words
from tokenglass.vectors.epochs import Epochs
from tokenglass.vectors.settings import Settings
from tokenglass.vectors.space import Space
from tokenglass.vectors.trained import Trained

TABLES = 5  # in memory at once: the two that learn, a copy of each, and a frame
REPLAY = 40  # frames that are kept, to be played again


def train(
    text: str | Sequence[str], settings: Settings
) -> Iterator[Notice | Counted | Frame | Trained]:
    began = time.perf_counter()
    corpus = read_words(text, settings)
    require_memory(
        TABLES * len(corpus.words) * settings.dim * 4,
        f"Learning {len(corpus.words):,} words in {settings.dim:,} dimensions",
        "lower --words or --dim",
    )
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
        run = Epochs(corpus, settings)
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

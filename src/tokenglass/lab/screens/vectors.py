"""The Vectors screen."""

import time
from dataclasses import replace
from typing import Any

from tokenglass.errors import require
from tokenglass.lab.bench import Bench
from tokenglass.lab.jobs import Job
from tokenglass.lab.questions import Answer, question
from tokenglass.results.vectors import Analogy, Counted, Frame
from tokenglass.vectors.cloud import SHOWN
from tokenglass.vectors.vectors import Vectors
from tokenglass.views.vectors import cloud_view, lesson_view

FRAME_SECONDS = 0.15  # at least; a small text would be learned before anyone had seen it


@question
def learn_vectors(bench: Bench, dim: int, words: int, window: int, epochs: int) -> None:
    flags: Any = {"dim": dim, "words": words, "window": window, "epochs": epochs, "subsample": 0}
    events = Vectors.stream(bench.corpus.documents, **flags)

    def work(job: Job) -> None:
        names: list[str] = []
        curve: list[tuple[float, float]] = []
        cloud, due = None, 0.0
        for event in events:
            if isinstance(event, Counted):
                names = event.words[:SHOWN]
            elif isinstance(event, Frame):
                shown = Vectors.from_embeddings(names, event.vectors[:SHOWN])
                cloud = shown.cloud(previous=cloud)
                job.stopping.wait(due - time.perf_counter())
                job.product = None, replace(cloud, vocab_size=len(event.vectors))
                curve = [*curve, (event.epochs, event.loss)]
                job.report_or_stop(progress=event.progress, curve=curve)
                due = time.perf_counter() + FRAME_SECONDS
            elif isinstance(event, Vectors):
                job.product = event, event.cloud(previous=cloud)

    bench.start("vectors", work, text=bench.corpus.version, settings=flags, progress=0, curve=[])


@question
def cloud(bench: Bench) -> Answer | None:
    job = bench.jobs.get("vectors")
    return cloud_view(job.product[1]).data if job and job.product else None


@question
def lesson(bench: Bench, seed: int) -> Answer:
    return lesson_view(_finished(bench).lesson(seed=seed)).data


@question
def analogy(bench: Bench, a: str, b: str, c: str) -> Analogy:
    return _finished(bench).analogy(a, b, c)


def _finished(bench: Bench) -> Vectors:
    job = bench.jobs.get("vectors")
    vectors: Any = job and job.product and job.product[0]
    require(vectors, "The vectors are not finished: let them learn to the end first.")
    return vectors

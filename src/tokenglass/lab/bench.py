"""All that the lab holds. Every tab sees the same bench."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tokenglass.errors import require
from tokenglass.lab.corpus import Corpus, opening
from tokenglass.lab.jobs import Job
from tokenglass.lab.shelf import UNTRAINED, Edition, Shelf
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import bucket, keep_compiled_code, run_in_calling_thread

SENTENCE = "The little dog was happy and wagged his"


class Bench:
    def __init__(self, model: str | None) -> None:
        keep_compiled_code()
        run_in_calling_thread()
        self.corpus, self.shelf = Corpus.stories(), Shelf(model)
        self.jobs: dict[str, Job] = {}  # the latest of each kind
        self.games: dict[str, Any] = {}
        self.findings: dict[tuple[str, str], Any] = {}  # by the text's version and the experiment
        self.closing = threading.Event()
        self._warmed: set[Hashable] = set()
        self._warmer = ThreadPoolExecutor(1, "tokenglass-warmer")
        if model:
            self.open(model)  # so that a bad name is refused in the terminal

    def open(self, model: str, step: int | None = None) -> Edition:
        return self.shelf.open(model, step, self.corpus)

    def sentence(self) -> str:
        """A first sentence: ours for a model that knows English, or else one of its own."""
        name = self.shelf.default
        record = self.shelf.record(name)
        if name == UNTRAINED or not record or not record.sample:
            return SENTENCE
        tokens = len(self.open(name).core.tokenizer.encode(SENTENCE))
        return SENTENCE if tokens <= len(SENTENCE) / 3 else opening(record.sample) or SENTENCE

    def start(self, kind: str, work: Callable[[Job], object], **facts: Any) -> None:
        earlier = self.jobs.get(kind)
        require(not earlier or earlier.is_over, f"The {kind} job is still going: stop it first.")
        require(not self.closing.is_set(), "The lab is closing: start it again.")
        self.jobs = self.jobs | {kind: Job(work, **facts)}

    def status(self) -> dict[str, Any]:
        corpus = self.corpus
        folder = None if corpus.built_in else corpus.folder.as_posix()
        return {
            "model": self.shelf.default,
            "text": {"name": corpus.name, "version": corpus.version, "folder": folder},
            "jobs": {kind: job.status() for kind, job in self.jobs.items()},
        }

    def warm_up(
        self, model: LanguageModel, work: Callable[[LanguageModel, int], object], longest: int
    ) -> None:
        """Calls `work` for each padded length, in the background, so that typing never compiles."""
        if (model.config, work) not in self._warmed and not self.closing.is_set():
            self._warmed.add((model.config, work))
            context = model.config.context
            for length in sorted({bucket(n, context) for n in range(1, longest + 1)}):
                self._warmer.submit(work, model, length)

    def close(self) -> None:
        """Stops every job, and waits while training saves its run."""
        self.closing.set()
        self._warmer.shutdown(wait=False, cancel_futures=True)
        for job in self.jobs.values():
            job.stop()
        for job in self.jobs.values():
            job.join()

"""The models that the page may name, and those of them that are in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path

from tokenglass.errors import require
from tokenglass.lab.corpus import Corpus
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.weights import count_weights
from tokenglass.results.training import Training
from tokenglass.store import run as runs
from tokenglass.store.folder import WEIGHTS, load_model
from tokenglass.store.hub import find_model

UNTRAINED = "(untrained)"
MOST_EDITIONS, MOST_WEIGHTS = 32, 150_000_000  # in memory; the last two stay whatever their size


@dataclass(frozen=True, eq=False)
class Edition:
    """A model at one step. An answer names its step, so that the next can use the same weights."""

    core: LanguageModel
    step: int | None  # None if it was not trained here


class Shelf:
    def __init__(self, given: str | None) -> None:
        self.default = given or UNTRAINED
        self.live: tuple[LanguageModel, Training] | None = None  # the run in training, as it stands
        self._chosen = {given: find_model(given)} if given else {}
        self._editions: OrderedDict[Hashable, Edition] = OrderedDict()
        self._lock = threading.Lock()

    def folders(self) -> dict[str, Path]:
        """The runs in the working folder, and the one that the command named. No others open."""
        here = Path.cwd().resolve()
        files = [*Path().glob(f"*/{WEIGHTS}"), *Path().glob(f"*/*/{WEIGHTS}")]
        found = [
            file.parent
            for file in sorted(files)
            if file.resolve().is_relative_to(here)
            and not any(part.startswith(".") for part in file.parts)
        ]
        chosen = {folder.resolve() for folder in self._chosen.values()}
        return self._chosen | {run.as_posix(): run for run in found if run.resolve() not in chosen}

    def folder(self, name: str) -> Path:
        folders = self.folders()
        require(name in folders, f"{name} is not a run in this folder: choose another model.")
        return folders[name]

    def adopt(self, name: str, folder: Path) -> None:
        self._chosen, self.default = self._chosen | {name: folder}, name

    def record(self, name: str) -> Training | None:
        if live := self._live(name):
            return live[1]
        return None if name == UNTRAINED else runs.load_record(self.folder(name))

    def open(self, name: str, step: int | None, corpus: Corpus) -> Edition:
        """With no `step`, the latest weights."""
        if name == UNTRAINED:
            return self._kept(corpus.version, lambda: Edition(_untrained(corpus), 0))
        folder, live = self.folder(name), self._live(name)
        record = live[1] if live else runs.load_record(folder)
        latest = record.steps if record else None
        step = latest if step is None else step

        def load() -> Edition:
            if step != latest and step is not None:
                return Edition(load_model(folder, runs.find_snapshot(folder, step)), step)
            return Edition(live[0] if live else load_model(folder), step)

        config = folder / "config.json"  # a run may be removed, and another given its name
        return self._kept((name, config.exists() and config.stat().st_mtime_ns, step), load)

    def _live(self, name: str) -> tuple[LanguageModel, Training] | None:
        live = self.live
        return live if live and Path(live[1].run) == self._chosen.get(name) else None

    def _kept(self, key: Hashable, make: Callable[[], Edition]) -> Edition:
        with self._lock:
            editions = self._editions
            editions[key] = editions.get(key) or make()
            editions.move_to_end(key)
            while len(editions) > 2 and (
                len(editions) > MOST_EDITIONS
                or sum(count_weights(one.core.config) for one in editions.values()) > MOST_WEIGHTS
            ):
                editions.popitem(last=False)
            return editions[key]


def _untrained(corpus: Corpus) -> LanguageModel:
    """What training would start from, so that every screen has a model before there is a run."""
    from tokenglass.training.job import new_job  # optax is slow to import
    from tokenglass.training.settings import Settings

    text = None if corpus.built_in else "".join(corpus.documents)
    return new_job(Path(), Settings(text=text)).model

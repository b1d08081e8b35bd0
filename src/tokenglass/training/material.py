"""The text of a run: where it comes from, and which part of it is held out."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tokenglass.errors import require
from tokenglass.files import PathLike
from tokenglass.results.base import Notice
from tokenglass.text.holdout import hold_out
from tokenglass.text.reader import Corpus, read_corpus, tidy
from tokenglass.text.vocabulary import Ids, Vocabulary, to_bytes
from tokenglass.training.settings import Settings


class Material(NamedTuple):
    training: list[str]
    held_out: list[str]
    notices: list[Notice]

    @property
    def size(self) -> int:
        """Bytes of training text."""
        return sum(len(to_bytes(passage)) for passage in self.training)

    def sample(self) -> list[str]:
        """The training text that a tokenizer grows on."""
        return self.training

    def tokens(self, tokenizer: Vocabulary) -> Ids:
        """The whole training text, with the start token before each passage."""
        start = np.array([tokenizer.start_id], np.int32)
        passages = tokenizer.encode_all(self.training)
        return np.concatenate([part for ids in passages for part in (start, ids)])

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for passage in (*self.training, "", *self.held_out):
            digest.update(to_bytes(passage) + b"\xff")
        return digest.hexdigest()


def read_material(settings: Settings) -> Material:
    if settings.text is None:
        corpus = read_corpus(settings.paths, settings.encoding)
    else:
        require(isinstance(settings.text, str), "text= takes a str: give files as paths instead.")
        require(settings.text.strip(), "The text is empty: give a model something to learn from.")
        corpus = Corpus([tidy(settings.text)], [])
    if settings.val is None:
        return Material(*hold_out(corpus.documents, settings.val_fraction), corpus.notices)
    val = read_corpus([settings.val], settings.encoding)
    return Material(corpus.documents, val.documents, corpus.notices + val.notices)


def name_of(settings: Settings) -> str:
    """A name for the run, after its text."""
    if settings.text is None and not settings.paths:
        return "stories"
    first = [str(path) for path in settings.paths[:1] if str(path) != "-"]
    return "".join(Path(path).resolve().name.lstrip(".").split(".")[0] for path in first) or "text"


def sources_of(settings: Settings) -> dict[str, Any]:
    """Where to find the text again. Standard input and text= have to be given anew."""

    def lasting(paths: Sequence[PathLike]) -> list[str]:
        return [str(path) if str(path) == "-" else str(Path(path).resolve()) for path in paths]

    return {
        "paths": ["-"] if settings.text is not None else lasting(settings.paths),
        "val": settings.val and lasting([settings.val])[0],
        "val_fraction": settings.val_fraction,
        "encoding": settings.encoding,
    }

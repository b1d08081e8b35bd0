"""`Vectors`: train them or load them, and then ask."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from jaxtyping import Float, Float32

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike
from tokenglass.results.base import Notice
from tokenglass.results.vectors import (
    Analogy,
    Cloud,
    Counted,
    Evaluation,
    Frame,
    Lesson,
    Neighbours,
    PmiFit,
    VectorTraining,
)
from tokenglass.text.reader import stories
from tokenglass.vectors import storage
from tokenglass.vectors.cloud import SHOWN, make_cloud
from tokenglass.vectors.evaluation import evaluate
from tokenglass.vectors.settings import Settings, require_rate
from tokenglass.vectors.space import Space
from tokenglass.vectors.trained import Trained

if TYPE_CHECKING:  # what needs Numba or SciPy is imported when it is used, so questions are quick
    from scipy.sparse import coo_array

    from tokenglass.vectors.corpus import Corpus

Text = str | Sequence[str]


class Vectors:
    """A vector for each word: `table[i]` is that of `words[i]`. In a notebook, it draws its cloud.

    `vectors["dog"]` is a word's row, and `"dog" in vectors` asks for one. Those that were trained
    here also have `contexts`, `counts`, and the fields of their `training`, such as `losses`.
    """

    def __init__(self, trained: Trained) -> None:
        self._trained, self._space = trained, trained.space
        self.words, self.table = trained.space.words, trained.space.table
        self.vocab_size, self.dim = self.table.shape
        self.contexts, self.counts = trained.contexts, trained.space.census
        self.training, self.notices = trained.training, trained.notices

    @classmethod
    def train(
        cls,
        text: Text | None = None,
        *,
        on_event: Callable[[Any], object] | None = None,
        **flags: Any,
    ) -> "Vectors":
        """Learns from a text, a list of texts, or else the built-in stories.

        The keywords are the flags of `tokenglass vectors train`: `dim=16`, `words=600`, `window=3`.
        `on_event` hears of all that `stream` yields along the way.
        """
        for event in cls.stream(text, **flags):
            if isinstance(event, Vectors):
                return event
            if on_event:
                on_event(event)
        raise AssertionError("training always ends with its vectors")

    @classmethod
    def stream(
        cls, text: Text | None = None, **flags: Any
    ) -> Iterator["Counted | Notice | Frame | Vectors"]:
        """As `train`, but yields the vocabulary, notices, frames, and at last the vectors."""
        known = [field.name for field in fields(Settings)]
        for name in flags:
            require(name in known, f"{name}= is unknown: choose from {', '.join(known)}.")
        settings = Settings(**flags)

        from tokenglass.vectors.training import train

        events = train(stories() if text is None else text, settings)
        return (cls(event) if isinstance(event, Trained) else event for event in events)

    @classmethod
    def load(cls, path: PathLike, encoding: str | None = None) -> Self:
        """Opens our .safetensors, word2vec's .bin, or word2vec's or GloVe's text."""
        return cls(storage.load(path, encoding))

    @classmethod
    def from_embeddings(cls, texts: Sequence[str], table: Float[np.ndarray, "word dim"]) -> Self:
        """Any table with a text for each row, such as a language model's tokens, or a Frame."""
        table = np.asarray(table, np.float32)
        require(
            table.ndim == 2 and table.size and len(table) == len(texts),
            f"{len(texts):,} texts do not fit a table of shape {table.shape}: give one a row.",
        )
        require(np.isfinite(table).all(), "The table holds NaN or infinity: give finite numbers.")
        return cls(Trained(Space(list(texts), table)))

    def save(self, path: PathLike) -> list[Path]:
        """The extension picks the format: .safetensors, .txt, .bin or .tsv. Returns the files."""
        return storage.save(self._trained, path)

    def near(self, word: str, top: int = 10) -> Neighbours:
        """The words at the smallest angle to `word`."""
        return self._space.near(word, top)

    def analogy(self, a: str, b: str, c: str, top: int = 5) -> Analogy:
        """`a` is to `b` as `c` is to what?"""
        return self._space.analogy(a, b, c, top)

    def evaluate(self, *paths: PathLike, encoding: str | None = None) -> Evaluation:
        """Scores on files of analogies or similarities, or else on the built-in questions."""
        return evaluate(self._space, paths, encoding)

    def cloud(
        self,
        word: str | None = None,
        *,
        words: int = SHOWN,
        axes: int = 3,
        previous: Cloud | None = None,
    ) -> Cloud:
        """The commonest `words` by PCA, with `word` selected, turned to match `previous`."""
        return make_cloud(self._space, words, axes, word, previous, self._trained.replay)

    def lesson(
        self,
        centre: str | None = None,
        neighbour: str | None = None,
        *,
        learning_rate: float | None = None,
        seed: int = 0,
    ) -> Lesson:
        """One step of training, on a copy. With no words, it takes a real pair from the text."""
        from tokenglass.vectors.lesson import open_lesson, real_pair

        contexts, settings = self._origin("A lesson")
        rate = settings.learning_rate if learning_rate is None else learning_rate
        require_rate(rate)
        random = np.random.default_rng(Settings(seed=seed).seed)
        if centre is not None and neighbour is not None:
            pair = self._space.find(centre), self._space.find(neighbour)
        elif centre is None and neighbour is None and self._trained.corpus:
            pair = real_pair(self._trained.corpus.stream, random)
        else:
            raise TokenglassError(
                'A lesson needs a centre and a neighbour: give both, as "dog" "ran".'
            )
        return open_lesson(self._space, contexts, pair, settings.negatives, rate, random)

    def pmi(self, text: Text | None = None, *, min_count: float = 5) -> PmiFit:
        """Dot products against shifted PMI. Vectors from a file need their `text` again."""
        from tokenglass.vectors.counts import compare

        contexts, settings = self._origin("The PMI")
        return compare(self.table, contexts, self._corpus(text, settings), settings, min_count)

    def pmi_table(self, text: Text | None = None) -> "coo_array":
        """The shifted PMI of every pair that meets, as a sparse table of word × context."""
        from tokenglass.vectors.counts import count_pairs, shifted_pmi

        _, settings = self._origin("The PMI")
        corpus = self._corpus(text, settings)
        return shifted_pmi(count_pairs(corpus, settings), corpus, settings.negatives)

    def __getitem__(self, word: str) -> Float32[np.ndarray, " dim"]:
        return self.table[self._space.find(word)]

    def __contains__(self, word: str) -> bool:
        return self._space.lookup(word) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return self.vocab_size

    def __getattr__(self, name: str) -> Any:
        if name in VectorTraining.__dataclass_fields__ and self.training:
            return getattr(self.training, name)
        raise AttributeError(f"These Vectors have no attribute {name!r}")

    def __repr__(self) -> str:
        return f"Vectors({self.vocab_size:,} words, {self.dim:,} dimensions)"

    def _repr_html_(self) -> str:
        return self.cloud()._repr_html_()

    def _origin(self, asker: str) -> tuple[Float32[np.ndarray, "word dim"], Settings]:
        if self.contexts is None or self.training is None:
            raise TokenglassError(
                f"{asker} needs the counts and the context vectors, and these vectors have "
                "neither: train with --out NAME.safetensors, which keeps both."
            )
        return self.contexts, Settings(**self.training.settings)

    def _corpus(self, text: Text | None, settings: Settings) -> "Corpus":
        from tokenglass.vectors.corpus import read_words

        if text is None and self._trained.corpus:
            return self._trained.corpus
        corpus = read_words(stories() if text is None else text, settings)
        source = "the built-in stories" if text is None else "this text"
        require(
            corpus.census == self.counts and corpus.words == self.words,
            f"These vectors did not learn from {source}: give the same text as in training, in "
            "the same order.",
        )
        return corpus

"""Results of word vectors, and what their training reports as it goes."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from jaxtyping import Float, Int

from tokenglass.results.base import Picture, Result
from tokenglass.results.labels import label


@dataclass(frozen=True)
class Counted(Result):
    """An event: the text is read and the vocabulary is chosen."""

    words: list[str] = field(repr=False)  # the commonest first; one for each row of a Frame
    vocab_size: int
    text_words: int  # the length of the text
    kept_words: int  # those of them that are in the vocabulary


@dataclass(frozen=True)
class Frame(Result):
    """An event: the space as it stands. The first is of the untrained vectors."""

    epochs: float  # passes over the text so far
    progress: float  # from 0 to 1
    loss: float  # mean nats a pair, over every pair since the frame before
    vectors: Float[np.ndarray, "word dim"] = field(repr=False)


@dataclass(frozen=True)
class VectorTraining(Picture):
    """How a set of vectors was made. The SVD has no losses, since it learns nothing by steps."""

    settings: dict[str, Any]
    vocab_size: int
    text_words: int
    kept_words: int
    pairs: int
    seconds: float
    losses: list[float]  # mean nats a pair: untrained, and then over each epoch
    curve: list[tuple[float, float]]  # the same in finer steps: (epochs, loss)
    out: str | None = None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        run = cls(**fields)
        return replace(run, curve=[(epochs, loss) for epochs, loss in run.curve])


@dataclass(frozen=True)
class VectorFiles(Result):
    files: list[str]
    vocab_size: int
    dim: int


@dataclass(frozen=True)
class Neighbour(Result):
    word: str
    id: int
    cosine: float


@dataclass(frozen=True)
class Neighbours(Picture):
    word: str
    id: int
    count: int | None  # in the training text, where that is known
    neighbours: list[Neighbour]


@dataclass(frozen=True)
class Analogy(Picture):
    """a is to b as c is to the answer: the words nearest to b − a + c."""

    a: str
    b: str
    c: str
    answer: str  # the first of `excluded`
    excluded: list[Neighbour]  # with a, b and c ruled out, as analogies are usually scored
    allowed: list[Neighbour]


@dataclass(frozen=True)
class Verdict(Result):
    """Did this word stand beside the centre word?"""

    word: str
    id: int
    real: bool  # true for the neighbour, and false for an impostor
    dot: float
    verdict: float  # σ(dot)
    loss: float
    verdict_after: float
    context: Float[np.ndarray, " dim"]  # u
    move: Float[np.ndarray, " dim"]  # what the lesson adds to u

    def cells(self) -> list[str]:
        """As a row of a table, in the terminal or on a page."""
        figures = (self.verdict, self.loss, self.verdict_after)
        truth = "neighbour" if self.real else "impostor"
        return [label(self.word), truth, f"{self.dot:+.2f}", *(f"{x:.3f}" for x in figures)]


@dataclass(frozen=True)
class Lesson(Picture):
    """One step of skip-gram, taken on a copy."""

    centre: str
    id: int
    neighbour: str
    impostors: list[str]
    rate: float
    loss: float
    loss_after: float
    verdicts: list[Verdict]
    row: Float[np.ndarray, " dim"]  # v, which is one_hot @ the table
    move: Float[np.ndarray, " dim"]  # what the lesson adds to v
    one_hot: Int[np.ndarray, " word"]


@dataclass(frozen=True)
class AnalogyScore(Result):
    """The scores are shares of the covered questions, and None if there are none."""

    name: str
    questions: int
    covered: int  # those whose four words all have vectors
    coverage: float
    excluded: float | None
    allowed: float | None
    baseline: float | None  # answering with the word nearest to c, with no arithmetic
    sections: list["AnalogyScore"]

    def cells(self) -> list[str]:
        shares = (_figure(x, ".1%") for x in (self.excluded, self.allowed, self.baseline))
        return [self.name, f"{self.covered:,} of {self.questions:,}", *shares]


@dataclass(frozen=True)
class SimilarityScore(Result):
    """How well the cosines of the covered pairs follow the file's ratings."""

    name: str
    pairs: int
    covered: int
    coverage: float
    spearman: float | None
    pearson: float | None

    def cells(self) -> list[str]:
        correlations = (_figure(x, ".3f") for x in (self.spearman, self.pearson))
        return [self.name, f"{self.covered:,} of {self.pairs:,}", *correlations]


@dataclass(frozen=True)
class Evaluation(Picture):
    analogies: list[AnalogyScore]  # one for each file
    similarities: list[SimilarityScore]

    def has_scores(self) -> bool:
        correlations = (file.pearson is not None for file in self.similarities)
        return any(file.covered for file in self.analogies) or any(correlations)


@dataclass(frozen=True)
class PmiPair(Result):
    word: str
    context: str
    count: float  # how often they meet in an epoch, on average
    shifted_pmi: float
    dot: float

    def cells(self) -> list[str]:
        figures = f"{self.count:,.1f}", f"{self.shifted_pmi:+.2f}", f"{self.dot:+.2f}"
        return [label(self.word), label(self.context), *figures]


@dataclass(frozen=True)
class PmiFit(Picture):
    """Learned dot products against what the counts say that they should be."""

    shift: float  # ln of the number of negatives
    min_count: float
    pairs: int  # the pairs that meet at least `min_count` times
    correlation: float  # Pearson's, over all of those
    sample: list[PmiPair]  # some of them, drawn at random, the highest PMI first

    def examples(self) -> list[PmiPair]:
        """About ten pairs, from the highest PMI to the lowest."""
        return [*self.sample[: -1 : len(self.sample) // 10 + 1], self.sample[-1]]


@dataclass(frozen=True)
class Cloud(Picture):
    """The shadow of the space on its principal directions."""

    words: list[str]
    ids: Int[np.ndarray, " word"]
    points: Float[np.ndarray, "word axis"]
    variance: list[float]  # the share that each axis keeps
    variance_kept: float
    dim: int
    vocab_size: int
    selected: str | None = None
    counts: list[int] | None = field(default=None, repr=False)
    rows: Float[np.ndarray, "word dim"] | None = field(default=None, repr=False)
    neighbours: list[list[Neighbour]] = field(default_factory=list, repr=False)  # in the full space
    replay: list[tuple[Frame, "Cloud"]] = field(default_factory=list, repr=False)  # of training


def _figure(value: float | None, style: str) -> str:
    return "–" if value is None else format(value, style)

"""Results of the tokenizer."""

from dataclasses import dataclass

from tokenglass.results.base import Picture, Result


@dataclass(frozen=True)
class Token(Result):
    id: int
    text: str  # the characters that this token completes, so that the texts join up to the whole
    bytes: bytes
    start: int  # offsets, in characters, of all that the token touches
    end: int


@dataclass(frozen=True)
class Tokens(Picture):
    """A text, split."""

    text: str
    ids: list[int]
    tokens: list[Token]
    chars_per_token: float


@dataclass(frozen=True)
class Merge(Result):
    id: int
    text: str
    pair: tuple[int, int]
    count: int  # how often the pair occurred when it was elected
    chars_per_token: float  # of the training text, after this merge


@dataclass(frozen=True)
class MergeHistory(Picture):
    merges: list[Merge]
    vocab_size: int
    symbols: int  # the characters that occur, plus the merges
    chars_per_token: float


@dataclass(frozen=True)
class MergeTree(Result):
    """A token, and the two that it was made from."""

    id: int
    text: str
    bytes: bytes
    merge: int | None  # counted from 1; None for a byte or a character
    count: int | None
    parts: list["MergeTree"]


@dataclass(frozen=True)
class MergeTrees(Picture):
    """How each token of a text was built."""

    text: str
    trees: list[MergeTree]

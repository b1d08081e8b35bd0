"""Results of looking inside a model.

`tokens` always begins with the start token, so that it lines up with the position axis.
"""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from jaxtyping import Float, Int

from tokenglass.errors import TokenglassError
from tokenglass.files import PathLike, require_new, write_tensors
from tokenglass.hardware import require_memory
from tokenglass.results.base import Picture, Result
from tokenglass.results.inference import Candidate


class UnknownActivationError(TokenglassError, KeyError):
    __str__ = TokenglassError.__str__


@dataclass(frozen=True, eq=False)
class Trace(Picture, Mapping[str, np.ndarray]):
    """The activations of one forward pass, by name: `trace["blocks.0.pattern"]`."""

    text: str
    tokens: list[str]
    ids: list[int]
    next: list[Candidate]  # the model's best guesses at what follows the text
    axes: dict[str, tuple[str, ...]]
    activations: dict[str, np.ndarray] = field(repr=False)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.activations:
            alike = difflib.get_close_matches(str(name), self.activations, cutoff=0)
            raise UnknownActivationError(f"This trace has no {name!r}: try {', '.join(alike)}.")
        return self.activations[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.activations)

    def __len__(self) -> int:
        return len(self.activations)

    def to_json(self) -> dict[str, Any]:
        shapes = {name: list(array.shape) for name, array in self.activations.items()}
        return super().to_json() | {"shapes": shapes}

    def save(self, path: PathLike) -> None:
        """Writes safetensors. The metadata holds what `to_json` gives, under `tokenglass`."""
        require_new(path)
        size = sum(array.nbytes for array in self.activations.values())
        require_memory(2.2 * size, "Saving this trace", "trace fewer activations with --only")
        write_tensors(path, self.activations, {"format": 1} | self.to_json())


@dataclass(frozen=True)
class Lens(Picture):
    """What the model would guess if it stopped at each depth, and how large the stream is there."""

    tokens: list[str]
    depths: list[str]  # "embedding", then "block 0" and so on
    top: list[list[list[str]]]  # depth × position × rank
    top_ids: Int[np.ndarray, "depth pos rank"]
    top_probabilities: Float[np.ndarray, "depth pos rank"]
    stream_size: Float[np.ndarray, "depth pos"]  # the length of each vector


@dataclass(frozen=True)
class Attribution(Picture):
    """What each part adds to one logit, or to the gap between two. The parts sum to `total`."""

    tokens: list[str]
    target: str
    versus: str | None
    total: float
    embedding: float  # of the last token, with its position
    heads: Float[np.ndarray, "layer head"]
    mlps: Float[np.ndarray, " layer"]
    biases: float  # of attention's outputs and of the final norm, which no input changes


@dataclass(frozen=True)
class HeadScores(Picture):
    """The share of each head's attention that goes where one of two known kinds would send it."""

    previous_token: Float[np.ndarray, "layer head"]
    induction: Float[np.ndarray, "layer head"]  # to what followed this token the last time


@dataclass(frozen=True)
class Effects(Picture):
    """How far the measure moves from `baseline` when one part at a time is replaced."""

    tokens: list[str]  # for patching, the corrupted prompt's
    intervention: Literal["zero", "mean", "patch"]
    by: Literal["head", "mlp", "block", "position"]
    measure: Literal["log_probability", "logit_difference"]
    target: str
    versus: str | None
    baseline: float  # with nothing replaced; for patching, on the corrupted prompt
    clean: float | None  # for patching, the measure on the clean prompt
    clean_tokens: list[str] | None
    effects: Float[np.ndarray, "layer part"]  # a column for each head or position, or just one


@dataclass(frozen=True)
class Intervention(Result):
    """The next token's odds before and after some parts are switched off together."""

    tokens: list[str]
    parts: list[str]
    intervention: Literal["zero", "mean"]
    measure: Literal["log_probability", "logit_difference"]
    target: str
    versus: str | None
    baseline: float
    effect: float
    before: list[Candidate]
    after: list[Candidate]


@dataclass(frozen=True)
class Contrast(Picture):
    """One word in two sentences: how alike its two vectors are at each depth."""

    tokens: tuple[list[str], list[str]]
    depths: list[str]
    words: list[str]  # the tokens that the sentences share, or the one that was asked for
    positions: Int[np.ndarray, "word 2"]  # of each, in the first sentence and in the second
    cosines: Float[np.ndarray, "word depth"]
    next: tuple[list[Candidate], list[Candidate]]


@dataclass(frozen=True)
class Anatomy(Picture):
    """A model's shape, and where its weights are."""

    family: str
    config: dict[str, Any]
    params: int
    parts: dict[str, int]  # sums to `params`
    snapshots: list[int]

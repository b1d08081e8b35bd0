"""Results of writing and of scoring."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from jaxtyping import Float, Int

from tokenglass.hardware import require_memory
from tokenglass.results.base import Picture, Result, plain
from tokenglass.results.tokens import Token

Ending = Literal["length", "stop", "end"]  # out of tokens, a stop string, or the model's end token
JSON_BYTES = 3500  # for each scored token, as Python objects and then as text


@dataclass(frozen=True)
class Written(Result):
    """An event: more text, in whole characters, for one of the samples."""

    sample: int
    text: str


@dataclass(frozen=True)
class Sample(Result):
    text: str
    ids: list[int]
    ending: Ending


@dataclass(frozen=True)
class Generation(Result):
    """`text` and `ids` are the first sample's, and hold the continuation only."""

    prompt: str
    text: str
    ids: list[int]
    samples: list[Sample]
    seed: int
    tokens_per_second: float


@dataclass(frozen=True)
class Candidate(Result):
    id: int
    text: str
    probability: float


@dataclass(frozen=True)
class ScoredToken(Token):
    nats: float  # -ln of the probability that the model gave to this token
    entropy: float  # of its guess, in nats
    top: list[Candidate]


@dataclass(frozen=True)
class Score(Picture):
    """The surprise meter: what each token of a text cost."""

    text: str
    log_probability: float  # of the whole text, by the chain rule
    nats_per_token: float
    perplexity: float
    bits_per_char: float
    bits_per_byte: float
    nats: Float[np.ndarray, " token"] = field(repr=False)
    entropy: Float[np.ndarray, " token"] = field(repr=False)
    top_ids: Int[np.ndarray, "token rank"] = field(repr=False)
    top_probabilities: Float[np.ndarray, "token rank"] = field(repr=False)
    located: list[Token] = field(repr=False)
    names: dict[int, str] = field(repr=False)  # of the candidates

    def token(self, index: int) -> ScoredToken:
        best = zip(
            self.top_ids[index].tolist(), self.top_probabilities[index].tolist(), strict=True
        )
        return ScoredToken(
            **vars(self.located[index]),
            nats=float(self.nats[index]),
            entropy=float(self.entropy[index]),
            top=[Candidate(token, self.names[token], probability) for token, probability in best],
        )

    @cached_property
    def tokens(self) -> list[ScoredToken]:
        return [self.token(index) for index in range(len(self.located))]

    def to_json(self) -> dict[str, Any]:
        """`tokens` comes straight from the arrays: by way of its objects it is much slower."""
        count = len(self.located)
        require_memory(
            JSON_BYTES * count, f"JSON for {count:,} tokens", "write a table with --by token --out"
        )
        columns = map(plain, (self.nats, self.entropy, self.top_ids, self.top_probabilities))
        tokens = []
        for token, nats, entropy, ids, odds in zip(self.located, *columns, strict=True):
            top = [
                {"id": best, "text": self.names[best], "probability": probability}
                for best, probability in zip(ids, odds, strict=True)
            ]
            figures = {"bytes": token.bytes.hex(), "nats": nats, "entropy": entropy, "top": top}
            tokens.append(vars(token) | figures)
        return super().to_json() | {"tokens": tokens}


@dataclass(frozen=True)
class ScoreTable(Result):
    """Several texts' scores, with a row for each token, word or text."""

    by: str
    bits_per_char: float
    bits_per_byte: float
    rows: list[dict[str, Any]]


def bits(nats: float) -> float:
    return nats / math.log(2)


def perplexity(nats: float) -> float:
    """A loss of `nats` is the doubt of choosing evenly among this many tokens."""
    return math.exp(min(nats, 700))  # past that, a float overflows

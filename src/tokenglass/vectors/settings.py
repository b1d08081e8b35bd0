"""The dials of training. Their defaults are word2vec's, but for more epochs on a short text."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Literal, Self, get_args

from tokenglass.errors import require

Method = Literal["skipgram", "svd"]

ENOUGH = 2_000_000  # words to read, in from 5 to 50 epochs

_WHOLE_NUMBERS = {  # the least and the most of each
    "dim": (1, 10_000),
    "words": (10, 2**31),
    "min_count": (1, 2**31),
    "window": (1, 1_000),
    "negatives": (1, 100),
    "epochs": (1, 100_000),
    "seed": (0, 2**63),
    "threads": (1, 1_024),
}


@dataclass(frozen=True)
class Settings:
    dim: int = 100
    words: int | None = None  # the most to keep, the commonest first
    min_count: int = 5
    window: int = 3  # how far a word may look to either side
    negatives: int = 5
    subsample: float = 0.01  # words commoner than about this share are often skipped; 0 is off
    epochs: int | None = None  # None suits the text: see `for_text`
    learning_rate: float = 0.025  # at the start; it falls to zero
    seed: int = 0
    threads: int | None = None  # None is one for each core, up to 16
    method: Method = "skipgram"

    def __post_init__(self) -> None:
        for name, (least, most) in _WHOLE_NUMBERS.items():
            value = getattr(self, name)
            if value is None and name in ("words", "epochs", "threads"):
                continue
            require(
                isinstance(value, Integral) and least <= int(value) <= most,
                f"--{name.replace('_', '-')} cannot be {value!r}: give a whole number from "
                f"{least} to {most:,}.",
            )
            object.__setattr__(self, name, int(value))  # a NumPy integer has no JSON
        require(
            isinstance(self.subsample, Real) and 0 <= self.subsample < 1,
            f"--subsample cannot be {self.subsample!r}: give a share such as 0.001, or 0 for none.",
        )
        require_rate(self.learning_rate)
        require(
            self.method in get_args(Method),
            f"--method cannot be {self.method!r}: choose skipgram or svd.",
        )

    def for_text(self, length: int) -> Self:
        """With the epochs chosen. Five over one short book leave all its vectors nearly alike."""
        return replace(self, epochs=self.epochs or min(max(math.ceil(ENOUGH / length), 5), 50))


def require_rate(rate: float) -> None:
    require(
        isinstance(rate, Real) and 0 < rate < math.inf,
        f"--learning-rate cannot be {rate!r}: give a positive number, such as 0.025.",
    )

"""Variants of one model that differ in one thing, each trained from several seeds."""

from dataclasses import dataclass
from typing import Any, Literal

from tokenglass.results.base import Picture, Result, plain

Verdict = Literal["baseline", "better", "worse", "within the spread", "untested", "diverged"]


@dataclass(frozen=True)
class Trial(Result):
    """One run. Losses are in bits a character, at the comparison's `steps`; NaN if it diverged."""

    seed: int
    train: list[float]  # the mean over the batches since the reading before
    held_out: list[float]
    gradient: list[float]  # its size in each block at the first step, if that is measured
    entropy: list[float]  # of attention at each reading, in bits, if that is measured


@dataclass(frozen=True)
class Variant(Result):
    """Each figure is a mean over the seeds, at the end of training."""

    name: str
    params: int
    train_bits_per_char: float
    val_bits_per_char: float
    spread: float  # the standard deviation of that among the seeds
    difference: float  # from the first variant
    margin: float  # the 95% interval of the difference reaches this far each way
    verdict: Verdict
    trials: list[Trial]


@dataclass(frozen=True)
class Comparison(Picture):
    """Also an event, each time that it gains a run."""

    vary: str
    title: str
    claim: str  # what is usually said of this part
    settings: dict[str, Any]  # those that the variants share
    steps: list[int]  # at which the losses were read
    variants: list[Variant]
    notes: list[str]
    finished: bool

    def rows(self) -> list[dict[str, Any]]:
        """The curves as a table."""
        rows = [
            {"variant": variant.name, "seed": trial.seed, "step": step}
            | {"train_bits_per_char": train, "val_bits_per_char": held_out}
            for variant in self.variants
            for trial in variant.trials
            for step, train, held_out in zip(self.steps, trial.train, trial.held_out, strict=True)
        ]
        return plain(rows)


@dataclass(frozen=True)
class Working(Result):
    """An event: an experiment or a sweep has taken another step."""

    progress: float  # from 0 to 1
    on: str

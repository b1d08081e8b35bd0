"""A scaling law, the runs that it was fitted to, and what it predicts."""

import math
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from tokenglass.errors import require
from tokenglass.results.base import Picture, Result

CONSTANTS = ("E", "A", "B", "alpha", "beta")
FLOPS_PER_WEIGHT = 6  # for each token: a multiplication and an addition, once forward, twice back

Interval = tuple[float, float]


@dataclass(frozen=True)
class Run(Result):
    params: float
    tokens: float
    loss: float
    compute: float
    passes: float | None = None  # over the text


@dataclass(frozen=True)
class Prediction(Result):
    params: float
    tokens: float
    compute: float
    loss: float
    loss_interval: Interval
    reach: float  # its compute, over that of the largest run fitted
    params_interval: Interval | None = None  # where the law chose the size


@dataclass(frozen=True)
class Law(Picture):
    """loss = E + A / params^alpha + B / tokens^beta."""

    E: float
    A: float
    B: float
    alpha: float
    beta: float
    intervals: dict[str, Interval]  # 95%, by the bootstrap
    size_exponent: float  # the best size grows as compute to this power
    typical_error: float  # the median miss, as a share of the loss
    notes: list[str]
    runs: list[Run]
    resamples: Float[np.ndarray, "resample constant"] = field(repr=False)
    best: Prediction | None = None
    prediction: Prediction | None = None

    @property
    def constants(self) -> Float[np.ndarray, " constant"]:
        return np.array([getattr(self, name) for name in CONSTANTS])

    def predict(self, params: float, tokens: float) -> Prediction:
        """The loss of a run that has not been made."""
        require_amounts(params=params, tokens=tokens)
        return self._prediction(params, tokens, loss_under(self.resamples, params, tokens), None)

    def split(self, compute: float) -> Prediction:
        """The size and the tokens that make the most of `compute` FLOPs."""
        require_amounts(compute=compute)
        params, tokens = best_under(self.constants, compute)
        sizes, lengths = best_under(self.resamples, compute)
        losses = loss_under(self.resamples, sizes, lengths)
        return self._prediction(float(params), float(tokens), losses, interval(sizes))

    def _prediction(
        self, params: float, tokens: float, losses: np.ndarray, sizes: Interval | None
    ) -> Prediction:
        compute = compute_of(params, tokens)
        loss = float(loss_under(self.constants, params, tokens))
        reach = compute / max(run.compute for run in self.runs)
        return Prediction(params, tokens, compute, loss, interval(losses), reach, sizes)


@dataclass(frozen=True)
class Check(Result):
    """A run that the law had not seen, beside what the law said of it."""

    predicted: Prediction
    run: Run
    error: float  # the prediction's, as a share of the measured loss


@dataclass(frozen=True)
class Sweep(Picture):
    """Also an event, each time that it gains a run."""

    out: str
    runs: list[Run]
    seconds: float  # in all its sittings, checks apart
    finished: bool
    law: Law | None
    notes: list[str]  # why there is no law, or why there are no more runs
    checks: list[Check]


def compute_of(params: float, tokens: float) -> float:
    return FLOPS_PER_WEIGHT * params * tokens


def loss_under(
    constants: Float[np.ndarray, "*law constant"],
    params: float | np.ndarray,
    tokens: float | np.ndarray,
) -> np.ndarray:
    floor, a, b, alpha, beta = constants.T
    return floor + a * params**-alpha + b * tokens**-beta


def best_under(
    constants: Float[np.ndarray, "*law constant"], compute: float | np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """At the best split, a little more size gains just what the tokens given up for it lose."""
    _, a, b, alpha, beta = constants.T
    product = compute / FLOPS_PER_WEIGHT
    log_params = (np.log(alpha * a / (beta * b)) + beta * np.log(product)) / (alpha + beta)
    params = np.exp(np.clip(log_params, 0, np.log(np.maximum(product, 1))))
    return params, product / params


def interval(values: Float[np.ndarray, " resample"]) -> Interval:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)


def require_amounts(**amounts: float | None) -> None:
    for name, value in amounts.items():
        require(
            value is None or (math.isfinite(value) and 1 <= value <= 1e50),
            f"--{name} is {value}: use a number from 1 to 1e50, such as 7e10.",
        )

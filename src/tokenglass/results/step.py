"""One step of training, opened up."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from tokenglass.results.base import Result


@dataclass(frozen=True)
class OpenedStep(Result):
    """One step of gradient descent on one text, taken on a copy of the weights."""

    targets: list[str]  # each token of the text is the target of those before it
    before: Float[np.ndarray, " token"]  # the probability given to each target
    after: Float[np.ndarray, " token"]
    loss: float  # nats a token
    loss_after: float
    rate: float
    gradient_size: float  # the length of the gradient, as one long vector
    parts: dict[str, float]  # the length of each part's share; their squares sum to its square

"""The weights that did best on held-out text, for when more steps have made things worse."""

from typing import NamedTuple

from tokenglass.model.weights import Weights
from tokenglass.results.training import Reading

MARGIN = 0.02  # a smaller rise in the held-out loss may be no more than the noise of steps


class Best(NamedTuple):
    step: int
    train_loss: float
    val_loss: float
    weights: Weights


def better(best: Best | None, reading: Reading, weights: Weights) -> Best:
    if best and best.val_loss <= reading.val_loss:
        return best
    return Best(reading.step, reading.train_loss, reading.val_loss, weights)


def is_memorising(best: Best | None, reading: Reading, passes: float) -> bool:
    """Better on text that it has seen before, and worse on text that it has not."""
    return bool(
        best
        and passes > 1
        and reading.train_loss < best.train_loss
        and reading.val_loss > (1 + MARGIN) * best.val_loss
    )

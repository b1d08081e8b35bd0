"""Range coding under whole-number odds. A symbol of probability p takes −log2 p bits."""

import constriction
import numpy as np
from jaxtyping import Int

from tokenglass.compression.binary import DamageError, expect

Weights = Int[np.ndarray, "stream option"]
Choices = Int[np.ndarray, " stream"]

TOTAL = 1 << 24  # what constriction's frequencies add up to. It first gives each option 1
_CATEGORICAL = constriction.stream.model.Categorical(perfect=False)


def shares(weights: Weights, total: int) -> Weights:
    """In proportion to `weights`, and adding up to `total`. The largest gets what is left over."""
    weights = weights.astype(np.int64)
    result = weights * total // np.maximum(weights.sum(1, keepdims=True), 1)
    result[np.arange(len(result)), weights.argmax(1)] += total - result.sum(1)
    return result


def _frequencies(weights: Weights) -> np.ndarray:
    """constriction rescales floats to its total. These already have it, so nothing is rounded."""
    return shares(weights, TOTAL - weights.shape[1]).astype(np.float64)


class Encoder:
    def __init__(self) -> None:
        self._coder = constriction.stream.queue.RangeEncoder()

    def write(self, choices: Choices, weights: Weights) -> None:
        self._coder.encode(choices.astype(np.int32), _CATEGORICAL, _frequencies(weights))

    def finish(self) -> bytes:
        return self._coder.get_compressed().astype("<u4").tobytes()


class Decoder:
    def __init__(self, coded: bytes) -> None:
        expect(len(coded) % 4 == 0)
        words = np.frombuffer(coded, "<u4").astype(np.uint32)
        self._coder = constriction.stream.queue.RangeDecoder(words)

    def read(self, weights: Weights) -> Choices:
        try:
            return self._coder.decode(_CATEGORICAL, _frequencies(weights))
        except AssertionError:
            raise DamageError from None

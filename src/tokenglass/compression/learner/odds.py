"""Probabilities, log-odds and hashes in whole numbers."""

import numpy as np
from jaxtyping import Int

from tokenglass.model.exact.tables import ONE, REACH, STEPS, curve
from tokenglass.text.kernels import inline_kernel

Whole = Int[np.ndarray, "..."]

SUREST = REACH * STEPS  # log-odds count in steps of 1/256
_SQUASHED = curve("sigmoid").clip(1, ONE - 1)
_STRETCHED = (np.searchsorted(_SQUASHED, np.arange(8, ONE, 16)) - SUREST).astype(np.int16)


@inline_kernel
def clamp(value: int, most: int) -> int:
    return max(-most, min(value, most))


@inline_kernel
def squash(log_odds: int) -> int:
    """The probability, out of ONE."""
    return _SQUASHED[clamp(log_odds, SUREST) + SUREST]


@inline_kernel
def stretch(probability: int) -> int:
    """The inverse of `squash`."""
    return _STRETCHED[probability >> 4]


@inline_kernel
def scaled(value: int, bits: int) -> int:
    """value / 2^bits, rounded. A bare shift would pull every weight downward."""
    return (value + (1 << bits - 1)) >> bits


@inline_kernel
def slowing(uses: int, least: int, extra: int, halfway: int) -> int:
    """A learning rate: long strides for a weight that is seldom used, and then short steps."""
    return least + extra * halfway // (halfway + uses)


@inline_kernel
def hashed(first: int, second: int) -> int:
    """48 bits that stand for the pair."""
    mixed = (np.uint64(first) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(second)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(mixed >> np.uint64(16))  # type: ignore[return-value]

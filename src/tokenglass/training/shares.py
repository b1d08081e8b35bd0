"""How a batch is cut up, and how the gradients of its parts are added together again.

A small model's batch is cut in the same places on any machine, and the parts are added in the same
order. So one core, four devices and two hosts all take the very same step.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import jax
import numpy as np

TOKENS, FEWEST, MOST = 256, 4, 16  # in a small model's share; and how many shares it gets


class Cut(NamedTuple):
    """In each of `rounds`, each of `workers` takes `shares` of `windows` windows each."""

    rounds: int
    workers: int
    shares: int
    windows: int

    @classmethod
    def of(cls, batch: int, rounds: int, workers: int, fewest_shares: int = 1) -> Self:
        shares = math.ceil(fewest_shares / (rounds * workers))
        return cls(rounds, workers, shares, math.ceil(batch / (rounds * workers * shares)))

    def deal(self, rows: np.ndarray) -> np.ndarray:
        """As round × worker × share × window. Where the batch runs out, the rows are zeros."""
        dealt = np.zeros((math.prod(self), *rows.shape[1:]), rows.dtype)
        dealt[: len(rows)] = rows
        return dealt.reshape(*self, *rows.shape[1:])


def small_model_shares(batch: int, context: int) -> int:
    """A power of two."""
    wanted = min(max(batch * context // TOKENS, FEWEST), MOST, batch)
    return 1 << wanted.bit_length() - 1


def total(parts: Sequence[Any]) -> Any:
    """Adds nests of arrays as (0 + 1) + (2 + 3), which can be spread over any two or four."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return jax.tree.map(lambda a, b: a + b, total(parts[:half]), total(parts[half:]))


def total_across(part: Any, axis: str, devices: int) -> Any:
    """`total` of one part on each device: neighbours swap and add, then pairs do, and so on."""
    for gap in (1 << doubling for doubling in range(devices.bit_length() - 1)):
        swaps = [(device, device ^ gap) for device in range(devices)]
        part = total([part, jax.lax.ppermute(part, axis, swaps)])
    return part

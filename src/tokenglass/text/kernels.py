"""How our inner loops are compiled by Numba, and the hash tables that they share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

Decorator = Callable[[Callable[..., Any]], Any]

# Kept on disk after the first use, and free to run beside other threads.
kernel: Decorator = njit(cache=True, nogil=True)

# For a loop that allocates nothing. Without reference counts on its arrays it runs much faster.
_BARE: dict[str, Any] = {"cache": True, "nogil": True, "_nrt": False}
bare_kernel: Decorator = njit(**_BARE)
inline_kernel: Decorator = njit(**_BARE, forceinline=True)

NONE = -1


def empty_table(entries: int) -> np.ndarray:
    """A hash table that will be at most half full. An entry goes into the first free slot."""
    return np.full(2 << entries.bit_length(), NONE, np.int32)


@inline_kernel
def scatter(first: int, second: int) -> np.uint64:
    """A hash of two numbers. A product mixes its high bits best, so they are folded down."""
    mixed = np.uint64((first * 0x2545F4914F6CDD1D + second) * 0x5851F42D4C957F2D)
    return mixed ^ mixed >> np.uint64(40)

"""How our inner loops are compiled by Numba, and the hash tables that they share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

Decorator = Callable[[Callable[..., Any]], Any]


def _compiler(**options: Any) -> Decorator:
    """Compiled code is kept on disk after its first use, and free to run beside other threads."""

    def compile_loop(loop: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(loop)
        except RuntimeError:  # Numba found no folder that it may write to
            return njit(nogil=True, **options)(loop)

    return compile_loop


kernel = _compiler()
# For a loop that allocates nothing. Without reference counts on its arrays it runs much faster.
bare_kernel = _compiler(_nrt=False)
inline_kernel = _compiler(_nrt=False, forceinline=True)

NONE = -1


def empty_table(entries: int) -> np.ndarray:
    """A hash table that will be at most half full. An entry goes into the first free slot."""
    return np.full(2 << entries.bit_length(), NONE, np.int32)


@inline_kernel
def scatter(first: int, second: int) -> int:
    """A hash of two numbers. Its high bits are the well-mixed ones."""
    return (first * 0x2545F4914F6CDD1D + second) * 0x5851F42D4C957F2D


@inline_kernel
def home_slot(table: np.ndarray, first: int, second: int) -> np.uint64:
    """Where the search for a key begins. It is unsigned, which spares Numba a check on indexing."""
    half = np.uint64(32)
    return (np.uint64(scatter(first, second)) >> half) * np.uint64(len(table)) >> half


@inline_kernel
def next_slot(table: np.ndarray, slot: np.uint64) -> np.uint64:
    return (slot + np.uint64(1)) & np.uint64(len(table) - 1)

"""How our inner loops are compiled by Numba, and the hash tables that they share."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import extending, njit
from numba.core import entrypoints

# Numba would load other packages' extensions at the first call, outside its lock, and a second
# thread that made its own first call meanwhile could fail.
entrypoints.init_all()


def bare_kernel(loop: Callable[..., Any]) -> Any:
    """A loop that allocates nothing. Without reference counts on its arrays it runs much faster.

    Compiled code is kept on disk after its first use, and free to run beside other threads.
    """
    return kept_on_disk(partial(njit, nogil=True, _nrt=False, no_cfunc_wrapper=True), loop)


def kept_on_disk(compiler: Callable[..., Any], function: Callable[..., Any]) -> Any:
    try:
        return compiler(cache=True)(function)
    except RuntimeError:  # Numba found no folder that it may write to
        return compiler()(function)


# A part of a kernel. It needs no entry from Python and no file, and so compiles in half the time.
# Called from Python, it runs as plain Python.
inline_kernel: Callable[[Callable[..., Any]], Any] = extending.register_jitable(
    _nrt=False, forceinline=True, no_cfunc_wrapper=True
)

NONE = -1
ONE = np.uint64(1)  # keeps an index unsigned, which spares Numba a check each time it is used


def empty_table(entries: int) -> np.ndarray:
    """A hash table that will be at most half full. An entry goes into the first free slot."""
    return np.full(2 << entries.bit_length(), NONE, np.int32)


@inline_kernel
def scatter(first: int, second: int) -> int:
    """A hash of two numbers. Its high bits are the well-mixed ones."""
    return (first * 0x2545F4914F6CDD1D + second) * 0x5851F42D4C957F2D


@inline_kernel
def home_slot(table: np.ndarray, first: int, second: int) -> np.uint64:
    """Where the search for a key begins."""
    half = np.uint64(32)
    return (np.uint64(scatter(first, second)) >> half) * np.uint64(len(table)) >> half


@inline_kernel
def next_slot(table: np.ndarray, slot: np.uint64) -> np.uint64:
    return (slot + ONE) & np.uint64(len(table) - 1)

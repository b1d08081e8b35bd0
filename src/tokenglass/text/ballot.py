"""A binary heap of pairs. Numba can compile `heapq`, but takes a second longer to do so."""

import numpy as np
from jaxtyping import Int

from tokenglass.text.kernels import inline_kernel

# No row stands before its parent: the most votes come first, and of equals the lowest ids.
Ballot = Int[np.ndarray, "row 3"]
VOTES, IDS, PAIR = range(3)


@inline_kernel
def rise(ballot: Ballot, row: int) -> None:
    """Moves a new last row up to its place."""
    while row > 0 and _beats(ballot, row, (row - 1) >> 1):
        row = _swap_with_parent(ballot, row)


@inline_kernel
def sink(ballot: Ballot, rows: int) -> None:
    """Moves the first row, which has lost votes, down to its place."""
    child = np.int64(1)
    while child < rows:
        child += child + 1 < rows and _beats(ballot, child + 1, child)
        if not _beats(ballot, child, (child - 1) >> 1):
            break
        _swap_with_parent(ballot, child)
        child = 2 * child + 1


@inline_kernel
def _beats(ballot: Ballot, row: int, other: int) -> bool:
    lead = ballot[row, VOTES] - ballot[other, VOTES]
    return lead > 0 if lead else ballot[row, IDS] < ballot[other, IDS]


@inline_kernel
def _swap_with_parent(ballot: Ballot, row: int) -> int:
    parent = (row - 1) >> 1
    for column in range(3):
        ballot[row, column], ballot[parent, column] = ballot[parent, column], ballot[row, column]
    return parent

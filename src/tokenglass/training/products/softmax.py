"""The softmax down the columns of a table, and its gradient, both in place.

A row holds one key's scores for 32 queries, so all of those are worked on at once.
"""

import numpy as np

from tokenglass.text.kernels import inline_kernel
from tokenglass.training.products.rows import exp, larger, load, row_of, spliced, store


@inline_kernel
def causal_softmax(scores: int, keys: int, queries: int, scale: np.float32) -> None:
    """The queries stand where the last of the keys do."""
    never, first = row_of(-1e30), keys - queries
    for key in range(first, keys):
        store(scores, key, spliced(never, key - first, load(scores, key)))

    highest, total = never, row_of(0)
    for key in range(keys):
        highest = larger(highest, load(scores, key))
    for key in range(keys):
        weight = exp((load(scores, key) - highest) * row_of(scale))
        store(scores, key, weight)
        total = total + weight
    share = row_of(1) / total
    for key in range(keys):
        store(scores, key, load(scores, key) * share)


@inline_kernel
def softmax_gradient(slopes: int, pattern: int, keys: int, scale: np.float32) -> None:
    """From the pattern's slopes to the scores': raising one score lowers every other weight."""
    mean = row_of(0)
    for key in range(keys):
        mean = mean + load(pattern, key) * load(slopes, key)
    for key in range(keys):
        store(slopes, key, load(pattern, key) * (load(slopes, key) - mean) * row_of(scale))

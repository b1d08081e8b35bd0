"""A small neural language model, trained by gradient descent on each byte after predicting it.

The contexts' vectors add up to one hidden layer. Unlike counts, it can carry what it learned about
one word over to a similar one.
"""

from typing import NamedTuple

import numpy as np

from tokenglass.compression.learner.contexts import EMBEDDED
from tokenglass.compression.learner.odds import SUREST, Whole, clamp, hashed, scaled, slowing
from tokenglass.text.kernels import bare_kernel, inline_kernel

WIDTH = 32
READERS = 3
LARGEST = 1 << 20  # weights count in steps of 2^-16, and activations in steps of 2^-8


class Network(NamedTuple):
    vectors: Whole  # row × WIDTH, found by hash: both the embeddings and the output weights
    uses: Whole  # how often each row has learned
    rows: Whole  # those in use now: the embeddings, and then the readers of the hidden layer
    hidden: Whole
    blame: Whole  # the gradient at the hidden layer, summed over the bits of a byte


def new_network(size: int) -> Network:
    rows = 1 << min((size + 4096).bit_length(), 19)
    vectors = np.empty((rows, WIDTH), np.int32)
    _scatter(vectors.reshape(-1))
    hidden, blame = np.zeros((2, WIDTH), np.int32)
    in_use = np.zeros(EMBEDDED + READERS, np.int64)
    return Network(vectors, np.zeros(rows, np.int32), in_use, hidden, blame)


@bare_kernel
def _scatter(weights: Whole) -> None:
    """Small and random, by a rule that no library can change."""
    for index in range(len(weights)):
        weights[index] = (hashed(index, 0) >> 35) - 4096


@inline_kernel
def embed(network: Network, contexts: Whole) -> None:
    vectors, hidden = network.vectors, network.hidden
    for unit in range(WIDTH):
        hidden[unit] = network.blame[unit] = 0
    for index in range(EMBEDDED):
        row = network.rows[index] = hashed(contexts[index], index) & len(vectors) - 1
        for unit in range(WIDTH):
            hidden[unit] += vectors[row, unit]
    for unit in range(WIDTH):
        hidden[unit] = max(0, min((hidden[unit] >> 8) + 96, 2047))


@inline_kernel
def network_odds(network: Network, byte: int, word: int, partial: int) -> int:
    """The bits so far choose the output weights: alone, with the last byte, and with the word."""
    total = 0
    for index, context in enumerate((0, byte, word)):
        row = hashed(context, (index + 1) << 8 | partial) & len(network.vectors) - 1
        network.rows[EMBEDDED + index] = row
        for unit in range(WIDTH):
            total += network.vectors[row, unit] * network.hidden[unit]
    return clamp(total >> 16, SUREST)


@inline_kernel
def teach_readers(network: Network, error: int) -> None:
    vectors, hidden, blame = network.vectors, network.hidden, network.blame
    for row in network.rows[EMBEDDED:]:
        network.uses[row] += 1
        step = error * slowing(network.uses[row], 40, 400, 120) >> 12
        for unit in range(WIDTH):
            weight = vectors[row, unit]
            blame[unit] += scaled(error * weight, 16)
            vectors[row, unit] = clamp(weight + scaled(step * hidden[unit], 8), LARGEST)


@inline_kernel
def teach_embeddings(network: Network) -> None:
    vectors, blame = network.vectors, network.blame
    for unit in range(WIDTH):
        blame[unit] *= network.hidden[unit] > 0
    for row in network.rows[:EMBEDDED]:
        network.uses[row] += 1
        rate = slowing(network.uses[row], 40, 600, 150)
        for unit in range(WIDTH):
            vectors[row, unit] = clamp(vectors[row, unit] + scaled(rate * blame[unit], 12), LARGEST)

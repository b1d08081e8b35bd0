"""Tokens that begin or end alike learn from each other.

A table treats `walked` and `talked` as strangers, and a rare token is seldom seen. So each family,
such as all that end in `ed`, takes a step of its own on its members' gradients, and moves them all.
The model is none the wiser: it keeps one plain table.
"""

from collections import Counter
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jaxtyping import Int

from tokenglass.model.weights import Weights
from tokenglass.text.vocabulary import Vocabulary

ENDS = (1, 2, 3, -1, -2, -3)  # the first so many characters, and the last
OWN, SHARED = 0.5, 0.25  # of the learning rate: for a token's own step, and for each family's
TABLES = ("embed", "unembed")

Families = Int[Array | np.ndarray, "end vocab"]  # a token's family at each end; 0 is none


class Kin(NamedTuple):
    families: Families
    averages: Any  # Adam's, with a row for each family


def find_families(tokenizer: Vocabulary) -> Families:
    """Only the largest get a number."""
    tokens = range(tokenizer.vocab_size)
    texts = [tokenizer.piece(token).decode(errors="surrogateescape") for token in tokens]
    names = [[(end, text[:end] if end > 0 else text[end:]) for text in texts] for end in ENDS]
    sizes = Counter(name for row in names for name in row if len(name[1]) == abs(name[0]))
    largest = [name for name, size in sizes.most_common(_rows(len(texts)) - 1) if size > 1]
    numbers = {name: number for number, name in enumerate(largest, 1)}
    return np.array([[numbers.get(name, 0) for name in row] for row in names], np.int32)


def no_kin(adam: optax.GradientTransformation, weights: Weights) -> Kin:
    """The state before the first step, with no token in any family."""
    families = jnp.zeros((len(ENDS), len(weights["embed"])), jnp.int32)
    return Kin(families, adam.init(_by_family(weights, families)))


def with_kin(
    adam: optax.GradientTransformation, moves: Weights, gradient: Weights, kin: Kin
) -> tuple[Weights, Kin]:
    steps, averages = adam.update(_by_family(gradient, kin.families), kin.averages)
    shared = {
        name: OWN * moves[name] + SHARED * sum(step[members] for members in kin.families)
        for name, step in steps.items()
    }
    return moves | shared, Kin(kin.families, averages)


def _by_family(weights: Weights, families: Families) -> Weights:
    """For each table, the sum of each family's rows."""

    def summed(table: Array) -> Array:
        sums = jnp.zeros((_rows(len(table)), table.shape[1]))
        for members in families:
            sums = sums.at[members].add(table)
        return sums.at[0].set(0)

    return {name: summed(weights[name]) for name in TABLES if name in weights}


def _rows(vocab_size: int) -> int:
    return vocab_size // 2

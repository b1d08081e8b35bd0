"""The words that are drawn at random, to stand against a true neighbour."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32, Int, Int32

SMOOTHING = 0.75  # rare words are drawn more often than they occur, and common ones less


def impostor_chances(counts: Int[np.ndarray, " word"]) -> Float[np.ndarray, " word"]:
    weights = counts**SMOOTHING
    return weights / weights.sum()


class Urns(NamedTuple):
    """Walker's alias table: the chances are poured into equal urns, two words to each.

    To draw a word, choose an urn and a depth in it, however many words there are.
    """

    words: Int32[np.ndarray, "urn 2"]  # the lower and the upper
    levels: Float32[np.ndarray, " urn"]  # the share that the lower word fills


def fill_urns(chances: Float[np.ndarray, " word"]) -> Urns:
    levels = (chances * len(chances)).tolist()
    upper = list(range(len(levels)))
    short = [word for word, level in enumerate(levels) if level < 1]
    spilling = [word for word, level in enumerate(levels) if level >= 1]
    while short and spilling:
        taker, giver = short.pop(), spilling[-1]
        upper[taker] = giver
        levels[giver] -= 1 - levels[taker]
        if levels[giver] < 1:
            short.append(spilling.pop())
    return Urns(np.array(list(enumerate(upper)), np.int32), np.array(levels, np.float32))

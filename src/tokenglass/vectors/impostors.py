"""The words that are drawn at random, to stand against a true neighbour."""

import numpy as np
from jaxtyping import Float, Int

SMOOTHING = 0.75  # rare words are drawn more often than they occur, and common ones less


def impostor_chances(counts: Int[np.ndarray, " word"]) -> Float[np.ndarray, " word"]:
    weights = counts**SMOOTHING
    return weights / weights.sum()


def alias_table(
    chances: Float[np.ndarray, " word"],
) -> tuple[Float[np.ndarray, " word"], Int[np.ndarray, " word"]]:
    """Walker's way to draw in constant time: pour the chances into equal urns, two words to each.

    Urn w holds `own[w]` of word w, and is topped up with word `alias[w]`.
    """
    own = (chances * len(chances)).tolist()
    alias = list(range(len(own)))
    short = [word for word, level in enumerate(own) if level < 1]
    spilling = [word for word, level in enumerate(own) if level >= 1]
    while short and spilling:
        taker, giver = short.pop(), spilling[-1]
        alias[taker] = giver
        own[giver] -= 1 - own[taker]
        if own[giver] < 1:
            short.append(spilling.pop())
    return np.array(own, np.float32), np.array(alias, np.int32)

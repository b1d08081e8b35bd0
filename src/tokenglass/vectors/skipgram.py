"""Skip-gram with negative sampling (Mikolov et al., 2013): one lesson, and a stretch of them.

Each word has two rows: v for when it is the centre, and u for when it is the context. A lesson
takes a centre, a neighbour u₊ that really stood beside it, and a few impostors uₖ, and lowers

    L = −ln σ(v·u₊) − Σₖ ln σ(−v·uₖ)
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float32, Int32
from numba import njit

from tokenglass.vectors.corpus import BREAK, Stream
from tokenglass.vectors.lanes import add_scaled, dot, padded

Row = Float32[np.ndarray, " padded"]
Table = Float32[np.ndarray, "word padded"]

ONE = np.float32(1)
# Nothing here allocates, so nothing need count references (_nrt) or hold Python's lock.
FAST = {"nogil": True, "_nrt": False, "error_model": "numpy", "fastmath": {"contract", "arcp"}}


class Desk(NamedTuple):
    """One thread's working space."""

    words: Int32[np.ndarray, " verdict"]  # the neighbour, and then the impostors
    pulls: Float32[np.ndarray, " verdict"]
    move: Row
    common: Table  # its own copy of the first rows of the contexts: see threads.py


def new_desk(negatives: int, common: Table) -> Desk:
    # Whole cache lines, for two threads that write to one line take turns at it.
    words, pulls = padded(np.zeros((2, 1 + negatives)))[:, : 1 + negatives]
    move = padded(np.zeros((1, common.shape[1])))[0]
    return Desk(words.view(np.int32), pulls, move, padded(common))


@njit(cache=True, forceinline=True, **FAST)
def learn(v: Row, contexts: Table, desk: Desk, rate: np.float32) -> float:
    """One step down the gradient of L, for the words on the desk. Returns L before the step."""
    words, pulls, move, common = desk

    def u(k: int) -> Row:
        word = np.uint32(words[k])  # unsigned, so that Numba need not test for a negative index
        return common[word] if word < len(common) else contexts[word]

    likelihood = 1.0
    for k in range(len(words)):
        pulls[k] = dot(v, u(k))
    for k in range(len(words)):
        sign = ONE if k == 0 else -ONE  # the neighbour should score high, and an impostor low
        right = ONE / (ONE + np.exp(-sign * pulls[k]))  # the probability given to the truth
        likelihood *= right
        pulls[k] = rate * sign * (ONE - right)  # the more wrong, the harder the pull or the push

    # v moves along each u, and each u along v, all from where they stood before the lesson.
    add_scaled(move, -ONE, move)
    for k in range(len(words)):
        add_scaled(move, pulls[k], u(k))
    for k in range(len(words)):
        add_scaled(u(k), pulls[k], v)
    add_scaled(v, ONE, move)
    return -np.log(likelihood)


@njit(cache=True, **FAST)
def learn_stretch(
    stream: Stream,
    start: int,
    stop: int,
    window: int,
    urns: tuple[Float32[np.ndarray, " word"], Int32[np.ndarray, " word"]],
    vectors: Table,
    contexts: Table,
    desk: Desk,
    rate: np.float32,
    dice: np.uint64,
) -> tuple[float, int]:
    """A lesson for each neighbour of each centre in the stretch. Returns their loss and number."""
    own, alias = urns
    loss, lessons = 0.0, 0
    for centre in range(start, stop):
        if stream[centre] == BREAK:
            continue
        # The reach is drawn afresh for each centre, so near words are neighbours most often.
        dice, shortfall, _ = _roll(dice, window)
        reach = window - shortfall
        first = last = centre
        while first > centre - reach and stream[first - 1] != BREAK:
            first -= 1
        while last < centre + reach and stream[last + 1] != BREAK:
            last += 1

        for neighbour in range(first, last + 1):
            if neighbour == centre:
                continue
            desk.words[0] = stream[neighbour]
            for k in range(1, len(desk.words)):
                dice, urn, depth = _roll(dice, len(own))
                other = alias[urn]
                desk.words[k] = urn if depth < own[urn] else other
            loss += learn(vectors[stream[centre]], contexts, desk, rate)
            lessons += 1
    return loss, lessons


@njit(forceinline=True, **FAST)
def _roll(dice: np.uint64, sides: int) -> tuple[np.uint64, np.uint32, np.float32]:
    """Knuth's linear congruential generator: its next state, a side, and a fraction below 1."""
    dice = dice * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    side = (dice >> np.uint64(32)) * np.uint64(sides) >> np.uint64(32)
    return dice, np.uint32(side), np.float32(np.uint16(dice >> np.uint64(16))) / np.float32(65536)

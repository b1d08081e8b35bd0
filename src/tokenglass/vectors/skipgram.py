"""Skip-gram with negative sampling (Mikolov et al., 2013): one lesson, and a run of them.

Each word has two rows: v for when it is the centre, and u for when it is the context. A lesson
takes a centre, a neighbour u₊ that really stood beside it, and a few impostors uₖ, and lowers

    L = −ln σ(v·u₊) − Σₖ ln σ(−v·uₖ)
"""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float32, Int, UInt32
from numba import njit

from tokenglass.vectors.corpus import BREAK, Stream
from tokenglass.vectors.impostors import Urns
from tokenglass.vectors.lanes import add_scaled, dot, padded

Row = Float32[np.ndarray, " padded"]
Table = Float32[np.ndarray, "word padded"]

STRETCH = 16  # positions of the text that are taken in order
ONE = np.float32(1)
# Nothing here allocates, so nothing need count references (_nrt) or hold Python's lock.
FAST: Any = {"nogil": True, "_nrt": False, "error_model": "numpy", "fastmath": {"contract", "arcp"}}


class Desk(NamedTuple):
    """One thread's working space."""

    rows: UInt32[np.ndarray, " verdict"]  # of the contexts: the neighbour's, then the impostors'
    pulls: Float32[np.ndarray, " verdict"]
    move: Row
    common: int  # it has its own copies of this many rows of the contexts: see threads.py
    copies: int  # where in the contexts they begin


def new_desk(negatives: int, dim: int, common: int = 0, copies: int = 0) -> Desk:
    # Whole cache lines, for two threads that write to one line take turns at it.
    rows, pulls = padded(np.zeros((2, 1 + negatives)))[:, : 1 + negatives]
    return Desk(rows.view(np.uint32), pulls, padded(np.zeros((1, dim)))[0], common, copies)


@njit(cache=True, forceinline=True, **FAST)
def learn(v: Row, contexts: Table, desk: Desk, rate: np.float32) -> float:
    """One step down the gradient of L, for the rows on the desk. Returns exp(−L) before it."""
    rows, pulls, move = desk.rows, desk.pulls, desk.move
    likelihood = 1.0
    for k in range(len(rows)):
        pulls[k] = dot(v, contexts[rows[k]])
    for k in range(len(rows)):
        sign = ONE if k == 0 else -ONE  # the neighbour should score high, and an impostor low
        right = ONE / (ONE + np.exp(-sign * pulls[k]))  # the probability given to the truth
        likelihood *= right
        pulls[k] = rate * sign * (ONE - right)  # the more wrong, the harder the pull or the push

    # v moves along each u, and each u along v, all from where they stood before the lesson.
    add_scaled(move, -ONE, move)
    for k in range(len(rows)):
        add_scaled(move, pulls[k], contexts[rows[k]])
    for k in range(len(rows)):
        add_scaled(contexts[rows[k]], pulls[k], v)
    add_scaled(v, ONE, move)
    return likelihood


@njit(cache=True, **FAST)
def learn_stretches(
    stream: Stream,
    starts: Int[np.ndarray, " stretch"],
    window: int,
    urns: Urns,
    vectors: Table,
    contexts: Table,
    desk: Desk,
    rate: np.float32,
    dice: np.uint64,
) -> tuple[float, int]:
    """A lesson for each neighbour of each centre in them. Returns their loss and number."""
    loss, likelihood, lessons = 0.0, 1.0, 0
    for place in range(len(starts) * STRETCH):
        centre = starts[place // STRETCH] + place % STRETCH
        if centre >= len(stream) or stream[centre] == BREAK:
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
            desk.rows[0] = _row(stream[neighbour], desk)
            for k in range(1, len(desk.rows)):
                dice, urn, depth = _roll(dice, len(urns.levels))
                desk.rows[k] = _row(urns.words[urn, np.uint8(depth >= urns.levels[urn])], desk)
            likelihood *= learn(vectors[stream[centre]], contexts, desk, rate)
            lessons += 1
            if likelihood < 1e-50:  # logarithms are slow, so one serves for many lessons
                loss, likelihood = loss - np.log(likelihood), 1.0
    return loss - np.log(likelihood), lessons


@njit(forceinline=True, **FAST)
def _row(word: int, desk: Desk) -> int:
    return word + desk.copies * (word < desk.common)


@njit(forceinline=True, **FAST)
def _roll(dice: np.uint64, sides: int) -> tuple[np.uint64, np.uint32, np.float32]:
    """Knuth's linear congruential generator: its next state, a side, and a fraction below 1."""
    dice = dice * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    side = (dice >> np.uint64(32)) * np.uint64(sides) >> np.uint64(32)
    return dice, np.uint32(side), np.float32(np.uint16(dice >> np.uint64(16))) / np.float32(65536)

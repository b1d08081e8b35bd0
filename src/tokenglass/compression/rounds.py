"""What a round of either game has in common."""

import math

from tokenglass.errors import TokenglassError
from tokenglass.results.game import Question

UNLIKELIEST = 2.0**-30


def bits_of(probability: float) -> float:
    return math.log2(1 / max(probability, UNLIKELIEST))


def require_open(question: Question | None) -> Question:
    if question is None:
        raise TokenglassError("This game is over: start a new one.")
    return question

"""What the guessing game asks, answers and adds up."""

from dataclasses import dataclass

from tokenglass.results.base import Result


@dataclass(frozen=True)
class Question(Result):
    """All that the player may know. It gives away nothing about the covered text."""

    round: int  # counted from 1
    rounds: int
    shown: str
    options: list[str]  # tokens in a shuffled order, or the symbols not yet tried


@dataclass(frozen=True)
class Bet(Result):
    """One token, uncovered. Shares follow the options, and the last is for any other token."""

    text: str
    options: list[str]
    winner: int  # an index into the shares
    player_shares: list[float]
    model_shares: list[float]
    player_bits: float
    model_bits: float


@dataclass(frozen=True)
class BetScore(Result):
    rounds: int  # played so far
    player_bits: float  # in all
    model_bits: float
    even_bits: float  # what even bets would have cost
    bets: list[Bet]


@dataclass(frozen=True)
class Letter(Result):
    """One symbol, uncovered."""

    text: str  # as written: a capital, say, or all that stands between two words
    symbol: str
    player_guesses: int
    model_guesses: int
    model_tried: list[str]  # in order, ending with the symbol
    model_bits: float


@dataclass(frozen=True)
class Bounds(Result):
    """Shannon's bounds on the entropy of the text, in bits a symbol."""

    counts: list[int]  # how many symbols took one guess, two guesses, and so on
    lower: float
    upper: float


@dataclass(frozen=True)
class LetterScore(Result):
    rounds: int  # played so far
    alphabet: int
    player: Bounds
    model: Bounds
    model_bits_per_symbol: float  # from its probabilities, which a person cannot give
    letters: list[Letter]

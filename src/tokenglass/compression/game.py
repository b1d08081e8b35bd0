"""Shannon's game against a model, by token or by letter. Any front end can ask and answer."""

from collections.abc import Sequence
from typing import Literal

from tokenglass.compression.letter_game import LetterGame
from tokenglass.compression.token_game import TokenGame
from tokenglass.errors import require
from tokenglass.model.language_model import LanguageModel

Unit = Literal["token", "char"]

MOST_ROUNDS = 1000


def new_game(
    model: LanguageModel,
    text: str | Sequence[str],
    by: Unit = "token",
    rounds: int | None = None,
    seed: int | None = None,
) -> TokenGame | LetterGame:
    """A game on a passage drawn from `text`. A short text gives fewer rounds."""
    check_rules(by, rounds, seed)
    if by == "token":
        return TokenGame(model, text, rounds or 10, seed)
    return LetterGame(model, text, rounds or 40, seed)


def check_rules(by: Unit, rounds: int | None, seed: int | None) -> None:
    require(by in ("token", "char"), f"--by is {by!r}: use token or char.")
    require(
        rounds is None or 1 <= rounds <= MOST_ROUNDS,
        f"--rounds is {rounds}: use 1 to {MOST_ROUNDS:,}.",
    )
    require(seed is None or seed >= 0, f"--seed is {seed}: use 0 or more.")

"""Shannon's game against a model, by token or by letter. Any front end can ask and answer."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Literal

import numpy as np

from tokenglass.compression.passages import choose_passage
from tokenglass.compression.spelling import GAP, Speller, symbol_of
from tokenglass.errors import TokenglassError, require
from tokenglass.inference.scoring import score_texts
from tokenglass.model.language_model import LanguageModel
from tokenglass.results.game import Bet, BetScore, Bounds, Letter, LetterScore, Question

Unit = Literal["token", "char"]
Texts = str | Sequence[str]

MOST_ROUNDS = 1000
HEDGE = 0.01  # of each bet is spread evenly, since a share of nothing would cost infinite bits
UNLIKELIEST = 2.0**-30


def new_game(
    model: LanguageModel,
    text: Texts,
    by: Unit = "token",
    rounds: int | None = None,
    seed: int | None = None,
) -> "TokenGame | LetterGame":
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


class TokenGame:
    """Both players bet on the model's five best tokens, and on "any other".

    Slipping the true token in among the options would give it away. These are chosen without it.
    """

    def __init__(self, model: LanguageModel, text: Texts, rounds: int, seed: int | None) -> None:
        random = np.random.default_rng(seed)
        lead, covered = choose_passage(text, 12 * rounds, random)
        tokens = score_texts(model, [lead + covered])[0].tokens
        self._covered = [token for token in tokens if token.start >= len(lead)][:rounds]
        require(self._covered, "The text is too short to play on.")
        self._options = [
            sorted(token.top, key=lambda _: random.random()) for token in self._covered
        ]
        self.shown = (lead + covered)[: self._covered[0].start]
        self.bets: list[Bet] = []

    def question(self) -> Question | None:
        """The round at hand, or None once the game is over."""
        if len(self.bets) == len(self._covered):
            return None
        options = [option.text for option in self._options[len(self.bets)]]
        return Question(len(self.bets) + 1, len(self._covered), self.shown, options)

    def bet(self, stakes: Sequence[float]) -> Bet:
        """Takes a stake for each option and one for any other token, in any unit."""
        question = _open(self.question())
        token, options = self._covered[len(self.bets)], self._options[len(self.bets)]
        require(
            len(stakes) == len(options) + 1 and min(stakes) >= 0 and 0 < sum(stakes) < math.inf,
            f"A bet is {len(options) + 1} stakes, the last for any other token: none may be "
            "negative, and at least one must be above zero.",
        )
        player = [(1 - HEDGE) * (stake / sum(stakes)) + HEDGE / len(stakes) for stake in stakes]
        model = [option.probability for option in options]
        model.append(max(1 - sum(model), 0))
        winner = [*(option.id for option in options), token.id].index(token.id)
        costs = _bits(player[winner]), _bits(model[winner])
        self.bets.append(Bet(token.text, question.options, winner, player, model, *costs))
        self.shown += token.text
        return self.bets[-1]

    def score(self) -> BetScore:
        return BetScore(
            len(self.bets),
            player_bits=sum(bet.player_bits for bet in self.bets),
            model_bits=sum(bet.model_bits for bet in self.bets),
            even_bits=sum(math.log2(len(bet.model_shares)) for bet in self.bets),
            bets=list(self.bets),
        )


class LetterGame:
    """The experiment of 1951: name the next letter until it is right, and count the guesses."""

    def __init__(self, model: LanguageModel, text: Texts, rounds: int, seed: int | None) -> None:
        self._random = np.random.default_rng(seed)
        lead, covered = choose_passage(text, 3 * rounds, self._random)
        self.shown, self._covered = lead, list[str]()
        for is_gap, run in groupby(covered, lambda character: symbol_of(character) == GAP):
            characters = "".join(run)
            self._covered += [characters] if is_gap else characters
        if self._covered and symbol_of(self._covered[0][0]) == GAP:
            self.shown += self._covered.pop(0)
        del self._covered[rounds:]
        require(self._covered, "This passage has no letters to guess: play --by token.")
        self.alphabet = sorted({GAP, *map(symbol_of, set("".join(text)))})
        self.letters: list[Letter] = []
        self._wrong: set[str] = set()
        self._speller = Speller(model)

    def question(self) -> Question | None:
        """The round at hand, or None once the game is over."""
        if len(self.letters) == len(self._covered):
            return None
        untried = [symbol for symbol in self._possible() if symbol not in self._wrong]
        return Question(len(self.letters) + 1, len(self._covered), self.shown, untried)

    def guess(self, character: str) -> Letter | None:
        """The uncovered letter, or None after a miss. What is not an option costs no guess."""
        question = _open(self.question())
        require(len(character) == 1, "A guess is one character: a letter, or a space.")
        if symbol_of(character) == symbol_of(self._covered[len(self.letters)][0]):
            return self._uncover(len(self._wrong) + 1)
        self._wrong |= {symbol_of(character)} & set(question.options)
        return None

    def give_up(self) -> Letter:
        """Counts as trying the other symbols in a random order."""
        blind = self._random.integers(len(_open(self.question()).options))
        return self._uncover(len(self._wrong) + int(blind) + 1)

    def score(self) -> LetterScore:
        letters = list(self.letters)
        return LetterScore(
            len(letters),
            len(self.alphabet),
            player=shannon_bounds([letter.player_guesses for letter in letters]),
            model=shannon_bounds([letter.model_guesses for letter in letters]),
            model_bits_per_symbol=sum(one.model_bits for one in letters) / max(len(letters), 1),
            letters=letters,
        )

    def _possible(self) -> list[str]:
        """A gap is uncovered whole, so a letter must follow it."""
        after_gap = symbol_of(self.shown[-1]) == GAP
        return [symbol for symbol in self.alphabet if not (after_gap and symbol == GAP)]

    def _uncover(self, guesses: int) -> Letter:
        text = self._covered[len(self.letters)]
        symbol, expected = symbol_of(text[0]), self._speller.next_symbols(self.shown)
        odds = {option: expected.get(option, 0.0) for option in {*self._possible(), symbol}}
        order = sorted(odds, key=lambda option: (-odds[option], option))
        tried = order[: order.index(symbol) + 1]
        cost = _bits(odds[symbol] / (sum(odds.values()) or 1))
        self.letters.append(Letter(text, symbol, guesses, len(tried), tried, cost))
        self.shown, self._wrong = self.shown + text, set()
        return self.letters[-1]


def shannon_bounds(guesses: Sequence[int]) -> Bounds:
    """With q(i) the share of symbols that took i guesses, the entropy of the text lies between
    Σ i (q(i) − q(i+1)) log i and −Σ q(i) log q(i).

    The lower bound is for an ideal guesser, whose q only falls, so the shares are sorted first.
    """
    counts = Counter(guesses)
    shares = sorted((count / len(guesses) for count in counts.values()), reverse=True)
    steps = zip(shares, [*shares[1:], 0], strict=False)
    return Bounds(
        counts=[counts[number] for number in range(1, max(counts, default=0) + 1)],
        lower=sum(i * (share - less) * math.log2(i) for i, (share, less) in enumerate(steps, 1)),
        upper=sum(share * _bits(share) for share in shares),
    )


def _bits(probability: float) -> float:
    return math.log2(1 / max(probability, UNLIKELIEST))


def _open(question: Question | None) -> Question:
    if question is None:
        raise TokenglassError("This game is over: start a new one.")
    return question

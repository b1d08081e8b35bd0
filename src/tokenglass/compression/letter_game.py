"""The game by letter: guesses, whose counts bound the entropy of the text."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from tokenglass.compression.passages import choose_passage
from tokenglass.compression.rounds import bits_of, require_open
from tokenglass.compression.spelling import GAP, Speller, symbol_of
from tokenglass.errors import require
from tokenglass.model.language_model import LanguageModel
from tokenglass.results.game import Bounds, Letter, LetterScore, Question


class LetterGame:
    """The experiment of 1951: name the next letter until it is right, and count the guesses."""

    def __init__(
        self, model: LanguageModel, text: str | Sequence[str], rounds: int, seed: int | None
    ) -> None:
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
        question = require_open(self.question())
        require(len(character) == 1, "A guess is one character: a letter, or a space.")
        if symbol_of(character) == symbol_of(self._covered[len(self.letters)][0]):
            return self._uncover(len(self._wrong) + 1)
        self._wrong |= {symbol_of(character)} & set(question.options)
        return None

    def give_up(self) -> Letter:
        """Counts as trying the other symbols in a random order."""
        blind = self._random.integers(len(require_open(self.question()).options))
        return self._uncover(len(self._wrong) + int(blind) + 1)

    def score(self) -> LetterScore:
        """Shannon's bounds for both players, from the rounds so far."""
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
        cost = bits_of(odds[symbol] / (sum(odds.values()) or 1))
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
        upper=sum(share * bits_of(share) for share in shares),
    )

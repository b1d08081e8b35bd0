"""The game by token: bets, which are paid for in bits."""

import math
from collections.abc import Sequence

import numpy as np

from tokenglass.compression.passages import choose_passage
from tokenglass.compression.rounds import bits_of, require_open
from tokenglass.errors import require
from tokenglass.inference.scoring import score_texts
from tokenglass.model.language_model import LanguageModel
from tokenglass.results.game import Bet, BetScore, Question

HEDGE = 0.01  # of each bet is spread evenly, since a share of nothing would cost infinite bits


class TokenGame:
    """Both players bet on the model's five best tokens, and on "any other".

    Slipping the true token in among the options would give it away. These are chosen without it.
    """

    def __init__(
        self, model: LanguageModel, text: str | Sequence[str], rounds: int, seed: int | None
    ) -> None:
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
        question = require_open(self.question())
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
        costs = bits_of(player[winner]), bits_of(model[winner])
        self.bets.append(Bet(token.text, question.options, winner, player, model, *costs))
        self.shown += token.text
        return self.bets[-1]

    def score(self) -> BetScore:
        """What the rounds so far have cost."""
        return BetScore(
            len(self.bets),
            player_bits=sum(bet.player_bits for bet in self.bets),
            model_bits=sum(bet.model_bits for bet in self.bets),
            even_bits=sum(math.log2(len(bet.model_shares)) for bet in self.bets),
            bets=list(self.bets),
        )

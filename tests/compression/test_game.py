import io
import math
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokenglass as tg
from tokenglass import TokenglassError
from tokenglass.compression.game import new_game
from tokenglass.compression.letter_game import shannon_bounds
from tokenglass.compression.passages import choose_passage, held_out_text
from tokenglass.compression.spelling import Speller, symbol_of
from tokenglass.training.material import read_material
from tokenglass.training.settings import Settings

TEXT = "The little dog ran to the park. Then Tom saw the ball, and he was very happy all day."


def test_shannons_bounds_in_known_cases():
    even = shannon_bounds(range(1, 28))
    assert (even.lower, even.upper) == pytest.approx([math.log2(27)] * 2)
    assert (shannon_bounds([1] * 9).lower, shannon_bounds([1] * 9).upper) == (0, 0)
    halves = shannon_bounds([1, 1, 2, 4])
    assert (halves.counts, halves.upper) == ([2, 1, 0, 1], 1.5)
    assert halves.lower == pytest.approx(3 * 0.25 * math.log2(3))


@given(st.lists(st.integers(1, 27)))
def test_the_bounds_are_in_order(guesses):
    bounds = shannon_bounds(guesses)
    assert 0 <= bounds.lower <= bounds.upper + 1e-9 <= math.log2(27) + 1e-6


@given(st.text(min_size=20, max_size=400).filter(lambda text: len(text.strip()) >= 20))
def test_a_passage_is_a_stretch_of_the_text(text):
    lead, covered = choose_passage(text, 30, np.random.default_rng(0))
    assert lead and covered and lead + covered in text


def test_the_text_is_what_the_run_held_out(trained, text, random_model):
    assert held_out_text(trained.folder) == read_material(Settings(text=text)).held_out
    assert held_out_text(random_model().folder) == [tg.stories()]


def test_bets_are_scored_in_bits(trained):
    game = new_game(trained._core, TEXT, rounds=8, seed=0)
    while question := game.question():
        token = next(t for t in trained.score(TEXT).tokens if t.start == len(question.shown))
        odds = {candidate.text: candidate.probability for candidate in token.top}
        assert TEXT.startswith(question.shown) and set(question.options) == set(odds)
        bet = game.bet([3, 0, 0, 0, 0, 1])
        assert bet.text == token.text
        share = odds.get(token.text, 1 - sum(odds.values()))
        assert bet.model_bits == pytest.approx(-math.log2(share), abs=1e-3)
        stake = 0.25 if token.text not in odds else 0.75 * (token.text == question.options[0])
        assert bet.player_bits == pytest.approx(-math.log2(0.99 * stake + 0.01 / 6))
    assert game.score().even_bits == pytest.approx(8 * math.log2(6))
    with pytest.raises(TokenglassError, match="over"):
        game.bet([1] * 6)


@pytest.mark.parametrize("first", [[], [0], [-1], [math.nan], [math.inf]])
def test_a_bad_bet_costs_no_round(trained, first):
    game = new_game(trained._core, TEXT)
    with pytest.raises(TokenglassError, match="6 stakes"):
        game.bet([*first, 0, 0, 0, 0, 0])
    assert game.question().round == 1


def test_letters_are_counted_and_the_model_cannot_peek(trained):
    game = new_game(trained._core, TEXT, "char", rounds=30)
    lead, alphabetical = game.shown, []
    while question := game.question():
        alphabetical.append(question.options.index(symbol_of(TEXT[len(game.shown)])) + 1)
        for option in question.options:
            if game.guess(option.upper()):
                break
            assert game.guess(option) is None  # a repeat is free
    score = game.score()
    assert [letter.player_guesses for letter in score.letters] == alphabetical
    assert TEXT.startswith(lead + "".join(letter.text for letter in score.letters))
    assert sum(letter.model_guesses for letter in score.letters) < sum(alphabetical) / 2

    other = new_game(trained._core, lead + TEXT[len(lead) + 1 :] + "t", "char")
    assert other.shown == lead
    tried = sorted([other.give_up().model_tried, score.letters[0].model_tried], key=len)
    assert tried[1][: len(tried[0])] == tried[0]


def test_the_next_letter_sums_over_where_the_token_began(trained):
    tokenizer, text, expected = trained.tokenizer, "The dog wa", {}
    for start in range(1, len(text) + 1):
        odds = np.exp(trained.trace(text[:start])["logits"][-1].astype(float))
        odds *= math.exp(trained.score(text[:start]).log_probability) / odds.sum()
        for token, piece in enumerate(tokenizer.pieces):
            whole = text[:start] + piece.decode(errors="replace")
            if whole.startswith(text) and whole[len(text) :][:1].isalpha():
                letter = whole[len(text)].lower()
                expected[letter] = expected.get(letter, 0) + odds[token]
    found = Speller(trained._core).next_symbols(text)
    assert max(found, key=found.get) == "s"
    for letter in "lnrty":
        ratio = expected[letter] / expected["s"]
        assert found[letter] / found["s"] == pytest.approx(ratio, rel=1e-3)


def test_the_command(run, trained, monkeypatch):
    def play(keys, *flags):
        monkeypatch.setattr(sys, "stdin", io.StringIO(keys))
        return run("guess", trained.folder, "--seed", 1, *flags)

    bets = play("1 1 1 1 1 1\nwhat\n7\n6\nq\n", "--json").json["bets"]
    assert [bet["player_shares"][5] for bet in bets] == pytest.approx([1 / 6, 2 / 3], abs=0.01)
    assert "even bets" in play("1\n").out
    assert "No round" in play("").out
    assert play("???", "--by", "char", "--json").json["rounds"] == 3
    assert "Shannon's bounds from 2" in play("zq?\n?", "--by", "char").out
    assert "give --file a real file" in play("", "--file", "-").err
    assert "--rounds is 0" in play("", "--rounds", 0).err

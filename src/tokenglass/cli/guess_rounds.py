"""The game in a terminal: asking, reading answers and showing the score."""

import sys
from collections.abc import Iterator
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from tokenglass.cli.figures import bar
from tokenglass.cli.output import console, table
from tokenglass.compression.letter_game import LetterGame
from tokenglass.compression.token_game import TokenGame
from tokenglass.errors import TokenglassError
from tokenglass.results.game import Bet, BetScore, Bounds, LetterScore, Question
from tokenglass.results.labels import inert, label

ANY_OTHER = "any other"
STOPS = (EOFError, KeyboardInterrupt)  # the game ends early, and the rounds so far count


def play_tokens(game: TokenGame, screen: Console) -> None:
    screen.print(
        "Which token comes next? Spread a bet over the options, as in 5 0 2 0 0 3, or give one "
        "option's number to put two thirds on it. You pay −log2 of your share on the answer, so "
        "fewer bits win. q stops."
    )
    with suppress(*STOPS):
        while question := game.question():
            _show_text(question, screen)
            names = [*map(label, question.options), ANY_OTHER]
            screen.print(*(f"{n}: {name}" for n, name in enumerate(names, 1)), sep="   ")
            _show_bet(_take_bet(game, len(names), screen), names, screen)


def _take_bet(game: TokenGame, options: int, screen: Console) -> Bet:
    while (answer := screen.input("Your bet: ").strip()).lower() != "q":
        try:
            stakes = [float(word.rstrip("%")) for word in answer.replace(",", " ").split()]
            if len(stakes) == 1 and stakes[0] in range(1, options + 1):
                stakes = [2 * (options - 1) if n + 1 == stakes[0] else 1 for n in range(options)]
            return game.bet(stakes)
        except TokenglassError as error:
            screen.print(str(error), style="yellow")
        except ValueError:
            screen.print(f"Type {options} numbers, or one option's number.", style="yellow")
    raise EOFError


def _show_bet(bet: Bet, names: list[str], screen: Console) -> None:
    rows = table("", "you>", "model>")
    for index, row in enumerate(zip(names, bet.player_shares, bet.model_shares, strict=True)):
        style = "bold" if index == bet.winner else "dim"
        rows.add_row(row[0], f"{row[1]:.1%}", f"{row[2]:.1%}", style=style)
    screen.print(rows)
    screen.print(
        f"It was {label(bet.text)}. You pay {bet.player_bits:.2f} bits, and the model "
        f"{bet.model_bits:.2f}."
    )


def show_bets(score: BetScore) -> None:
    if not score.rounds:
        return console().print("\nNo round was played.")
    rows = table(f"after round {score.rounds}", "bits>", "a round>")
    costs = {"you": score.player_bits, "the model": score.model_bits, "even bets": score.even_bits}
    for name in sorted(costs, key=costs.__getitem__):
        rows.add_row(name, f"{costs[name]:.2f}", f"{costs[name] / score.rounds:.2f}")
    winner = "You win." if score.player_bits < score.model_bits else "The model wins."
    return console().print("", rows, winner)


def play_letters(game: LetterGame, screen: Console) -> None:
    screen.print(
        "Type letters until you hit the next one. Case does not matter, and a space stands for "
        "whatever lies between two words. ? gives a letter up, and Ctrl-C stops."
    )
    keys = _keys()
    with suppress(*STOPS):
        while question := game.question():
            _show_text(question, screen)
            letter = None
            while letter is None:
                key = next(keys)
                letter = game.give_up() if key == "?" else game.guess(key)
                screen.print(label(key), end=" ", style="bold" if letter else "dim strike")
            screen.print(
                f"\nIt was {label(letter.text)}. Guesses: you {letter.player_guesses}, the model "
                f"{letter.model_guesses} ({' '.join(map(label, letter.model_tried))})."
            )


def _keys() -> Iterator[str]:
    """Each key as it is pressed; or, from a pipe, each character."""
    from typer import getchar

    while keys := getchar() if sys.stdin.isatty() else sys.stdin.read(1):
        if not keys.startswith("\x1b"):  # an arrow key, say
            yield from filter(str.isprintable, keys)
    raise EOFError


def show_bounds(score: LetterScore) -> None:
    if not score.rounds:
        return console().print("\nNo round was played.")

    def cells(bounds: Bounds, guesses: slice) -> tuple[str, str]:
        count = sum(bounds.counts[guesses])
        return str(count), bar(count / score.rounds)

    rows = table("guesses", "you>", "", "model>", "")
    spans = {"1": (0, 1), "2": (1, 2), "3": (2, 3), "4 to 7": (3, 7), "8 or more": (7, None)}
    for name, span in spans.items():
        rows.add_row(name, *cells(score.player, slice(*span)), *cells(score.model, slice(*span)))
    you, model = score.player, score.model
    return console().print(
        "\n",
        rows,
        f"\nShannon's bounds from {score.rounds} symbols of an alphabet of {score.alphabet}, in "
        f"bits a symbol:\nyou {you.lower:.2f} to {you.upper:.2f}, the model {model.lower:.2f} to "
        f"{model.upper:.2f}. By its own probabilities the model paid "
        f"{score.model_bits_per_symbol:.2f}.\nShannon found 0.6 to 1.3 for English. A short game "
        "gives only a rough figure, and tends to flatter.",
    )


def _show_text(question: Question, screen: Console) -> None:
    screen.print(f"\nRound {question.round} of {question.rounds}", style="dim")
    screen.print(Text.assemble((inert(question.shown[-240:]), "italic"), ("▒", "bold")))

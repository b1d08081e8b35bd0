"""The Play screen: the guessing game, and compression."""

import uuid
from typing import Any

from tokenglass.compression.game import LetterGame, TokenGame, Unit, new_game
from tokenglass.compression.passages import held_out_text
from tokenglass.errors import TokenglassError, require
from tokenglass.lab.bench import Bench
from tokenglass.lab.jobs import Job
from tokenglass.lab.questions import Answer, question
from tokenglass.lab.shelf import UNTRAINED
from tokenglass.text.vocabulary import to_bytes

MOST_GAMES, PASSAGE = 32, 3000


@question
def deal(bench: Bench, model: str, by: Unit) -> Answer:
    """The covered text stays here, so the page cannot give it away."""
    game, name = new_game(bench.open(model).core, _unseen(bench, model), by), uuid.uuid4().hex
    bench.games = dict([*bench.games.items(), (name, game)][-MOST_GAMES:])
    return _table(name, game)


@question
def move(
    bench: Bench, game: str, stakes: list[float] | None = None, letter: str | None = None
) -> Answer:
    """A bet or a guess; with neither, gives up on a letter."""
    require(game in bench.games, "That game is no longer kept: start a new one.")
    played = bench.games[game]
    outcome: Any
    if isinstance(played, TokenGame):
        outcome = played.bet(stakes or [])
    else:
        outcome = played.give_up() if letter is None else played.guess(letter)
    return _table(game, played) | {"outcome": outcome}


@question
def passage(bench: Bench, model: str) -> str:
    """Something to compress that the model has not learned from."""
    return max(_unseen(bench, model), key=len)[:PASSAGE].strip()


@question
def squeeze(bench: Bench, model: str, text: str) -> None:
    require(text, "There is nothing to compress: type or paste some text.")
    core = bench.open(model).core

    def work(job: Job) -> None:
        from tokenglass.compression.archive import compress

        def on_event(event: Any) -> None:
            job.report_or_stop(stage=event.stage, progress=event.done / max(event.total, 1))

        job.report(result=compress(to_bytes(text), model=core, on_event=on_event).to_json())

    bench.start("compression", work, model=model, progress=0, stage="compressing")


def _table(name: str, game: TokenGame | LetterGame) -> Answer:
    return {"game": name, "shown": game.shown, "question": game.question(), "score": game.score()}


def _unseen(bench: Bench, model: str) -> list[str]:
    if model == UNTRAINED:
        return bench.corpus.held_out
    folder = bench.shelf.folder(model)
    try:
        return held_out_text(folder)
    except TokenglassError:
        if bench.corpus.built_in:
            raise TokenglassError(
                f"The text that {model} held out has moved, has changed or was never a file: on "
                "the Text screen, give some that the model has not seen."
            ) from None
        return bench.corpus.held_out

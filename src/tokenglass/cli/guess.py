"""`tokenglass guess`."""

import io
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from tokenglass.cli.options import Encoding, Json, Snapshot
from tokenglass.cli.output import console, open_model, report
from tokenglass.errors import require

if TYPE_CHECKING:
    from tokenglass.api import Model

WARM_UP_SECONDS = 15


def guess(
    model: Annotated[
        str | None,
        Argument(
            metavar="[MODEL]",
            help="A run, a model folder or a hub name. Default: train one on the built-in stories.",
        ),
    ] = None,
    by: Annotated[
        Literal["token", "char"], Option(help="Bet on tokens, or guess letters as Shannon did.")
    ] = "token",
    rounds: Annotated[int | None, Option(help="Default: 10 tokens, or 40 letters.")] = None,
    file: Annotated[
        Path | None, Option(metavar="FILE", help="Text to play on. Default: what the run held out.")
    ] = None,
    seed: Annotated[int | None, Option(help="Chooses the passage.")] = None,
    encoding: Encoding = None,
    snapshot: Snapshot = None,
    as_json: Json = False,
) -> None:
    """Guess covered text, against the model.

    Example: tokenglass guess runs/stories

    Example: tokenglass guess openai-community/gpt2 --by char --file book.txt
    """
    from tokenglass.cli import guess_rounds
    from tokenglass.compression.game import TokenGame, check_rules, new_game
    from tokenglass.compression.passages import held_out_text
    from tokenglass.text.reader import read_text

    check_rules(by, rounds, seed)
    require(str(file) != "-", "Your answers come from standard input: give --file a real file.")
    text = file and read_text(file, encoding)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        rival = open_model(model, snapshot) if model else _quick_model(Path(folder))
        game = new_game(rival._core, text or held_out_text(rival.folder), by, rounds, seed)
    if isinstance(sys.stdin, io.TextIOWrapper):  # a stray byte is a wrong answer, and no more
        sys.stdin.reconfigure(errors="replace")
    screen = console(stderr=as_json)
    if isinstance(game, TokenGame):
        guess_rounds.play_tokens(game, screen)
        report(game.score(), guess_rounds.show_bets, as_json)
    else:
        guess_rounds.play_letters(game, screen)
        report(game.score(), guess_rounds.show_bounds, as_json)


def _quick_model(folder: Path) -> Model:
    from tokenglass.api import train

    console(stderr=True).print(
        f"Training an opponent on the built-in stories, for {WARM_UP_SECONDS} s.", style="dim"
    )
    return train(out=folder / "run", seconds=WARM_UP_SECONDS)

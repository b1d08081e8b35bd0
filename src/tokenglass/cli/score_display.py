"""A scored text in the terminal."""

import sys

from rich.table import Table
from rich.text import Text

from tokenglass.cli.output import console, table
from tokenglass.results.inference import Score, ScoreTable
from tokenglass.results.labels import inert, label
from tokenglass.text.tables import format_table

TINTED = 5000  # tokens; more would only scroll out of reach
LISTED, DEAREST = 60, 20  # tokens; of a longer text, only the dearest are listed
TINTS = ["#fff7ec", "#fee8c8", "#fdd49e", "#fdbb84", "#fc8d59", "#ef6548"]
NATS_A_TINT = 1.5


def show_surprise(score: Score) -> None:
    out, count = console(), len(score.nats)
    if out.color_system and not out.no_color:
        costs = zip(score.located[:TINTED], score.nats.tolist(), strict=False)
        tinted = Text.assemble(*((inert(token.text), _tint(nats)) for token, nats in costs))
        out.print(tinted, soft_wrap=True, end="\n\n")
        if count > TINTED:
            out.print(f"Those are the first {TINTED:,} tokens; --html shows them all.", style="dim")

    listed = list(range(count)) if count <= LISTED else sorted(score.nats.argsort()[-DEAREST:])
    if len(listed) < count:
        out.print(
            f"The {DEAREST} dearest of {count:,} tokens; --by token lists them all.", style="dim"
        )
    out.print(_token_table(score, listed))
    out.print(
        f"\nlog-probability {score.log_probability:,.2f}: {score.nats_per_token:.3f} nats a token, "
        f"perplexity {score.perplexity:,.1f}\n"
        f"{score.bits_per_char:.3f} bits a character, {score.bits_per_byte:.3f} bits a byte"
    )


def show_rows(result: ScoreTable) -> None:
    """A pipe may end at a screen, so control codes are escaped there too. --out keeps them."""
    if not sys.stdout.isatty():  # a file's encoding should not depend on the system's language
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    sys.stdout.write(inert(format_table(result.rows)))


def _token_table(score: Score, listed: list[int]) -> Table:
    rows = table("at>", "token", "nats>", "entropy>", "the model's five best")
    for token in map(score.token, listed):
        best = Text()
        for candidate in token.top:
            best.append(label(candidate.text), "bold" if candidate.id == token.id else "")
            best.append(f" {candidate.probability:.0%}  ", "dim")
        name = Text.assemble((label(token.bytes), _tint(token.nats)))
        rows.add_row(str(token.start), name, f"{token.nats:.2f}", f"{token.entropy:.2f}", best)
    return rows


def _tint(nats: float) -> str:
    return f"black on {TINTS[int(min(len(TINTS) - 1, nats / NATS_A_TINT))]}"

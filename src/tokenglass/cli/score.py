"""`tokenglass score`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from tokenglass.cli.options import Encoding, Html, Json, ModelName, Plot, Snapshot
from tokenglass.cli.output import console, open_model, report, table, text_argument
from tokenglass.errors import require
from tokenglass.files import require_new, write_text
from tokenglass.results.labels import inert, label

if TYPE_CHECKING:
    from tokenglass.results.inference import Score, ScoreTable

LISTED = 60  # tokens; of a longer text, only the dearest are listed
TINTS = ["#fff7ec", "#fee8c8", "#fdd49e", "#fdbb84", "#fc8d59", "#ef6548"]
NATS_A_TINT = 1.5


def score(
    model: ModelName,
    text: Annotated[
        str | None, Argument(metavar="[TEXT]", help="The text itself, or - for standard input.")
    ] = None,
    file: Annotated[
        Path | None, Option(metavar="FILE", help="A text file, or a table: CSV, TSV or JSON Lines.")
    ] = None,
    column: Annotated[
        str | None, Option(help="The table's column of texts. Default: text.")
    ] = None,
    by: Annotated[
        Literal["token", "word", "row"] | None, Option(help="Write a table with a line for each.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Save the table as .csv, .tsv or .jsonl.")
    ] = None,
    stride: Annotated[
        int | None,
        Option(help="How far windows move on in a long text. Default: half the context."),
    ] = None,
    encoding: Encoding = None,
    snapshot: Snapshot = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Show how much each token surprised the model.

    Example: tokenglass score runs/stories "The dog wagged his tail."

    Example: tokenglass score runs/stories --file items.csv --column sentence --by word
    """
    from tokenglass.text import tables
    from tokenglass.text.reader import read_text

    require((text is None) != (file is None), "Give one thing to score: TEXT, or --file FILE.")
    source = file or ("-" if text == "-" else None)
    require(source or not column, "--column picks from a table: give one with --file.")
    has_rows = source and (column or tables.suffix(source) in tables.TABLES)
    wants_table = has_rows or by or out
    require(
        not (wants_table and (html or plot)),
        "A table has no picture: leave out --html and --plot, or score one text.",
    )
    if out:
        require(
            out.suffix.lower() in tables.TABLES,
            f"--out cannot write {out}: end the name in .csv, .tsv or .jsonl.",
        )
        require_new(out)

    loaded = open_model(model, snapshot, html, plot)
    if has_rows:
        result = loaded.score_table(
            file=source, column=column, encoding=encoding, by=by or "row", stride=stride
        )
    else:
        text = read_text(file, encoding) if file else text_argument(text or "", encoding)
        if not wants_table:
            return report(loaded.score(text, stride=stride), show_surprise, as_json, html, plot)
        result = loaded.score_table([text], by=by or "token", stride=stride)

    def show_table(result: "ScoreTable") -> None:
        if out:
            print(
                f"Wrote {len(result.rows):,} rows to {inert(str(out))}: "
                f"{result.bits_per_char:.3f} bits a character."
            )
        else:
            lines = tables.format_table(result.rows)
            sys.stdout.write(inert(lines) if sys.stdout.isatty() else lines)

    if out:
        write_text(out, tables.format_table(result.rows, out.suffix.lower()))
    return report(result, show_table, as_json)


def tint(nats: float) -> str:
    return f"black on {TINTS[int(min(nats / NATS_A_TINT, len(TINTS) - 1))]}"


def show_surprise(score: "Score") -> None:
    from rich.text import Text

    out, nats = console(), score.nats.tolist()
    if out.color_system:
        for start in range(0, len(nats), 2000):  # rich slows down on a very long text
            part = zip(score.located[start : start + 2000], nats[start : start + 2000], strict=True)
            tinted = Text.assemble(*((inert(token.text), tint(cost)) for token, cost in part))
            out.print(tinted, soft_wrap=True, end="")
        out.print("\n")

    listed = (
        range(len(nats)) if len(nats) <= LISTED else sorted(score.nats.argsort()[-20:].tolist())
    )
    if len(listed) < len(nats):
        out.print(
            f"The {len(listed)} dearest of {len(nats):,} tokens; --by token lists them all.",
            style="dim",
        )
    rows = table("at>", "token", "nats>", "entropy>", "the model's five best")
    for token in map(score.token, listed):
        best = Text()
        for candidate in token.top:
            best.append(label(candidate.text), "bold" if candidate.id == token.id else "")
            best.append(f" {candidate.probability:.0%}  ", "dim")
        name = Text.assemble((label(token.bytes), tint(token.nats)))
        rows.add_row(str(token.start), name, f"{token.nats:.2f}", f"{token.entropy:.2f}", best)
    out.print(rows)
    out.print(
        f"\nlog-probability {score.log_probability:,.2f}: {score.nats_per_token:.3f} nats a token, "
        f"perplexity {score.perplexity:,.1f}\n"
        f"{score.bits_per_char:.3f} bits a character, {score.bits_per_byte:.3f} bits a byte"
    )

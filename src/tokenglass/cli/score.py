"""`tokenglass score`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tokenglass.cli.options import Encoding, Html, Json, ModelName, Plot, Snapshot
from tokenglass.cli.output import open_model, report, text_argument
from tokenglass.errors import require
from tokenglass.results.labels import inert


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
    from tokenglass.cli.score_display import show_rows, show_surprise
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
        tables.require_new_table(out)

    if not has_rows:
        text = read_text(file, encoding) if file else text_argument(text or "", encoding)
    loaded = open_model(model, snapshot, html, plot)
    if not wants_table:
        return report(loaded.score(text or "", stride=stride), show_surprise, as_json, html, plot)
    if has_rows:
        result = loaded.score_table(
            file=source, column=column, encoding=encoding, by=by or "row", stride=stride
        )
    else:
        result = loaded.score_table([text or ""], by=by or "token", stride=stride)
    if not out:
        return report(result, show_rows, as_json)
    tables.write_table(out, result.rows)
    summary = f"Wrote {len(result.rows):,} rows to {out}: {result.bits_per_char:.3f} bits"
    return report(result, lambda _: print(inert(f"{summary} a character.")), as_json)

"""`tokenglass compare`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from tokenglass.cli import process
from tokenglass.cli.options import Column, Encoding, Html, Json, Plot, Sources
from tokenglass.cli.output import check_pictures, report
from tokenglass.experiments.catalogue import Name


def compare(
    vary: Annotated[Name, Option(help="The one thing in which the variants differ.")],
    paths: Sources = None,
    seeds: Annotated[int, Option(help="Runs of each variant.")] = 3,
    steps: Annotated[int | None, Option(help="In each run. Default: 250 to 600.")] = None,
    layers: Annotated[int | None, Option(help="Default: 2, or 6 where depth matters.")] = None,
    heads: Annotated[int | None, Option(help="Default: 4.")] = None,
    width: Annotated[int | None, Option(help="Default: 64, or 48 where depth matters.")] = None,
    context: Annotated[int | None, Option(help="Default: 64.")] = None,
    batch: Annotated[int | None, Option(help="Default: 8.")] = None,
    merges: Annotated[int | None, Option(help="Default: 300.")] = None,
    learning_rate: Annotated[
        float | None, Option(help="Adam's. Default: 0.004, or 0.0015 for norm.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Save the curves as .csv, .tsv or .jsonl.")
    ] = None,
    encoding: Encoding = None,
    column: Column = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Train variants that differ in one thing, and see whether it matters.

    All variants get the same batches, and each is trained from several seeds.

    Example: tokenglass compare --vary mask --plot mask.png

    Example: tokenglass compare book.txt --vary positions --seeds 5 --steps 2000
    """
    from tokenglass.text.tables import require_new_table, write_table

    check_pictures(html, plot)
    if out:
        require_new_table(out)
    process.keep_freed_memory()

    from tokenglass.cli.experiment_display import show_comparison, watching

    with watching() as on_event:
        from tokenglass.experiments import compare as experiments

        comparison = experiments.compare(
            *paths or [], vary=vary, seeds=seeds, encoding=encoding, column=column,
            on_event=on_event, steps=steps, layers=layers, heads=heads, width=width,
            context=context, batch=batch, merges=merges, learning_rate=learning_rate,
        )  # fmt: skip
    if out:
        write_table(out, comparison.rows())
    report(comparison, show_comparison, as_json, html, plot)
    if not comparison.finished:
        raise typer.Exit(130)

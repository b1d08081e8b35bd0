"""`tokenglass scaling`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tokenglass.cli import process
from tokenglass.cli.options import Column, Encoding, Html, Json, Plot, Sources
from tokenglass.cli.output import check_pictures, report

if TYPE_CHECKING:
    from tokenglass.results.scaling import Sweep

app = typer.Typer(help="Measure how loss falls with size and data, and predict larger runs.")


@app.command()
def run(
    paths: Sources = None,
    out: Annotated[
        Path | None, Option(metavar="CSV", help="The table of runs. Default: one under sweeps/.")
    ] = None,
    seconds: Annotated[
        float | None, Option(help="Time for the sweep, over all its sittings. Default: 180.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Take the text and the flags from the sweep at --out.")
    ] = False,
    passes: Annotated[
        float | None, Option(help="How often one run may read the text. Default: 4.")
    ] = None,
    merges: Annotated[
        int | None, Option(help="Default: 0, since single characters make the text last longest.")
    ] = None,
    seed: Annotated[int | None, Option(help="Default: 0.")] = None,
    encoding: Encoding = None,
    column: Column = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Train a grid of sizes and token counts, and fit a law to it.

    Each run is saved as it ends. The same command continues an interrupted sweep, and a larger
    --seconds adds larger runs.

    Example: tokenglass scaling run book.txt --seconds 300 --out sweep.csv --plot law.png
    """
    check_pictures(html, plot)
    process.keep_freed_memory()

    from tokenglass.cli.experiment_display import watching

    with watching() as on_event:
        from tokenglass.experiments.sweep import scaling_run

        sweep = scaling_run(
            *paths or [], out=out, seconds=seconds, resume=resume, passes=passes, merges=merges,
            seed=seed, encoding=encoding, column=column, on_event=on_event,
        )  # fmt: skip
    _report(sweep, as_json, html, plot)


@app.command()
def fit(
    table: Annotated[
        str, Argument(metavar="CSV", help="A table with params, tokens and loss, or - for input.")
    ],
    compute: Annotated[
        float | None,
        Option(metavar="FLOPS", help="The budget to split. Default: 10 times the largest run's."),
    ] = None,
    params: Annotated[float | None, Option(help="Predict a run with this many weights.")] = None,
    tokens: Annotated[float | None, Option(help="The tokens of that run.")] = None,
    encoding: Encoding = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Fit loss = E + A / params^alpha + B / tokens^beta to a table of runs.

    Example: tokenglass scaling fit sweep.csv --compute 1e15 --plot law.png

    Example: tokenglass scaling fit runs.csv --params 70e9 --tokens 1.4e12
    """
    check_pictures(html, plot)

    from tokenglass.cli.experiment_display import show_scaling
    from tokenglass.experiments.fitting import scaling_fit

    law = scaling_fit(table, compute=compute, params=params, tokens=tokens, encoding=encoding)
    report(law, show_scaling, as_json, html, plot)


@app.command()
def check(
    table: Annotated[Path, Argument(metavar="CSV", help="A table that `scaling run` wrote.")],
    paths: Annotated[
        list[str] | None, Argument(metavar="[TEXT]", help="The sweep's text, if it has moved.")
    ] = None,
    times: Annotated[float, Option(help="The run's compute, over the sweep's largest.")] = 4,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Predict a run larger than any in a sweep, then train it and compare.

    It takes about half as long as the sweep did, and stays out of the table and the fit.

    Example: tokenglass scaling check sweep.csv
    """
    check_pictures(html, plot)
    process.keep_freed_memory()

    from tokenglass.cli.experiment_display import watching

    with watching() as on_event:
        from tokenglass.experiments.sweep import scaling_check

        sweep = scaling_check(table, *paths or [], times=times, on_event=on_event)
    _report(sweep, as_json, html, plot)


def _report(sweep: Sweep, as_json: bool, html: Path | None, plot: Path | None) -> None:
    from tokenglass.cli.experiment_display import show_scaling

    report(sweep, show_scaling, as_json, html, plot if sweep.runs else None)
    if not sweep.finished:
        raise typer.Exit(130)

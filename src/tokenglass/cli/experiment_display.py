"""A sweep or a comparison in the terminal: live while it trains, and as tables when it ends."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from tokenglass.cli.output import console, table, tell
from tokenglass.results.base import Notice
from tokenglass.results.comparison import Comparison, Working
from tokenglass.results.labels import inert
from tokenglass.results.scaling import Law, Sweep
from tokenglass.views.blocks import Table
from tokenglass.views.comparison import comparison_notes, comparison_table
from tokenglass.views.scaling import scaling_notes, scaling_tables

if TYPE_CHECKING:
    from tokenglass.experiments.trainer import Listener


@contextmanager
def watching() -> Iterator["Listener"]:
    """A bar for the work in hand, and a line for each run that ends."""
    errors = console(stderr=True)
    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=errors, transient=True, refresh_per_second=3)
    task, listed = bar.add_task("Reading the text and compiling…", total=1), 0

    def on_event(event: object) -> None:
        nonlocal listed
        match event:
            case Notice():
                tell([event])
            case Working():
                bar.update(task, completed=event.progress, description=event.on)
            case Sweep():
                if not listed and event.runs:
                    errors.print("    params       tokens   compute  passes    loss", style="dim")
                for run in event.runs[listed:]:
                    errors.print(
                        f"{run.params:10,} {run.tokens:12,} {run.compute:9.1e} {run.passes:7.2f} "
                        f"{run.loss:7.4f}"
                    )
                listed = len(event.runs)
            case Comparison():
                variant = event.variants[listed % len(event.variants)]  # they take turns
                trial, listed = variant.trials[-1], listed + 1
                errors.print(f"{variant.name}, seed {trial.seed}: {trial.held_out[-1]:.3f} bits")

    if errors.is_terminal:
        bar.start()
    try:
        yield on_event
    finally:
        bar.live.stop()


def show_scaling(result: Law | Sweep) -> None:
    for heading, rows in scaling_tables(result).items():
        _show_table(heading, rows)
    _show_notes(scaling_notes(result))
    if isinstance(result, Sweep):
        state = "" if result.finished else " Interrupted: the same command goes on from here."
        saved = f"{len(result.runs)} runs in {result.seconds:.0f} s are in {inert(result.out)}."
        console().print(saved + state, soft_wrap=True)


def show_comparison(comparison: Comparison) -> None:
    _show_table(comparison.title, comparison_table(comparison))
    _show_notes([f"The claim: {comparison.claim}", *comparison_notes(comparison)])


def _show_table(heading: str, block: Table) -> None:
    rows = table(*(name + ">" * (kind == "number") for name, kind in block.columns.items()))
    for cells in block.rows:
        rows.add_row(*cells)
    console().print(f"\n{heading}", style="bold")
    console().print(rows)


def _show_notes(notes: Iterable[str]) -> None:
    console().print("", *notes, sep="\n", width=min(console().width, 100))

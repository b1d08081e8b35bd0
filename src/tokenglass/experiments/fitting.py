"""From a table of runs, ours or anyone's, to a law and its predictions. This needs no JAX."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

from tokenglass.errors import TokenglassError, require
from tokenglass.experiments.law import FRESH_PASSES, fit_law
from tokenglass.files import PathLike
from tokenglass.results.scaling import Law, Run, compute_of, require_amounts
from tokenglass.text.numerals import read_numbers
from tokenglass.text.tables import Sheet, find_column, read_sheet

COLUMNS = {  # each with the other names that it goes by
    "params": ("params", "parameters", "n_params", "num_params", "model_size", "N"),
    "tokens": ("tokens", "training_tokens", "n_tokens", "num_tokens", "D"),
    "loss": ("loss", "val_loss", "final_loss"),
}
REMEDY = "name the columns params, tokens and loss"
AHEAD = 10  # with no budget given, the best split is for this many times the largest run
FAR = 100  # times the largest run


def scaling_fit(
    table: PathLike | Iterable[Mapping[str, float]],
    *,
    compute: float | None = None,
    params: float | None = None,
    tokens: float | None = None,
    encoding: str | None = None,
) -> Law:
    """Fits a law to a table with `params`, `tokens` and `loss`: a file, or a dict for each run.

    Its `best` splits `compute` FLOPs, and its `prediction` is for `params` and `tokens`.
    """
    require_amounts(compute=compute, params=params, tokens=tokens)
    require((params is None) == (tokens is None), "To predict a run, give --params and --tokens.")
    if isinstance(table, str | os.PathLike):
        runs = _runs(read_sheet(table, COLUMNS["loss"], REMEDY, encoding), str(table))
    else:
        runs = _runs(Sheet(dict(enumerate(map(dict, table), 1)), None), "the table")
    return foreseeing(fit_law(runs), compute, params, tokens)


def foreseeing(
    law: Law, compute: float | None = None, params: float | None = None, tokens: float | None = None
) -> Law:
    """The law with its best split and its prediction, and a word on how far to trust them."""
    largest = max(law.runs, key=lambda run: run.compute)
    best = law.split(compute or min(max(AHEAD * largest.compute, 1), 1e50))
    prediction = law.predict(params, tokens) if params and tokens else None
    notes = list(law.notes)
    for name, one in (("The best split", best), ("Your run", prediction)):
        if one and one.reach > FAR:
            notes.append(
                f"{name} has {one.reach:,.3g} times the compute of the largest run. Its interval "
                "assumes that the law holds that far, which these runs cannot show."
            )
        passes = (largest.passes or 0) * one.tokens / largest.tokens if one else 0
        if passes > FRESH_PASSES:
            notes.append(
                f"{name} would read this text {passes:,.0f} times. Its loss is for new text of "
                "the same kind: repeats would teach less."
            )
    return replace(law, best=best, prediction=prediction, notes=notes)


def _runs(sheet: Sheet, name: str) -> list[Run]:
    require(sheet.rows, f"{name} has no runs: give a row of params, tokens and loss for each.")
    names = list(dict.fromkeys(key for row in sheet.rows.values() for key in row))
    columns = []
    for wanted, spellings in COLUMNS.items():
        if not (column := find_column(spellings, names)):
            raise TokenglassError(f"{name} has no column {wanted!r}: {REMEDY}.")
        columns.append(column)
    passes = find_column(["passes", "epochs"], names)
    if passes and all(row.get(passes) not in ("", None) for row in sheet.rows.values()):
        columns.append(passes)

    runs = []
    for line, *numbers in zip(sheet.rows, *read_numbers(sheet, columns, name), strict=True):
        for column, value in zip(columns[:3], numbers, strict=False):
            require(
                1e-9 < value < 1e24,
                f"Line {line} of {name} has {value:g} under {column!r}: a law needs numbers above "
                "0, and under 1e24. Correct the row, or remove it.",
            )
        params, tokens, loss, *rest = numbers
        runs.append(Run(params, tokens, loss, compute_of(params, tokens), *rest))
    return runs

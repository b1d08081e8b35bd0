"""The pages of a scaling law and of a sweep. The terminal and the lab show the same tables."""

from tokenglass.results.scaling import Interval, Law, Prediction, Sweep
from tokenglass.views.blocks import Block, Heading, Note, Page, Table
from tokenglass.views.registry import chart_of, page

LEAD = (
    "Loss falls as a power of the model's size and of the tokens that it reads, towards a floor. "
    "For a given compute, a model can be too small or read too little: the best lies between."
)
MEANINGS = {
    "E": "the floor",
    "A": "the cost of being small",
    "alpha": "how fast size pays",
    "B": "the cost of reading little",
    "beta": "how fast tokens pay",
}


@page.register(Law)
@page.register(Sweep)
def scaling_page(result: Law | Sweep) -> Page:
    blocks: list[Block] = [chart_of(result)] if result.runs else []
    for heading, table in scaling_tables(result).items():
        blocks += [Heading(heading), table]
    return Page("Scaling", LEAD, [*blocks, *map(Note, scaling_notes(result))])


def scaling_tables(result: Law | Sweep) -> dict[str, Table]:
    law, checks = (result, []) if isinstance(result, Law) else (result.law, result.checks)
    if not law:
        return {}
    constants = [
        (name, f"{getattr(law, name):,.4g}", _span(law.intervals[name]), meaning)
        for name, meaning in MEANINGS.items()
    ]
    columns = {"": "text", "value": "number", "95% interval": "number", "meaning": "text"}
    tables = {"loss = E + A / params^alpha + B / tokens^beta": Table(columns, constants)}

    asked = {"best split": law.best, "your run": law.prediction}
    foreseen = [(name, one, "") for name, one in asked.items() if one]
    foreseen += [
        ("check", check.predicted, f"{check.run.loss:.3f} ({check.error:+.1%})") for check in checks
    ]
    headings = ["FLOPs", "params", "tokens", "loss", "95% interval"] + ["measured"] * bool(checks)
    rows = [[name, *_cells(one), measured][: len(headings) + 1] for name, one, measured in foreseen]
    return tables | {"Predictions": Table({"": "text"} | dict.fromkeys(headings, "number"), rows)}


def scaling_notes(result: Law | Sweep) -> list[str]:
    if isinstance(result, Sweep):
        return [*(scaling_notes(result.law) if result.law else []), *result.notes]
    notes = [
        f"The law misses a typical one of its {len(result.runs)} runs by "
        f"{result.typical_error:.2%}. With ten times the compute, make the model "
        f"{10**result.size_exponent:.1f} times as large and give it "
        f"{10 ** (1 - result.size_exponent):.1f} times the tokens."
    ]
    if result.best and result.best.params_interval:
        low, high = map(amount, result.best.params_interval)
        notes[0] += f" The best split's size may lie anywhere from {low} to {high}."
    return notes + result.notes


def amount(value: float) -> str:
    """Three figures: 20.1k, 3.4M, 70B, 1.4T."""
    value = float(f"{value:.3g}")
    for unit, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if unit <= value < 1000 * unit:
            return f"{value / unit:g}{letter}"
    return f"{value:g}"


def _cells(one: Prediction) -> list[str]:
    sizes = [f"{one.compute:.2e}".replace("e+", "e"), amount(one.params), amount(one.tokens)]
    return [*sizes, f"{one.loss:.3f}", "{:.3f} to {:.3f}".format(*one.loss_interval)]


def _span(interval: Interval) -> str:
    return " to ".join(amount(end) for end in interval)

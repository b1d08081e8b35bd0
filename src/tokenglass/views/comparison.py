"""The page of a comparison. The terminal and the lab show the same table."""

import math

from tokenglass.results.comparison import Comparison
from tokenglass.views.blocks import Block, Note, Page, Table
from tokenglass.views.registry import chart_of, page


@page.register(Comparison)
def comparison_page(comparison: Comparison) -> Page:
    notes = map(Note, comparison_notes(comparison))
    blocks: list[Block] = [comparison_table(comparison), chart_of(comparison), *notes]
    return Page(comparison.title, f"The claim: {comparison.claim}", blocks)


def comparison_table(comparison: Comparison) -> Table:
    def figure(value: float, margin: float = math.nan, sign: str = "") -> str:
        around = "" if math.isnan(margin) else f" ± {margin:.3f}"
        return "–" if math.isnan(value) else f"{value:{sign}.3f}{around}"

    rows = [
        (
            one.name,
            figure(one.train_bits_per_char),
            figure(one.val_bits_per_char, one.spread),
            figure(one.difference, one.margin, "+") if place else "",
            one.verdict,
        )
        for place, one in enumerate(comparison.variants)
    ]
    numbers = dict.fromkeys(("training", "held out", "difference"), "number")
    return Table({"bits a character": "text"} | numbers | {"verdict": "text"}, rows)


def comparison_notes(comparison: Comparison) -> list[str]:
    settings = ", ".join(
        f"{name.replace('_', ' ')} {value:g}" for name, value in comparison.settings.items()
    )
    unfinished = [] if comparison.finished else ["Not every seed has been run."]
    return [
        *unfinished,
        *comparison.notes,
        "Held out, ± is the standard deviation among the seeds. For the difference from the first "
        "row, it is the 95% interval of a paired t-test.",
        f"Settings: {settings}.",
    ]

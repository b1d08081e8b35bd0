"""Small figures for the terminal: bars, lists of odds, and grids of heads."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from tokenglass.cli.output import console, table
from tokenglass.results.inference import Candidate
from tokenglass.results.labels import label

BLUE, ORANGE, PAPER = np.array([(67, 147, 195), (230, 130, 70), (247, 247, 247)])


def bar(share: float) -> str:
    """At most a quarter of the screen, so that it never crowds out the numbers."""
    width = min(20, console().width // 4)
    return ("#" if console().options.ascii_only else "█") * round(np.nan_to_num(share) * width)


def odds_table(
    candidates: Sequence[Candidate], heading: str = "next token", **columns: Sequence[str]
) -> Table:
    rows = table(heading, *(f"{name}>" for name in columns), "probability>", "")
    for candidate, *cells in zip(candidates, *columns.values(), strict=True):
        rows.add_row(
            label(candidate.text),
            *cells,
            f"{candidate.probability:.3f}",
            bar(candidate.probability),
        )
    return rows


def show_grid(
    values: Float[np.ndarray, "layer column"], columns: Sequence[str] | None = None
) -> None:
    """A row for each block, orange above zero and blue below, in parts that fit the screen.

    Columns that are given no names are numbered.
    """
    columns = columns or [str(number) for number in range(values.shape[1])]
    scale = np.abs(values[np.isfinite(values)]).max(initial=0) or 1
    width = max(5, len(f"{-scale:.2f}"), *map(cell_len, columns)) + 1
    across = max(1, (console().width - 6) // width)
    for start in range(0, len(columns), across):
        names = (" " * (width - cell_len(name)) + name for name in columns[start : start + across])
        lines = [Text("block" + "".join(names), "dim")]
        for layer, row in enumerate(values[:, start : start + across]):
            cells = ((f"{x:z{width}.2f}", _tint(x / scale)) for x in row)
            lines.append(Text.assemble((f"{layer:5}", "dim"), *cells))
        console().print(*lines, sep="\n", end="\n\n", soft_wrap=True)


def _tint(share: float) -> str:
    share = share if abs(share) <= 1 else 0  # NaN has no colour
    red, green, blue = (PAPER + abs(share) * ((ORANGE if share > 0 else BLUE) - PAPER)).astype(int)
    return f"black on rgb({red},{green},{blue})"


def extremes(values: Float[np.ndarray, "layer head"], count: int = 3) -> str:
    """The heads with the largest values, as layer.head."""
    best = np.argsort(-values, axis=None)[:count]
    return ", ".join("{}.{}".format(*divmod(index, values.shape[1])) for index in best)

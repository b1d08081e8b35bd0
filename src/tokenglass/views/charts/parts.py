"""Pieces that several charts are built from."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt
import numpy as np
from jaxtyping import Float

from tokenglass.results.base import plain
from tokenglass.results.labels import label
from tokenglass.views.look import MONO, Look

ROW = 22  # pixels
STRONG = 0.66  # from this far along a scale, text reads better in the colour of the ground
NAMES_AXIS: dict[str, Any] = {"ticks": False, "domain": False, "labelPadding": 6}
# A token can occur twice, so its key on an axis starts with its position, which this cuts off.
TOKEN_AXIS: dict[str, Any] = {
    "labelExpr": "slice(datum.value, indexof(datum.value, ' ') + 1)",
    "labelFont": MONO,
    "labelLimit": 130,
}


def token_key(position: int, text: str) -> str:
    return f"{position} {label(text)}"


def chart_from(rows: Iterable[dict[str, Any]]) -> alt.Chart:
    return alt.Chart({"values": plain(list(rows))})


def title(text: str, look: Look, *notes: str) -> alt.Title:
    """Vega does not wrap a title, and would widen the chart to hold it."""
    below = [line for note in notes for line in textwrap.wrap(note, look.width // 6)]
    return alt.Title(textwrap.wrap(text, look.width // 8), subtitle=below or alt.Undefined)


def thinned(count: int, most: int) -> list[int]:
    """At most `most` indices with both ends, closer together early on, where curves bend."""
    if count <= most:
        return list(range(count))
    return np.unique(np.rint(np.linspace(0, 1, most) ** 2 * (count - 1))).astype(int).tolist()


def signed_bars(values: dict[str, float], look: Look, axis: str) -> alt.LayerChart:
    """A bar for each name, blue above zero and orange below, with the numbers in a column."""
    decimals = _decimals(np.array(list(values.values())))
    rows = chart_from(
        {"part": name, "value": value, "text": f"{value:+z.{decimals}f}"}
        for name, value in values.items()
    ).encode(alt.Y("part:N", sort=None, title=None).axis(**NAMES_AXIS))
    width = look.width - 80
    bars = rows.mark_bar().encode(
        alt.X("value:Q", title=axis).axis(tickCount=width // 70),
        color=alt.condition("datum.value < 0", alt.value(look.warm), alt.value(look.accent)),
    )
    numbers = rows.mark_text(align="right", x=width + 48, aria=False).encode(text="text:N")
    return (bars + numbers).properties(width=width, height=ROW * len(values))


def heatmap(
    values: Float[np.ndarray, "block column"],
    columns: Sequence[str],
    look: Look,
    x: alt.X,
    legend: str,
    signed: bool = True,
) -> alt.LayerChart:
    """A row for each block. Signed values take the diverging scale, and shares the sequential."""
    reach = _reach(values) if signed else 1.0
    decimals = _decimals(values) if signed else 2
    cells = chart_from(
        {
            "block": block,
            "column": columns[column],
            "value": value,
            "text": f"{value:z.{decimals}f}",
            "strong": abs(value) > STRONG * reach,
        }
        for (block, column), value in np.ndenumerate(values)
    ).encode(x, alt.Y("block:O").axis(**NAMES_AXIS))

    width = min(look.width, 84 * len(columns))
    pitch = width / len(columns)
    colours = colour_scale(look, -reach if signed else 0, reach)
    layers = [
        cells.mark_rect(stroke=look.ground if pitch > 8 else None).encode(
            alt.Color("value:Q", title=legend, scale=colours).legend(gradientLength=180)
        )
    ]
    if pitch >= 7 * len(f"{-reach:.{decimals}f}"):  # the numbers go in where they fit
        layers.append(cell_text(cells, look))
    return alt.LayerChart(layer=layers).properties(width=width, height=ROW * len(values))


def columns_axis(name: str | None, **axis: Any) -> alt.X:
    style: dict[str, Any] = NAMES_AXIS | {"labelAngle": 0, "labelOverlap": True} | axis
    return alt.X("column:O", title=name, sort=None).axis(**style)


def colour_scale(look: Look, low: float, high: float) -> alt.Scale:
    colours = look.diverging if low < 0 else look.sequential
    stops = np.linspace(low, high, len(colours)).tolist()
    return alt.Scale(domain=stops, range=colours, interpolate="rgb", clamp=True)


def cell_text(cells: alt.Chart, look: Look, **style: Any) -> alt.Chart:
    """Each cell's `text`, in a colour that can be read on it."""
    ink = alt.condition("datum.strong", alt.value(look.ground), alt.value(look.ink))
    return cells.mark_text(aria=False, **style).encode(text="text:N", color=ink)


def _reach(values: np.ndarray) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0)) or 1.0


def _decimals(values: np.ndarray) -> int:
    """Enough to give the largest value about three figures."""
    return min(max(2 - math.floor(math.log10(_reach(values))), 1), 6)

"""Several small charts as one: in a row, or in a column on a phone."""

from typing import Any

import altair as alt

from tokenglass.views.look import Look

Panel = Any  # an altair chart, layered or not
GUTTER = 74  # pixels between two plots, for the axis of the second
LEAST_WIDTH = 260


def side_by_side(panels: dict[str, Panel], look: Look) -> alt.ConcatChart:
    room = max(1, (look.width + GUTTER) // (LEAST_WIDTH + GUTTER))
    across = len(panels) if room >= len(panels) else min(room, 2)
    width = (look.width - GUTTER * (across - 1)) // across
    sized = [
        panel.properties(width=width, height=250, title=alt.Title(name, fontWeight="normal"))
        for name, panel in panels.items()
    ]
    return alt.ConcatChart(concat=sized, columns=across)

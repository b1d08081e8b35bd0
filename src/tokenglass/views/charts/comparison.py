"""The curves of a comparison, each with the band that its seeds span."""

from collections.abc import Callable, Sequence

import altair as alt
import numpy as np

from tokenglass.results.comparison import Comparison, Trial
from tokenglass.views.charts.parts import chart_from, title
from tokenglass.views.charts.plots import Panel, side_by_side
from tokenglass.views.look import Look
from tokenglass.views.registry import chart

DASHES = [[1, 0], [6, 2], [2, 2], [8, 2, 2, 2]]  # so that colour is not all that tells them apart


@chart.register(Comparison)
def comparison_chart(comparison: Comparison, look: Look) -> alt.ConcatChart:
    first, steps = comparison.variants[0].trials[0], comparison.steps
    names = [variant.name for variant in comparison.variants]
    colours = [look.accent, look.warm, look.ink, look.diverging[1]]

    def bands(of: Callable[[Trial], list[float]], at: Sequence[int], x: alt.X, y: alt.Y) -> Panel:
        rows = chart_from(
            {"variant": variant.name, "tint": tint, "x": place}
            | {"y": np.mean(values), "low": np.min(values), "high": np.max(values)}
            for variant, tint in zip(comparison.variants, colours, strict=False)
            for place, *values in zip(at, *map(of, variant.trials), strict=True)
        )
        columns = 2 if look.narrow else 4
        legend = alt.Legend(title=None, symbolSize=500, symbolType="stroke", columns=columns)
        colour = alt.Color("variant:N", legend=legend).scale(domain=names, range=colours)
        dash = alt.StrokeDash("variant:N", legend=legend).scale(domain=names, range=DASHES)
        fill = alt.Fill("tint:N", scale=None)
        band = rows.mark_area(opacity=0.18, aria=False, clip=True)
        line = rows.mark_line(strokeWidth=1.8, clip=True).encode(x, y, colour, dash)
        low = alt.Y("low:Q", title=y["title"])
        return band.encode(x, low, alt.Y2("high:Q"), fill, detail="variant:N") + line

    # All start from knowing nothing, and that first point would flatten the rest.
    trials = [trial for variant in comparison.variants for trial in variant.trials]
    later = np.array([trial.train[1:] + trial.held_out[1:] for trial in trials])
    low, high = np.nanmin(later, initial=first.held_out[0]), np.nanmax(later, initial=0)
    reach = [max(0, 0.97 * low), 1.03 * (high or first.held_out[0])]
    by_step = alt.X("x:Q", title="step").scale(nice=False).axis(grid=False, tickCount=5)
    loss = alt.Y("y:Q", title="bits a character").scale(domain=reach, zero=False, nice=False)
    panels = {
        "Training loss": bands(lambda trial: trial.train, steps, by_step, loss),
        "Held-out loss": bands(lambda trial: trial.held_out, steps, by_step, loss),
    }
    if first.gradient:
        by_block = alt.X("x:Q", title="block, from input to output").scale(nice=False)
        panels["Gradient at the first step"] = bands(
            lambda trial: trial.gradient,
            range(len(first.gradient)),
            by_block.axis(grid=False, tickMinStep=1),
            alt.Y("y:Q", title="length"),
        )
    if first.entropy:
        entropy = alt.Y("y:Q", title="bits: 0 is all on one token")
        panels["Entropy of attention"] = bands(lambda trial: trial.entropy, steps, by_step, entropy)
    heading = title(comparison.title, look, "A line is the mean of the seeds; its band spans them.")
    return side_by_side(panels, look).properties(title=heading)

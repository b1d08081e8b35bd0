"""What each token of a text cost."""

import math

import altair as alt

from tokenglass.results.inference import Score
from tokenglass.results.labels import piece_text
from tokenglass.views.charts.parts import TOKEN_AXIS, chart_from, title, token_key
from tokenglass.views.look import Look
from tokenglass.views.registry import chart

LABEL = 13  # pixels that a token's name needs, on its side


@chart.register(Score)
def cost_chart(score: Score, look: Look) -> alt.LayerChart:
    y = alt.Y("nats:Q", title="nats").axis(tickCount=5)
    colour = alt.Color("measure:N", title=None)
    colour = colour.scale(domain=["cost", "entropy"], range=[look.warm, look.accent])
    if len(score.nats) * LABEL <= look.width:
        return _by_token(score, look).encode(y, colour)
    return _by_stretch(score, look).encode(y, colour)


def _by_token(score: Score, look: Look) -> alt.LayerChart:
    keys = [token_key(i + 1, piece_text(token.bytes)) for i, token in enumerate(score.located)]
    cost, entropy = (
        chart_from(
            {"token": key, "nats": nats, "measure": measure}
            for key, nats in zip(keys, values, strict=True)
        ).encode(alt.X("token:O", title=None, sort=None).axis(labelAngle=-90, **TOKEN_AXIS))
        for measure, values in [("cost", score.nats), ("entropy", score.entropy)]
    )
    dots = entropy.mark_circle(size=50, opacity=1, stroke=look.ground, strokeWidth=1)
    return (cost.mark_bar() + dots).properties(
        width=min(look.width, 40 * len(keys)), height=200, title=title("Cost by token", look)
    )


def _by_stretch(score: Score, look: Look) -> alt.LayerChart:
    """A text too long to label, as means over stretches a few pixels wide."""
    count = len(score.nats)
    size = math.ceil(4 * count / look.width)
    x = alt.X("token:Q").scale(domain=[1, count], nice=False).axis(grid=False, tickCount=4)
    cost, entropy = (
        chart_from(
            {"token": start + 1, "nats": values[start : start + size].mean(), "measure": measure}
            for start in range(0, count, size)
        ).encode(x)
        for measure, values in [("cost", score.nats), ("entropy", score.entropy)]
    )
    note = f"Each point is the mean of {size:,} tokens." if size > 1 else ""
    return (entropy.mark_line(strokeWidth=1) + cost.mark_line(strokeWidth=1.5)).properties(
        width=look.width, height=200, title=title("Cost by token", look, note)
    )

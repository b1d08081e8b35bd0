"""Charts that follow the residual stream down through the blocks."""

import altair as alt
import numpy as np

from tokenglass.results.inspection import Contrast, Lens
from tokenglass.results.labels import label
from tokenglass.views.charts import parts
from tokenglass.views.charts.parts import ROW, TOKEN_AXIS, chart_from, title, token_key
from tokenglass.views.look import MONO, Look

GUESS = 94  # pixels across a cell of the lens
MOST_GUESSES = 20
# Okabe and Ito's, which colour-blind readers tell apart.
HUES = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]


def guesses(lens: Lens, look: Look) -> alt.LayerChart:
    positions = range(len(lens.tokens))[-MOST_GUESSES:]
    cells = chart_from(
        {
            "depth": name,
            "column": token_key(position, lens.tokens[position]),
            "text": label(lens.top[depth][position][0]),
            "probability": lens.top_probabilities[depth, position, 0],
            "strong": lens.top_probabilities[depth, position, 0] > parts.STRONG,
        }
        for depth, name in enumerate(lens.depths)
        for position in positions
    ).encode(
        parts.columns_axis(None, orient="top", **TOKEN_AXIS | {"labelLimit": GUESS - 2}),
        alt.Y("depth:O", title=None, sort=None).axis(**parts.NAMES_AXIS),
    )
    shades = cells.mark_rect(stroke=look.ground).encode(
        alt.Color("probability:Q", scale=parts.colour_scale(look, 0, 1))
    )
    cut = len(positions) < len(lens.tokens)
    note = f"The last {len(positions)} of {len(lens.tokens):,} tokens." if cut else ""
    return (shades + parts.cell_text(cells, look, font=MONO, limit=GUESS - 4)).properties(
        width=GUESS * len(positions),
        height=ROW * len(lens.depths),
        title=title("The best guess after each token, at each depth", look, note),
    )


def stream_size(lens: Lens, look: Look) -> alt.Chart:
    sizes = lens.stream_size
    # The start token has a curve of its own, since it often grows far beyond the rest.
    curves = {"last token": sizes[:, -1], "median": np.median(sizes, axis=1), "start": sizes[:, 0]}
    rows = chart_from(
        {"depth": depth, "length": length, "of": name}
        for name, lengths in curves.items()
        for depth, length in zip(lens.depths, lengths, strict=True)
        if length > 0  # a log scale has no place for zero
    )
    colours = alt.Scale(domain=list(curves), range=[look.accent, look.warm, look.muted])
    lines = rows.mark_line(point=True).encode(
        _depth_axis(lens.depths),
        alt.Y("length:Q", title="length, on a log scale").scale(type="log").axis(grid=False),
        alt.Color("of:N", title=None, scale=colours),
    )
    return lines.properties(width=look.width, height=200, title=title("Size of the stream", look))


def drift(contrast: Contrast, look: Look) -> alt.LayerChart:
    furthest = sorted(np.argsort(contrast.cosines.min(axis=1))[: len(HUES)])
    keys = {w: token_key(contrast.positions[w, 0], contrast.words[w]) for w in furthest}
    rows = chart_from(
        {"depth": depth, "cosine": cosine, "token": key}
        for word, key in keys.items()
        for depth, cosine in zip(contrast.depths, contrast.cosines[word], strict=True)
    ).encode(_depth_axis(contrast.depths), alt.Y("cosine:Q").scale(zero=False).axis(tickCount=5))
    legend = alt.Legend(columns=3 if look.narrow else 6, **TOKEN_AXIS)
    domain = list(keys.values())
    colour = alt.Color("token:N", title=None, legend=legend).scale(domain=domain, range=HUES)
    shape = alt.Shape("token:N", title=None, legend=legend).scale(domain=domain)
    points = rows.mark_point(filled=True, size=50, opacity=1).encode(colour, shape)
    cut = len(keys) < len(contrast.words)
    note = f"The {len(keys)} of {len(contrast.words)} tokens that drift furthest." if cut else ""
    return (rows.mark_line().encode(colour) + points).properties(
        width=look.width,
        height=260,
        title=title("How alike a token's two vectors are", look, note),
    )


def _depth_axis(depths: list[str]) -> alt.X:
    short = "replace(replace(datum.value, 'block ', ''), 'embedding', 'emb.')"
    axis = alt.Axis(labelExpr=short, labelAngle=0, labelOverlap=True, labelSeparation=4)
    return alt.X("depth:O", title="after block", axis=axis).scale(domain=depths)

"""Charts of what is inside a model."""

import altair as alt
import numpy as np
from jaxtyping import Float

from tokenglass.results import wording
from tokenglass.results.inspection import Anatomy, Attribution, Contrast, Effects, HeadScores, Lens
from tokenglass.views.charts import depths
from tokenglass.views.charts.parts import (
    NAMES_AXIS,
    ROW,
    TOKEN_AXIS,
    chart_from,
    columns_axis,
    heatmap,
    signed_bars,
    title,
    token_key,
)
from tokenglass.views.look import Look
from tokenglass.views.registry import chart

chart.register(Contrast, depths.drift)


@chart.register(Lens)
def lens_chart(lens: Lens, look: Look) -> alt.VConcatChart:
    return _stacked(depths.guesses(lens, look), depths.stream_size(lens, look))


@chart.register(Attribution)
def attribution_chart(parts: Attribution, look: Look) -> alt.VConcatChart:
    named = _by_head(parts.heads) | {f"MLP {block}": v for block, v in enumerate(parts.mlps)}
    named |= {"embedding": parts.embedding, "biases": parts.biases}
    largest = _largest(named)
    if len(largest) < len(named):
        largest["all others"] = sum(v for name, v in named.items() if name not in largest)
    bars = signed_bars(largest, look, "added")
    grid = heatmap(parts.heads, _numbers(parts.heads), look, columns_axis("head"), "added")
    heading = f"The {wording.measure(parts)}: {parts.total:+.2f}"
    return _stacked(
        bars.properties(title=title(heading, look, "The parts that add or take the most.")),
        grid.properties(title=title("What each head adds", look)),
    )


@chart.register(HeadScores)
def head_scores_chart(scores: HeadScores, look: Look) -> alt.VConcatChart:
    kinds = {"Previous-token heads": scores.previous_token, "Induction heads": scores.induction}
    return _stacked(
        *(
            heatmap(
                shares, _numbers(shares), look, columns_axis("head"), "share of attention", False
            ).properties(title=title(kind, look))
            for kind, shares in kinds.items()
        )
    )


@chart.register(Effects)
def effects_chart(result: Effects, look: Look) -> alt.LayerChart | alt.VConcatChart:
    effects = result.effects
    heading = title(
        f"Change in the {wording.measure(result)}",
        look,
        f"From {result.baseline:.2f}, with {wording.intervention(result)}.",
    )
    if result.by == "head":
        grid = heatmap(effects, _numbers(effects), look, columns_axis("head"), "change")
        bars = signed_bars(_largest(_by_head(effects)), look, "change")
        return _stacked(
            grid.properties(title=heading), bars.properties(title=title("The largest", look))
        )
    if result.by == "position":
        keys = [token_key(position, text) for position, text in enumerate(result.tokens)]
        axis = columns_axis(None, labelAngle=-90, **TOKEN_AXIS)
        return heatmap(effects, keys, look, axis, "change").properties(title=heading)
    part = "MLP" if result.by == "mlp" else "block"
    named = {f"{part} {block}": value for block, value in enumerate(effects[:, 0])}
    return signed_bars(named, look, "change").properties(title=heading)


@chart.register(Anatomy)
def anatomy_chart(anatomy: Anatomy, look: Look) -> alt.LayerChart:
    rows = chart_from(
        {"part": part, "weights": count, "text": f"{count:,} ({count / anatomy.params:.0%})"}
        for part, count in anatomy.parts.items()
    ).encode(
        alt.X("weights:Q", axis=None),
        alt.Y("part:N", title=None, sort=None).axis(**NAMES_AXIS),
    )
    numbers = rows.mark_text(align="left", dx=6, aria=False).encode(text="text:N")
    return (rows.mark_bar() + numbers).properties(
        width=look.width - 140,
        height=(ROW + 6) * len(anatomy.parts),
        title=title(f"{anatomy.params:,} weights, by part", look),
    )


def _stacked(*charts: alt.Chart | alt.LayerChart) -> alt.VConcatChart:
    return alt.vconcat(*charts).resolve_scale(color="independent")


def _numbers(heads: Float[np.ndarray, "layer head"]) -> list[str]:
    return [str(head) for head in range(heads.shape[1])]


def _by_head(values: Float[np.ndarray, "layer head"]) -> dict[str, float]:
    return {f"head {block}.{head}": float(v) for (block, head), v in np.ndenumerate(values)}


def _largest(values: dict[str, float], most: int = 10) -> dict[str, float]:
    """The furthest from zero, in order from the highest to the lowest."""
    kept = sorted(values.items(), key=lambda item: -abs(item[1]))[:most]
    return dict(sorted(kept, key=lambda item: -item[1]))

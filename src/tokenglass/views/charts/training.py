"""The loss curve."""

import math

import altair as alt

from tokenglass.results.inference import bits
from tokenglass.results.training import Training
from tokenglass.views.charts.parts import chart_from, thinned, title
from tokenglass.views.look import Look
from tokenglass.views.registry import chart

TRAINING, HELD_OUT = "training", "held-out sample"
DASHES = [[1, 0], [1, 0], [1, 3], [4, 3], [10, 3]]  # two solid curves, then the baselines


@chart.register(Training)
def loss_chart(run: Training, look: Look) -> alt.LayerChart:
    to_bits = bits(run.val_tokens / run.val_chars)  # from nats a token to bits a character
    readings = [run.metrics[index] for index in thinned(len(run.metrics), 400)]
    last = max(run.steps, 1, *(reading.step for reading in readings))
    curves = {
        TRAINING: [(reading.step, reading.train_loss) for reading in readings],
        HELD_OUT: [(reading.step, reading.val_loss) for reading in readings],
    }
    # These are named in the legend, since they often lie too close for a label to fit between.
    for baseline in run.baselines:
        nats = baseline.bits_per_char / to_bits
        curves[f"{baseline.name}, {baseline.bits_per_char:.2f} bits"] = [(0, nats), (last, nats)]
    heights = [nats for points in curves.values() for _, nats in points if math.isfinite(nats)]
    top = 1.05 * max([run.ln_vocab, *heights])

    x = alt.X("step:Q").scale(domain=[0, last], nice=False)
    x = x.axis(grid=False, tickMinStep=1, tickCount=look.width // 80)
    y = alt.Y("nats:Q", title="nats a token").scale(domain=[0, top], nice=False).axis(grid=False)
    legend = alt.Legend(
        title=None, symbolSize=500, symbolOpacity=1, columns=2 if look.narrow else 5
    )
    colours = [look.warm, look.accent, *[look.muted] * len(run.baselines)]
    rows = chart_from(
        {"step": step, "nats": nats, "curve": curve}
        for curve, points in curves.items()
        for step, nats in points
    )
    lines = rows.mark_line(strokeWidth=1.6).encode(
        alt.Color("curve:N", legend=legend).scale(domain=list(curves), range=colours),
        alt.StrokeDash("curve:N", legend=legend).scale(domain=list(curves), range=DASHES),
    )

    start = chart_from([{"step": 0, "nats": run.ln_vocab}])
    layers = [lines, start.mark_point(size=70, color=look.ink, opacity=1)]
    notes = [f"The ring is ln V, {run.ln_vocab:.2f} nats, where a new model starts."]
    if run.val_loss is not None:
        end = chart_from([{"step": run.steps, "nats": run.val_loss}])
        layers += [end.mark_point(shape="diamond", size=120, filled=True, fill=look.ink, opacity=1)]
        notes.append(
            f"The diamond is the whole held-out text: {run.val_loss:.2f} nats a token, "
            f"{run.val_bits_per_char:.2f} bits a character."
        )

    # An unseen layer brings the second axis: the same heights, in other units.
    in_bits = alt.Y("bits:Q", title="bits a character").scale(domain=[0, top * to_bits], nice=False)
    unseen = chart_from([{"bits": 0}]).mark_rule(opacity=0, aria=False)
    both = alt.LayerChart(layer=layers).encode(x, y), unseen.encode(in_bits.axis(grid=False))
    return (
        alt.LayerChart(layer=both)
        .resolve_scale(y="independent")
        .properties(width=look.width - 20, height=320, title=title("Loss", look, *notes))
    )

"""The loss curve."""

import math

import altair as alt

from tokenglass.results.inference import bits
from tokenglass.results.training import Training
from tokenglass.views.charts.parts import chart_from, thinned, title
from tokenglass.views.look import Look
from tokenglass.views.registry import chart

TRAINING, HELD_OUT = "training", "held-out sample"


@chart.register(Training)
def loss_chart(run: Training, look: Look) -> alt.LayerChart:
    to_bits = bits(run.val_tokens / run.val_chars)  # from nats a token to bits a character
    readings = [run.metrics[index] for index in thinned(len(run.metrics), 400)]
    points = [
        {"step": reading.step, "nats": nats, "curve": curve}
        for reading in readings
        for curve, nats in [(TRAINING, reading.train_loss), (HELD_OUT, reading.val_loss)]
    ]
    levels = {baseline.name: baseline.bits_per_char / to_bits for baseline in run.baselines}
    heights = [run.ln_vocab, *levels.values()]
    heights += [nats for reading in readings for nats in (reading.train_loss, reading.val_loss)]
    top = 1.1 * max(filter(math.isfinite, heights))
    last = max(run.steps, 1, *(reading.step for reading in readings))
    width = look.width - 20

    x = alt.X("step:Q").scale(domain=[0, last], nice=False)
    x = x.axis(grid=False, tickMinStep=1, tickCount=width // 80)
    y = alt.Y("nats:Q", title="nats a token").scale(domain=[0, top], nice=False).axis(grid=False)
    colour = alt.Color("curve:N", title=None)
    colour = colour.scale(domain=[TRAINING, HELD_OUT], range=[look.warm, look.accent])
    layers = [chart_from(points).mark_line().encode(x, y, colour)]

    # The names are staggered along their lines, which can lie very close together.
    for place, (name, nats) in enumerate(levels.items()):
        text = name if look.narrow else f"{name}, {nats * to_bits:.2f} bits"
        step = last * (0.58 + 0.41 * place / max(len(levels) - 1, 1))
        level = chart_from([{"step": step, "nats": nats, "text": text}])
        layers += [
            level.mark_rule(color=look.muted, strokeDash=[4, 4]).encode(y),
            level.mark_text(align="right", dy=-8, color=look.muted).encode(x, y, text="text:N"),
        ]

    start = chart_from([{"step": 0, "nats": run.ln_vocab, "text": f"ln V = {run.ln_vocab:.2f}"}])
    layers += [
        start.mark_point(color=look.ink).encode(x, y),
        start.mark_text(align="left", dx=8, dy=-9).encode(x, y, text="text:N"),
    ]
    verdict = ""
    if run.val_loss is not None:
        end = chart_from([{"step": run.steps, "nats": run.val_loss}])
        diamond = end.mark_point(shape="diamond", size=110, filled=True, color=look.ink, opacity=1)
        layers.append(diamond.encode(x, y))
        verdict = (
            f"The diamond is the whole held-out text: {run.val_loss:.2f} nats a token, "
            f"{run.val_bits_per_char:.2f} bits a character."
        )

    # An unseen layer brings the second axis: the same heights, in other units.
    in_bits = alt.Y("bits:Q", title="bits a character").scale(domain=[0, top * to_bits], nice=False)
    second_axis = chart_from([{"bits": 0}]).mark_rule(opacity=0, aria=False)
    return (
        alt.layer(alt.layer(*layers), second_axis.encode(in_bits.axis(orient="right", grid=False)))
        .resolve_scale(y="independent")
        .properties(width=width, height=340, title=title("Loss", look, verdict))
    )

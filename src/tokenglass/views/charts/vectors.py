"""Charts of word vectors."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import altair as alt
import numpy as np
from jaxtyping import Float

from tokenglass.errors import require
from tokenglass.results.labels import label
from tokenglass.results.vectors import (
    Analogy,
    Cloud,
    Evaluation,
    Lesson,
    Neighbour,
    Neighbours,
    PmiFit,
    VectorTraining,
)
from tokenglass.views.charts.parts import (
    NAMES_AXIS,
    ROW,
    TOKEN_AXIS,
    chart_from,
    thinned,
    title,
    token_key,
)
from tokenglass.views.look import MONO, Look
from tokenglass.views.registry import chart

LETTER, LINE = 6.8, 14  # pixels across and down that a label's character takes


@chart.register(VectorTraining)
def loss_chart(run: VectorTraining, look: Look) -> alt.LayerChart:
    require(run.curve, "The SVD has no loss to chart: save its cloud instead.")
    curve = [run.curve[index] for index in thinned(len(run.curve), 400)]
    x = alt.X("epochs:Q").scale(nice=False).axis(grid=False, tickCount=look.width // 100)
    y = alt.Y("nats:Q", title="nats a pair").scale(zero=False)
    line = chart_from({"epochs": epochs, "nats": nats} for epochs, nats in curve).mark_line()
    start = chart_from([{"epochs": 0, "nats": run.losses[0]}]).mark_point(color=look.ink, size=70)
    note = (
        f"The ring is the untrained vectors: {run.settings['negatives'] + 1} ln 2, or "
        f"{run.losses[0]:.2f} nats. The mean over the last epoch is {run.losses[-1]:.2f}."
    )
    both = alt.LayerChart(layer=[line, start]).encode(x, y)
    return both.properties(width=look.width, height=280, title=title("Loss", look, note))


@chart.register(Neighbours)
def neighbours_chart(near: Neighbours, look: Look) -> alt.LayerChart:
    bars = _cosines(near.neighbours, [], look, look.width - 120)
    return bars.properties(title=title(f"Near {label(near.word)}", look))


@chart.register(Analogy)
def analogy_chart(analogy: Analogy, look: Look) -> alt.ConcatChart:
    inputs = [analogy.a, analogy.b, analogy.c]
    width = look.width - 100 if look.narrow else look.width // 2 - 110
    sides = [
        _cosines(answers, inputs, look, width).properties(title=f"Inputs {rule}")
        for rule, answers in [("excluded", analogy.excluded), ("allowed", analogy.allowed)]
    ]
    question = title("{} : {} :: {} : ?".format(*map(label, inputs)), look, "Inputs are in orange.")
    both = alt.ConcatChart(concat=sides, columns=1 if look.narrow else 2, title=question)
    return both.resolve_scale(x="shared")


def _cosines(
    neighbours: Sequence[Neighbour], inputs: list[str], look: Look, width: int
) -> alt.LayerChart:
    rows = chart_from(
        {"word": token_key(n.id, n.word), "cosine": n.cosine, "input": n.word in inputs}
        for n in neighbours
    ).encode(alt.Y("word:N", sort=None, title=None).axis(**NAMES_AXIS | TOKEN_AXIS))
    least = min([0, *(neighbour.cosine for neighbour in neighbours)])
    bars = rows.mark_bar().encode(
        alt.X("cosine:Q").scale(domain=[least, 1]).axis(tickCount=width // 70),
        color=alt.condition("datum.input", alt.value(look.warm), alt.value(look.accent)),
    )
    numbers = rows.mark_text(align="right", x=width + 40, aria=False)
    numbers = numbers.encode(alt.Text("cosine:Q", format=".3f"))
    return (bars + numbers).properties(width=width, height=ROW * len(neighbours))


@chart.register(Lesson)
def lesson_chart(lesson: Lesson, look: Look) -> alt.Chart:
    rows = [
        (token_key(k, verdict.word), when, value)
        for k, verdict in enumerate(lesson.verdicts)
        for when, value in [("before", verdict.verdict), ("after", verdict.verdict_after)]
    ]
    note = (
        "The first word is the neighbour, whose verdict should be 1. The impostors' should be 0. "
        f"The loss goes from {lesson.loss:.3f} to {lesson.loss_after:.3f} nats."
    )
    bars = _grouped(rows, "verdict, σ(v·u)", [look.muted, look.accent], look)
    return bars.properties(title=title(f"Beside {label(lesson.centre)}?", look, note))


@chart.register(Evaluation)
def evaluation_chart(evaluation: Evaluation, look: Look) -> alt.VConcatChart:
    require(evaluation.has_scores(), "Too few questions are covered to chart: give others.")
    sections = [score for file in evaluation.analogies for score in (file, *file.sections)]
    shares = [
        (token_key(k, "") + score.name, scoring, getattr(score, scoring))
        for k, score in enumerate(sections)
        for scoring in ("excluded", "allowed", "baseline")
        if score.covered
    ]
    correlations = [
        (token_key(k, "") + file.name, kind, value)
        for k, file in enumerate(evaluation.similarities)
        for kind, value in [("Spearman", file.spearman), ("Pearson", file.pearson)]
        if value is not None
    ]
    panels = [
        _grouped(rows, axis, [look.accent, look.warm, look.muted], look).properties(title=name)
        for name, axis, rows in [
            ("Analogies", "share right", shares),
            ("Similarities", "correlation with the ratings", correlations),
        ]
        if rows
    ]
    return alt.VConcatChart(vconcat=panels).resolve_scale(
        color="independent", yOffset="independent"
    )


def _grouped(
    rows: list[tuple[str, str, float]], axis: str, colours: list[str], look: Look
) -> alt.Chart:
    """For each name, a bar of each kind, on a scale that ends at 1."""
    width, least = look.width - 100, min(0, *(value for _, _, value in rows))
    bars = chart_from({"name": name, "kind": kind, "value": value} for name, kind, value in rows)
    bars = bars.mark_bar().encode(
        alt.X("value:Q", title=axis).scale(domain=[least, 1]).axis(tickCount=width // 70),
        alt.Y("name:N", sort=None, title=None).axis(**NAMES_AXIS | TOKEN_AXIS),
        alt.YOffset("kind:N", sort=None),
        alt.Color("kind:N", sort=None, title=None).scale(range=colours),
    )
    return bars.properties(width=width, height=alt.Step(11))


@chart.register(PmiFit)
def pmi_chart(fit: PmiFit, look: Look) -> alt.LayerChart:
    values = [value for pair in fit.sample for value in (pair.shifted_pmi, pair.dot)]
    ends = [math.floor(min(values)), math.ceil(max(values))]
    x = alt.X("pmi:Q", title=f"PMI − {fit.shift:.2f}, from the counts").scale(domain=ends)
    y = alt.Y("dot:Q", title="v·u, from the vectors").scale(domain=ends)
    pairs = chart_from(
        {"pmi": p.shifted_pmi, "dot": p.dot, "pair": f"{label(p.word)}, {label(p.context)}"}
        for p in fit.sample
    )
    dots = pairs.mark_circle(size=16, opacity=0.4).encode(description="pair:N")
    equal = chart_from({"pmi": end, "dot": end} for end in ends).mark_line(color=look.warm)
    note = (
        f"The correlation is {fit.correlation:.3f} over {fit.pairs:,} pairs, of which "
        f"{len(fit.sample):,} are drawn. On the line, the two are equal."
    )
    look = replace(look, width=(side := min(look.width, 440)))
    both = alt.LayerChart(layer=[dots, equal]).encode(x, y)
    return both.properties(width=side, height=side, title=title("Dot products", look, note))


@chart.register(Cloud)
def cloud_chart(cloud: Cloud, look: Look) -> alt.LayerChart:
    """The first two axes, at one scale, with a name for each point that has room for one."""
    places = cloud.points[:, :2] - cloud.points[:, :2].min(axis=0)
    places = 10 + places * (look.width - 60) / (places.max() or 1)  # now in pixels
    height = math.ceil(places[:, 1].max()) + 10

    colours = dict.fromkeys(range(len(places)), look.muted)
    if cloud.selected is not None:
        at = cloud.words.index(cloud.selected)
        near = np.flatnonzero(np.isin(cloud.ids, [n.id for n in cloud.neighbours[at]]))
        marked = {at: look.warm} | dict.fromkeys(near.tolist(), look.accent)
        colours = marked | colours | marked  # first in the order, and in their own colours
    names = _names({i: label(cloud.words[i]) for i in colours}, places, look.width)

    def axis(n: int, length: int) -> dict:
        name = f"axis {n + 1}: {cloud.variance[n]:.1%} of the variance"
        bare = alt.Axis(labels=False, ticks=False, grid=False)
        return {"title": name, "axis": bare, "scale": alt.Scale(domain=[0, length], nice=False)}

    dots = chart_from(
        {"x": x, "y": y, "colour": colours[i], "named": i in names}
        for i, (x, y) in enumerate(places)
    ).mark_circle(size=14, aria=False)
    dots = dots.encode(opacity=alt.condition("datum.named", alt.value(1), alt.value(0.25)))
    words = chart_from(
        {"x": x, "y": places[i, 1], "colour": colours[i], "word": label(cloud.words[i])}
        for i, x in names.items()
    ).mark_text(align="left", font=MONO)
    return (
        alt.LayerChart(layer=[dots, words.encode(text="word:N")])
        .encode(alt.X("x:Q", **axis(0, look.width)), alt.Y("y:Q", **axis(1, height)))
        .encode(alt.Color("colour:N", scale=None))
        .properties(width=look.width, height=height, title=title("Word vectors", look))
    )


def _names(
    words: dict[int, str], places: Float[np.ndarray, "word 2"], width: int
) -> dict[int, float]:
    """Where the name of each point begins, for those that fit. The earlier have first choice."""
    starts: dict[int, float] = {}
    taken: list[tuple[float, float, float]] = []  # left, right and level
    for index, word in words.items():
        x, y = places[index].tolist()
        length = LETTER * sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in word)
        for left in (x + 4, x - 4 - length):
            right = left + length
            clear = (right + 8 < a or b + 8 < left or abs(y - at) > LINE for a, b, at in taken)
            if left >= 0 and right <= width and all(clear):
                taken.append((left, right, y))
                starts[index] = left
                break
    return starts

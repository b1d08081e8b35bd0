"""Pages of word vectors, and the data of their two browser views."""

import numpy as np

from tokenglass.results.labels import label
from tokenglass.results.vectors import (
    Analogy,
    Cloud,
    Evaluation,
    Lesson,
    Neighbours,
    PmiFit,
    VectorTraining,
)
from tokenglass.views.blocks import Block, Figures, Heading, Note, Page, Table, View
from tokenglass.views.registry import chart_of, page

MOST_NUMBERS = 320_000  # in a cloud's dense rows; a larger table would swell the page


def cloud_view(cloud: Cloud) -> View:
    """For js/cloud.js. A neighbour is an index into `words`, running on into `others`."""
    others = {n.id: n.word for row in cloud.neighbours for n in row}
    for id in (ids := cloud.ids.tolist()):
        others.pop(id, None)
    index = {id: at for at, id in enumerate([*ids, *others])}
    data = {
        "words": cloud.words,
        "ids": ids,
        "counts": cloud.counts,
        "points": cloud.points,
        "variance": cloud.variance,
        "dim": cloud.dim,
        "vocab_size": cloud.vocab_size,
        "selected": cloud.selected,
        "others": list(others.values()),
        "neighbours": np.array([[index[n.id] for n in row] for row in cloud.neighbours], int),
        "cosines": np.array([[n.cosine for n in row] for row in cloud.neighbours]),
    }
    if cloud.rows is not None and cloud.rows.size <= MOST_NUMBERS:
        data["rows"] = cloud.rows
    if cloud.replay:
        data["replay"] = {
            "epochs": [frame.epochs for frame, _ in cloud.replay],
            "losses": [frame.loss for frame, _ in cloud.replay],
            "variance": [then.variance for _, then in cloud.replay],
            "points": np.stack([then.points for _, then in cloud.replay]),
        }
    return View("cloud", data)


def lesson_view(lesson: Lesson) -> View:
    """For js/lesson.js. `rows` and `moves` hold the centre's, and then one for each verdict."""
    figures = ("word", "real", "dot", "verdict", "loss", "verdict_after")
    data = {
        "centre": lesson.centre,
        "id": lesson.id,
        "vocab_size": len(lesson.one_hot),
        "rate": lesson.rate,
        "loss": lesson.loss,
        "loss_after": lesson.loss_after,
        "verdicts": [{name: getattr(v, name) for name in figures} for v in lesson.verdicts],
        "rows": np.stack([lesson.row, *(verdict.context for verdict in lesson.verdicts)]),
        "moves": np.stack([lesson.move, *(verdict.move for verdict in lesson.verdicts)]),
    }
    return View("lesson", data)


@page.register(Cloud)
def cloud_page(cloud: Cloud) -> Page:
    blocks: list[Block] = [cloud_view(cloud)]
    if cloud.replay:
        blocks.append(Note("During a replay, the neighbours are those of the finished vectors."))
    return Page(
        "Word vectors",
        "Words that keep the same company lie close together. Drag to turn the cloud, and click a "
        "word for its neighbours. The picture is only a shadow of the space, so the neighbours, "
        "found in every dimension, need not be the nearest points here.",
        blocks,
    )


@page.register(Lesson)
def lesson_page(lesson: Lesson) -> Page:
    return Page(
        "One lesson",
        "Skip-gram is this one step, taken millions of times. Here it is taken on a copy, so the "
        "vectors stay as they are. Go through the four parts by clicking, or with the arrow keys.",
        [lesson_view(lesson)],
    )


@page.register(VectorTraining)
def training_page(run: VectorTraining) -> Page:
    figures = {"words": f"{run.vocab_size:,}", "dimensions": f"{run.settings['dim']:,}"}
    figures |= {"pairs": f"{run.pairs:,}", "seconds": f"{run.seconds:,.1f}"}
    return Page(
        "Training word vectors",
        "Untrained vectors give every verdict one half, which costs ln 2 each. Much of the first "
        "fall is only learning that most pairs are impostors. The rest is learning the words.",
        [Figures(figures), chart_of(run) if run.curve else Note("The SVD has no loss to chart.")],
    )


@page.register(Neighbours)
def neighbours_page(near: Neighbours) -> Page:
    return Page(
        f"Near {label(near.word)}",
        "The words whose vectors lie at the smallest angle to this one. A cosine of 1 is the same "
        "direction, and 0 is a right angle.",
        [chart_of(near)],
    )


@page.register(Analogy)
def analogy_page(analogy: Analogy) -> Page:
    a, b, c, answer = map(label, (analogy.a, analogy.b, analogy.c, analogy.answer))
    return Page(
        f"{a} : {b} :: {c} : {answer}",
        f"The words nearest to {b} − {a} + {c}. Analogies are usually scored with those three "
        "ruled out, and that flatters them: when allowed, one of the three often wins.",
        [chart_of(analogy)],
    )


@page.register(Evaluation)
def evaluation_page(evaluation: Evaluation) -> Page:
    def columns(first: str, *figures: str) -> dict[str, str]:
        return {first: "text"} | dict.fromkeys(["covered", *figures], "number")

    blocks: list[Block] = [chart_of(evaluation)] if evaluation.has_scores() else []
    for file in evaluation.analogies:
        rows = [score.cells() for score in (file, *file.sections)]
        blocks += [
            Heading("Analogies"),
            Table(columns("", "excluded", "allowed", "baseline"), rows),
        ]
    if rows := [file.cells() for file in evaluation.similarities]:
        blocks += [Heading("Similarities"), Table(columns("", "Spearman", "Pearson"), rows)]
    return Page(
        "Scores of word vectors",
        "Only questions whose words all have vectors are covered. An analogy is scored with its "
        "three input words excluded, and with them allowed. The baseline does no arithmetic: it "
        "answers with the word nearest to the third.",
        blocks,
    )


@page.register(PmiFit)
def pmi_page(fit: PmiFit) -> Page:
    figures = {"correlation": f"{fit.correlation:.3f}"}
    figures[f"pairs that meet at least {fit.min_count:g} times"] = f"{fit.pairs:,}"
    columns = {"word": "token", "context": "token"}
    columns |= dict.fromkeys(["meet", "shifted PMI", "v·u"], "number")
    return Page(
        "The counts underneath",
        "Skip-gram never builds a table of counts, yet its loss is least when each dot product "
        "equals the pair's pointwise mutual information (PMI), less the logarithm of the number "
        "of impostors. With few dimensions, it can only come close.",
        [Figures(figures), chart_of(fit), Table(columns, [p.cells() for p in fit.examples()])],
    )

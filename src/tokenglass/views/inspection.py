"""Pages of what is inside a model."""

import numpy as np
from jaxtyping import Float

from tokenglass.results import wording
from tokenglass.results.inspection import (
    Anatomy,
    Attribution,
    Contrast,
    Effects,
    HeadScores,
    Lens,
    Trace,
)
from tokenglass.results.labels import label
from tokenglass.views.attention import DECIMALS, attention_view
from tokenglass.views.blocks import Chart, Figures, Heading, Note, Page, Quote, Table, View
from tokenglass.views.registry import chart_of, page


@page.register(Trace)
def trace_page(trace: Trace) -> Page:
    view = attention_view(trace)
    if view is None:
        shapes = [(name, " × ".join(map(str, array.shape))) for name, array in trace.items()]
        return Page(
            "Attention",
            "This trace holds no attention pattern, so there is none to draw. Trace the text "
            'again with only="pattern" (--only pattern), or with no such limit. It holds these:',
            [Table({"activation": "token", "shape": "number"}, shapes)],
        )
    return Page(
        "Attention",
        "In each head, every token (a query, one row) shares out its attention among itself and "
        "the tokens before it (the keys). Click a head to enlarge it. Point at a token or a "
        "cell, or use the arrow keys, to see that row over the sentence.",
        [view, Note(f"Each weight is the model's own, rounded to {DECIMALS} decimals.")],
    )


@page.register(Lens)
def lens_page(lens: Lens) -> Page:
    from tokenglass.views.charts.depths import stream_size

    data = {
        "tokens": lens.tokens,
        "depths": lens.depths,
        "top": lens.top,
        "top_probabilities": lens.top_probabilities,
        "stream_size": lens.stream_size,
    }
    return Page(
        "Logit lens",
        "What the model would guess after each token, if it stopped at each depth. Read a column "
        "downwards to watch a guess form. An underlined guess is the token that did come next.",
        [View("lens", data), Chart(lambda look: stream_size(lens, look))],
    )


@page.register(Attribution)
def attribution_page(parts: Attribution) -> Page:
    sums = {
        "in all": parts.total,
        "heads": parts.heads.sum(),
        "MLPs": parts.mlps.sum(),
        "embedding": parts.embedding,
        "biases": parts.biases,
    }
    return Page(
        "Attribution",
        f"What each part adds directly to the {wording.measure(parts)}, after this text. Blue "
        "writes for it and orange against it, and the parts sum to the whole.",
        [
            Quote(wording.sentence(parts.tokens)),
            Figures({name: f"{value:+.2f}" for name, value in sums.items()}),
            chart_of(parts),
        ],
    )


@page.register(HeadScores)
def head_scores_page(scores: HeadScores) -> Page:
    figures = {
        "strongest previous-token head": _strongest(scores.previous_token),
        "strongest induction head": _strongest(scores.induction),
    }
    return Page(
        "Kinds of head",
        "A previous-token head looks one place back. An induction head looks at whatever followed "
        "this token the last time, and so lets the model copy. Head 4.11 is block 4, head 11.",
        [Figures(figures), chart_of(scores)],
    )


def _strongest(scores: Float[np.ndarray, "layer head"]) -> str:
    block, head = np.unravel_index(scores.argmax(), scores.shape)
    return f"{block}.{head} ({scores.max():.2f})"


@page.register(Effects)
def effects_page(effects: Effects) -> Page:
    change = f"How far the {wording.measure(effects)} moves with {wording.intervention(effects)}."
    text = wording.sentence(effects.tokens)
    if effects.clean_tokens is None:
        return Page(
            "Ablation",
            f"{change} Orange marks the parts that it needs: it falls without them.",
            [Quote(text), Figures({"untouched": f"{effects.baseline:.2f}"}), chart_of(effects)],
        )
    return Page(
        "Patching",
        f"{change} Each patch copies one activation from the clean prompt into the corrupted one.",
        [
            Quote(wording.sentence(effects.clean_tokens), "clean"),
            Quote(text, "corrupted"),
            Figures({"clean": f"{effects.clean:.2f}", "corrupted": f"{effects.baseline:.2f}"}),
            chart_of(effects),
        ],
    )


@page.register(Contrast)
def contrast_page(contrast: Contrast) -> Page:
    rows = [
        (label(word), f"{a}, {b}", *(f"{c:.3f}" for c in (cosines[0], cosines.min(), cosines[-1])))
        for word, (a, b), cosines in zip(
            contrast.words, contrast.positions, contrast.cosines, strict=True
        )
    ]
    numbers = dict.fromkeys(["positions", "first cosine", "lowest", "last"], "number")
    return Page(
        "Two sentences",
        "A token starts from the same row of the table in both sentences, and each block mixes in "
        "more of its context. A cosine of 1 means that its two vectors still point the same way.",
        [
            contrast_view(contrast),
            chart_of(contrast),
            Table({"token": "token"} | numbers, rows),
        ],
    )


def contrast_view(contrast: Contrast) -> View:
    sentences = [
        {"tokens": tokens, "compared": compared, "next": guesses}
        for tokens, compared, guesses in zip(
            contrast.tokens, contrast.positions.T.tolist(), contrast.next, strict=True
        )
    ]
    return View("contrast", {"sentences": sentences})


@page.register(Anatomy)
def anatomy_page(anatomy: Anatomy) -> Page:
    settings = [(name, str(value)) for name, value in anatomy.config.items()]
    snapshots = ", ".join(map(str, anatomy.snapshots))
    return Page(
        "Anatomy",
        "Where the model keeps its weights. In a small model the table of tokens takes a large "
        "share; as models widen, the blocks outgrow it.",
        [
            Figures({"weights": f"{anatomy.params:,}", "family": anatomy.family}),
            chart_of(anatomy),
            Heading("Shape"),
            Table({"setting": "token", "value": "token"}, settings),
            *([Note(f"Snapshots at steps {snapshots}.")] if snapshots else []),
        ],
    )

"""The page of a scored text."""

import numpy as np

from tokenglass.results.inference import Score
from tokenglass.results.labels import piece_text
from tokenglass.views.blocks import Figures, Page, View
from tokenglass.views.registry import chart_of, page


@page.register(Score)
def score_page(score: Score) -> Page:
    figures = {
        "bits a character": f"{score.bits_per_char:.2f}",
        "nats a token": f"{score.nats_per_token:.2f}",
        "perplexity": f"{score.perplexity:,.1f}",
        "log-probability": f"{score.log_probability:,.1f}",
    }
    return Page(
        "Surprise",
        "The stronger a token's tint, the less the model expected it. Point at one, or use the "
        "arrow keys, to see what it expected instead. Entropy is how unsure it was beforehand.",
        [Figures(figures), surprise_view(score), chart_of(score)],
    )


def surprise_view(score: Score) -> View:
    data = {
        "texts": [token.text for token in score.located],
        "ids": np.array([token.id for token in score.located]),
        "names": score.names | {token.id: piece_text(token.bytes) for token in score.located},
        "nats": score.nats,
        "entropy": score.entropy,
        "top_ids": score.top_ids,
        "top_probabilities": score.top_probabilities,
    }
    return View("surprise", data)

"""The Surprise screen."""

import numpy as np

from tokenglass.inference.scoring import CANDIDATES, score_texts
from tokenglass.inference.surprise import Window, measure
from tokenglass.lab.bench import Bench
from tokenglass.lab.questions import Answer, question
from tokenglass.model.language_model import LanguageModel
from tokenglass.views.inference import surprise_view

FIGURES = ("bits_per_char", "nats_per_token", "perplexity")


@question
def score(bench: Bench, model: str, text: str, step: int | None = None) -> Answer:
    edition = bench.open(model, step)
    scored = score_texts(edition.core, [text])[0]
    bench.warm_up(edition.core, _compile_score, longest=128)
    figures = {name: getattr(scored, name) for name in FIGURES}
    return figures | {"step": edition.step, "view": surprise_view(scored).data}


def _compile_score(model: LanguageModel, length: int) -> None:
    measure(model, [Window(np.zeros(length + 1, np.int32), 0)], CANDIDATES)

"""Finds two known kinds of head, by showing the model random tokens twice over."""

import numpy as np

from tokenglass.errors import require
from tokenglass.inspection.prompt import Prompt
from tokenglass.inspection.tracing import record
from tokenglass.model.language_model import LanguageModel
from tokenglass.results.inspection import HeadScores

LENGTH, TRIALS = 39, 4


def head_scores(model: LanguageModel, seed: int = 0) -> HeadScores:
    """Random tokens have no grammar, so all that a head can go by is position and repetition."""
    require(seed >= 0, f"--seed is {seed}: use 0 or more.")
    require(
        model.config.context >= 7,
        "This model's context is too short for a repeat: it needs 7 tokens.",
    )
    random = np.random.default_rng(seed)
    ordinary = model.tokenizer.ordinary_ids()
    length = min(LENGTH, (model.config.context - 1) // 2, len(ordinary))

    patterns = []
    for _ in range(TRIALS):
        once = random.choice(ordinary, length, replace=False)
        ids = np.concatenate([[model.tokenizer.start_id], once, once]).astype(np.int32)
        activations, _ = record(model, Prompt("", ids, [], ids), ("pattern",))
        patterns.append(list(activations.values()))
    mean = np.mean(patterns, axis=0)  # layer × head × query × key

    # The first token's predecessor is the start token, where idle heads rest: leave it out.
    queries, repeats = np.arange(2, 2 * length + 1), np.arange(length + 1, 2 * length + 1)
    return HeadScores(
        previous_token=mean[..., queries, queries - 1].mean(-1),
        induction=mean[..., repeats, repeats - length + 1].mean(-1),
    )

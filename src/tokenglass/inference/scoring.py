"""The surprise meter."""

from collections.abc import Sequence

import numpy as np

from tokenglass.errors import require
from tokenglass.inference import room
from tokenglass.inference.surprise import cut_windows, longest_window, measure
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.probes import Probe, no_probe
from tokenglass.results.inference import Score, bits, perplexity
from tokenglass.text.vocabulary import Ids, to_bytes

CANDIDATES = 5


def score_texts(
    model: LanguageModel, texts: Sequence[str], stride: int | None = None, probe: Probe = no_probe
) -> list[Score]:
    tokenizer = model.tokenizer
    encoded = encode_texts(model, texts, room.SCORED_TOKEN)
    measured = measure_texts(model, encoded, stride, CANDIDATES, probe)

    scores = []
    for text, ids, (nats, entropy, top_ids, odds) in zip(texts, encoded, measured, strict=True):
        total = float(nats.sum(dtype=np.float64))
        scores.append(
            Score(
                text=text,
                log_probability=-total,
                nats_per_token=total / len(ids),
                perplexity=perplexity(total / len(ids)),
                **rates(total, text),
                nats=nats,
                entropy=entropy,
                top_ids=top_ids,
                top_probabilities=odds,
                located=tokenizer.locate(text, ids),
                names={token: tokenizer.token_text(token) for token in np.unique(top_ids).tolist()},
            )
        )
    return scores


def rates(nats: float, text: str) -> dict[str, float]:
    """A text's cost in the units that do not depend on the tokenizer."""
    size = len(to_bytes(text))
    return {"bits_per_char": bits(nats) / len(text), "bits_per_byte": bits(nats) / size}


def encode_texts(model: LanguageModel, texts: Sequence[str], bytes_a_token: int) -> list[Ids]:
    """The tokens of each text, if there is room for a result of that size."""
    require(texts and all(texts), "The text is empty: give something to score.")
    encoded = model.tokenizer.encode_all(texts)
    require(all(map(len, encoded)), "This model's tokenizer finds no token in the text: give more.")
    tokens, window = sum(map(len, encoded)), longest_window(model.config)
    window = min(window, max(map(len, encoded)))
    room.require_room(
        model.config,
        room.attending(model.config, window, window) + tokens * bytes_a_token,
        f"Scoring {tokens:,} tokens",
        "score the text in parts, or ask for one figure with --by row",
    )
    return encoded


def measure_texts(
    model: LanguageModel, encoded: list[Ids], stride: int | None, top: int, probe: Probe
) -> list[tuple[np.ndarray, ...]]:
    """What `measure` gives, for each text.

    Past the context, windows move on by `stride`: by default half, so no token is read cold.
    """
    longest = longest_window(model.config)
    stride = longest // 2 if stride is None else stride
    require(
        1 <= stride <= longest, f"--stride is {stride}: use 1 to {longest}, the window's length."
    )
    columns = measure(model, cut_windows(model, encoded, stride), top, probe)
    ends = np.cumsum([len(ids) for ids in encoded])[:-1]
    return list(zip(*(np.split(column, ends) for column in columns), strict=True))

"""A text made ready for inspection, and the tokens that may follow it."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from tokenglass.errors import TokenglassError, require
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import bucket
from tokenglass.results.inference import Candidate
from tokenglass.results.labels import piece_text
from tokenglass.text.vocabulary import Ids

Target = str | int  # a token's text, or its id


class Prompt(NamedTuple):
    text: str
    ids: Ids  # the start token first
    tokens: list[str]
    padded: Ids  # with more after the end, where the causal mask hides it


def read_prompt(model: LanguageModel, text: str) -> Prompt:
    require(text, "The text is empty: give a few words to follow through the model.")
    ids = np.append(model.tokenizer.start_id, model.tokenizer.encode(text)).astype(np.int32)
    context = model.config.context
    require(
        len(ids) <= context,
        f"The text has {len(ids) - 1:,} tokens, but this model reads only {context - 1:,} after "
        "the start token: shorten it. (`score` takes any length.)",
    )
    padding = bucket(len(ids), context, per_doubling=4) - len(ids)
    return Prompt(text, ids, [token_text(model, token) for token in ids], np.pad(ids, (0, padding)))


def token_text(model: LanguageModel, token: int | np.integer) -> str:
    return piece_text(model.tokenizer.piece(int(token)))


def single_token(model: LanguageModel, target: Target) -> int:
    if not isinstance(target, str):
        model.tokenizer.decode([target])  # refuses an id that the model lacks
        return int(target)
    require(target, "The target is empty: give one token, with its leading space if it has one.")
    ids, spaced = model.tokenizer.encode_all([target, " " + target])
    if len(ids) == 1:
        return int(ids[0])
    parts = [token_text(model, token) for token in ids]
    remedy = (
        f"{' ' + target!r}, with the space," if len(spaced) == 1 else f"its first, {parts[0]!r},"
    )
    raise TokenglassError(
        f"{target!r} is {len(ids)} tokens, {parts}, not one: {remedy} would work."
    )


def candidates(
    model: LanguageModel, logits: Float[np.ndarray, " vocab"], count: int = 10
) -> list[Candidate]:
    odds = np.exp(logits.astype(np.float64) - logits.max())
    # Sorting a whole vocabulary takes milliseconds, so sort only those that can place.
    placing = np.flatnonzero(~(logits < np.partition(logits, -count)[-count]))
    best = placing[np.argsort(-logits[placing], kind="stable")[:count]].tolist()
    return [
        Candidate(token, token_text(model, token), float(odds[token] / odds.sum()))
        for token in best
    ]


def require_index(kind: str, index: int, count: int) -> None:
    require(0 <= index < count, f"This model has no {kind} {index}: choose from 0 to {count - 1}.")

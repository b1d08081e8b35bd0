"""A text made ready for inspection, and the tokens that may follow it."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from tokenglass.errors import TokenglassError, require
from tokenglass.inference import room
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import bucket
from tokenglass.results.inference import Candidate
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
    require_pass_fits(model, len(ids))
    padding = bucket(len(ids), context, per_doubling=4) - len(ids)
    tokens = list(map(model.tokenizer.token_text, ids))
    return Prompt(text, ids, tokens, np.pad(ids, (0, padding)))


def require_pass_fits(
    model: LanguageModel, length: int, kept: float = 0, remedy: str = "shorten the text"
) -> None:
    """`kept` counts the bytes that outlast the pass."""
    config, padded = model.config, bucket(length, model.config.context)
    working = room.attending(config, padded, padded) + room.guessing(config, padded)
    room.require_room(config, working + kept, f"Looking inside {length - 1:,} tokens", remedy)


def choose_targets(
    model: LanguageModel,
    logits: Float[np.ndarray, " vocab"],
    target: Target | None,
    versus: Target | None,
) -> tuple[int, int | None]:
    """Their ids. With no target, that of the token which the model itself would choose."""
    wanted = int(logits.argmax()) if target is None else _single_token(model, target)
    return wanted, None if versus is None else _single_token(model, versus)


def _single_token(model: LanguageModel, target: Target) -> int:
    if not isinstance(target, str):
        model.tokenizer.decode([target])  # refuses an id that the model lacks
        return int(target)
    require(target, "The target is empty: give one token, with its leading space if it has one.")
    ids, spaced = model.tokenizer.encode_all([target, " " + target])
    if len(ids) == 1:
        return int(ids[0])
    parts = [model.tokenizer.token_text(token) for token in ids]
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
    odds /= odds.sum()
    # Sorting a whole vocabulary takes milliseconds, so sort only those that can place.
    placing = np.flatnonzero(~(logits < np.partition(logits, -count)[-count]))
    best = placing[np.argsort(-logits[placing], kind="stable")[:count]].tolist()
    return [
        Candidate(token, model.tokenizer.token_text(token), float(odds[token])) for token in best
    ]


def require_index(kind: str, index: int, count: int) -> None:
    require(0 <= index < count, f"This model has no {kind} {index}: choose from 0 to {count - 1}.")

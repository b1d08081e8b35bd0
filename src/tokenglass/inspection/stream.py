"""Readings of the residual stream: the logit lens, and one word in two sentences."""

import re
from functools import partial

import jax
import numpy as np
from jax import Array
from jaxtyping import Float

from tokenglass.errors import require
from tokenglass.inspection.prompt import Prompt, candidates, read_prompt, token_text
from tokenglass.inspection.tour import Tour
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import compiled
from tokenglass.model.transformer import unembed
from tokenglass.model.weights import Weights
from tokenglass.results.inspection import Contrast, Lens


def _stream(
    model: LanguageModel, prompt: Prompt
) -> tuple[Float[np.ndarray, "depth pos width"], Float[np.ndarray, " vocab"]]:
    tour = Tour(model, prompt.ids)
    stream = [tour.blocks[0]["resid_pre"], *(kept["resid_post"] for kept in tour.blocks)]
    return np.stack(stream), tour.read_out(-1)["logits"][-1]


def _depths(config: Config) -> list[str]:
    return ["embedding", *(f"block {layer}" for layer in range(config.layers))]


def lens(model: LanguageModel, text: str, top: int = 5) -> Lens:
    """Sends the stream from each depth straight to the output, as if the model ended there."""
    require(
        1 <= top <= model.config.vocab_size, f"--top is {top}: use 1 to {model.config.vocab_size}."
    )
    prompt = read_prompt(model, text)
    stream, _ = _stream(model, prompt)
    padded = np.pad(stream, ((0, 0), (0, len(prompt.padded) - len(prompt.ids)), (0, 0)))
    guesses = [_guess(model.config, top, model.weights, resid) for resid in padded]
    probabilities, ids = (
        np.stack(part)[:, : len(prompt.ids)] for part in zip(*guesses, strict=True)
    )
    texts = [[[token_text(model, token) for token in best] for best in depth] for depth in ids]
    return Lens(
        prompt.tokens,
        _depths(model.config),
        texts,
        ids,
        probabilities,
        np.linalg.norm(stream, axis=-1),
    )


@partial(compiled, static_argnums=(0, 1))
def _guess(
    config: Config, top: int, weights: Weights, resid: Float[Array, "pos width"]
) -> tuple[Array, Array]:
    return jax.lax.top_k(jax.nn.softmax(unembed(config, weights, resid)), top)


def contrast(model: LanguageModel, first: str, second: str, word: str | None = None) -> Contrast:
    """Follows `word`, or every word that both sentences have, through the blocks in each."""
    prompts = read_prompt(model, first), read_prompt(model, second)
    here, there = (_word_positions(model, prompt, word) for prompt in prompts)
    shared = [key for key in here if key in there]
    require(
        shared,
        "These sentences have no word in common: give two that do, or name a part of one with "
        "--word.",
    )
    positions = np.array([(here[key], there[key]) for key in shared])

    (stream_a, logits_a), (stream_b, logits_b) = (_stream(model, prompt) for prompt in prompts)
    a, b = stream_a[:, positions[:, 0]], stream_b[:, positions[:, 1]]
    cosines = (a * b).sum(-1) / (np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1))
    return Contrast(
        tokens=(prompts[0].tokens, prompts[1].tokens),
        depths=_depths(model.config),
        words=[spelling for spelling, _ in shared],
        positions=positions,
        cosines=cosines.T.clip(-1, 1),
        next=(candidates(model, logits_a), candidates(model, logits_b)),
    )


def _word_positions(
    model: LanguageModel, prompt: Prompt, word: str | None
) -> dict[tuple[str, int], int]:
    """Where each word, and each repeat of it, ends: only its last token has seen all of it."""
    if word is None:
        found = list(re.finditer(r"\w+", prompt.text))
    else:
        word = word.strip()
        require(word, "--word is empty: name a word that both sentences have.")
        whole = re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", prompt.text, re.IGNORECASE)
        found = list(whole) or list(re.finditer(re.escape(word), prompt.text, re.IGNORECASE))
        require(found, f"{word!r} is not in {prompt.text!r}: name a word that both sentences have.")
    starts = [token.start for token in model.tokenizer.locate(prompt.text, prompt.ids[1:])]
    positions: dict[tuple[str, int], int] = {}
    for match in found:
        spelling = word or match[0]
        repeat = sum(earlier == spelling for earlier, _ in positions)
        positions[spelling, repeat] = int(np.searchsorted(starts, match.end()))
    return positions

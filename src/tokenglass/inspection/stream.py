"""Readings of the residual stream: the logit lens, and one word in two sentences."""

import re
from bisect import bisect_left
from collections import Counter
from functools import cache, partial

import jax
import numpy as np
from jax import Array
from jaxtyping import Float

from tokenglass.errors import require
from tokenglass.inference import room
from tokenglass.inspection.prompt import Prompt, candidates, read_prompt, require_pass_fits
from tokenglass.inspection.tour import Tour
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import bucket, compiled
from tokenglass.model.transformer import unembed
from tokenglass.model.weights import Weights
from tokenglass.results.inspection import Contrast, Lens


def lens(model: LanguageModel, text: str, top: int = 5) -> Lens:
    """Sends the stream from each depth straight to the output, as if the model ended there."""
    config, depths = model.config, _depths(model.config)
    require(1 <= top <= config.vocab_size, f"--top is {top}: use 1 to {config.vocab_size}.")
    prompt = read_prompt(model, text)
    length = len(prompt.ids)
    size = room.LENS_GUESS * len(depths) * length * top
    require_pass_fits(model, length, size, "shorten the text, or lower --top")

    stream = _stream(Tour(model, prompt.ids))
    padded = np.pad(stream, ((0, 0), (0, len(prompt.padded) - length), (0, 0)))
    ranks = bucket(top, config.vocab_size)
    guesses = [_guess(config, ranks, model.weights, resid) for resid in padded]
    probabilities, ids = (np.stack(part)[:, :length, :top] for part in zip(*guesses, strict=True))
    name = cache(model.tokenizer.token_text)
    texts = [[list(map(name, best)) for best in depth] for depth in ids.tolist()]
    return Lens(prompt.tokens, depths, texts, ids, probabilities, np.linalg.norm(stream, axis=-1))


def _stream(tour: Tour) -> Float[np.ndarray, "depth pos width"]:
    return np.stack([tour.blocks[0]["resid_pre"], *(kept["resid_post"] for kept in tour.blocks)])


def _depths(config: Config) -> list[str]:
    return ["embedding", *(f"block {layer}" for layer in range(config.layers))]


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

    tours = [Tour(model, prompt.ids) for prompt in prompts]
    a, b = (_stream(tour)[:, places] for tour, places in zip(tours, positions.T, strict=True))
    after_a, after_b = (candidates(model, tour.read_out(-1)["logits"][-1]) for tour in tours)
    cosines = (a * b).sum(-1) / (np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1))
    return Contrast(
        tokens=(prompts[0].tokens, prompts[1].tokens),
        depths=_depths(model.config),
        words=[spelling for spelling, _ in shared],
        positions=positions,
        cosines=cosines.T.clip(-1, 1),
        next=(after_a, after_b),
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
    repeats: Counter[str] = Counter()
    for match in found:
        spelling = word or match[0]
        positions[spelling, repeats[spelling]] = bisect_left(starts, match.end())
        repeats[spelling] += 1
    return positions

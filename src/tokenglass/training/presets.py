"""The presets, and how flags override them."""

import math
from dataclasses import replace
from typing import Any

from tokenglass.errors import require
from tokenglass.model.config import Config
from tokenglass.model.weights import count_weights
from tokenglass.text.tokenizer import Tokenizer
from tokenglass.training import auto
from tokenglass.training.head_start import can_be_wired
from tokenglass.training.material import Material
from tokenglass.training.recipe import Recipe
from tokenglass.training.settings import (
    LEARNING,
    MACHINE,
    SHAPE,
    SWITCHES,
    Settings,
)

Choices = dict[str, Any]


SCRIBE: Choices = {
    "layers": 2,
    "heads": 4,
    "width": 96,
    "context": 96,
    "mlp": "relu",
    "tied": False,
}
WALKTHROUGH: Choices = {"layers": 6, "heads": 8, "width": 512, "context": 256}
AUTO: Choices = {
    "positions": "rotary", "norm": "rms", "norm_gains": False, "embed_norm": True,
    "qk_norm": True, "mlp": "relu2", "biases": "attention", "norm_eps": 1e-6,
}  # fmt: skip
ROTARY_BASE = 1e6  # half of each head then barely turns, and can match tokens far apart


def grow_tokenizer(settings: Settings, material: Material) -> Tokenizer:
    def grown(merges: int) -> Tokenizer:
        tokenizer = Tokenizer.train(material.sample(), merges)
        material.notices.extend(tokenizer.ran_out(merges))
        return tokenizer

    if settings.chars or settings.merges is not None:
        return grown(settings.merges or 0)
    if settings.preset == "scribe":
        return grown(300)
    return auto.rounded(grown(auto.merges(settings, material.size)))


def choose_config(settings: Settings, vocab_size: int, text_tokens: int) -> Config:
    fixed = {"scribe": SCRIBE, "walkthrough": WALKTHROUGH}.get(settings.preset or "auto")
    choices = (fixed or AUTO) | settings.given(*SHAPE, *SWITCHES)
    if not fixed:
        choices = auto.shape(settings, vocab_size, text_tokens) | choices
        if choices["positions"] == "rotary":
            choices["rotary_base"] = ROTARY_BASE
    width, heads = choices["width"], choices["heads"]
    require(
        width % heads == 0,
        f"A width of {width} cannot be divided among {heads} heads: choose a --width that is a "
        "multiple of --heads.",
    )
    derived = {"kv_heads": heads, "head_width": width // heads, "mlp_width": 4 * width}
    return Config(vocab_size=vocab_size, **derived | choices)


def choose_recipe(settings: Settings, config: Config, text_tokens: int) -> Recipe:
    if settings.from_:
        recipe = _fine_tuning(settings, config)
    elif settings.preset == "scribe":
        recipe = Recipe(config.context, batch=8, optimiser="adam", learning_rate=0.0015)
    elif settings.preset == "walkthrough":
        recipe = Recipe(config.context, 4, "adam", learning_rate=0.0006, cooldown=0.7, warmup=20)
    else:
        recipe = auto.recipe(settings, config, text_tokens)
    if settings.optimiser not in (None, recipe.optimiser):
        # Muon's steps are sized by whole matrices and Adam's by single weights.
        scale = 10 if settings.optimiser == "muon" else 0.1
        recipe = replace(recipe, learning_rate=scale * recipe.learning_rate)
    require(
        not settings.head_start or (can_be_wired(config) and not settings.from_),
        "--head-start needs a new model with rotary positions, attention biases, norms before, 2 "
        "blocks, heads of 16 numbers and a context of 48 or more: use those, or leave it out.",
    )
    return replace(recipe, **settings.given(*LEARNING, *MACHINE))


def _fine_tuning(settings: Settings, config: Config) -> Recipe:
    """Small steps, smaller for a larger model, so that it keeps what it already knows."""
    context = settings.context or min(config.context, 128)
    require(
        context <= config.context,
        f"--context is {context}, but that model reads {config.context} tokens: use no more.",
    )
    rate = min(0.002, 1 / math.sqrt(count_weights(config)))
    return Recipe(context, 4, "adam", rate, cooldown=0.7, warmup=5, dropout=None, most_passes=4)

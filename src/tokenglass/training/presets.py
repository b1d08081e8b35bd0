"""The presets, and the rule by which `auto` fits a model to a text and a budget."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from tokenglass.errors import require
from tokenglass.hardware import cores
from tokenglass.model.config import Config
from tokenglass.model.weights import count_weights
from tokenglass.training.recipe import Recipe
from tokenglass.training.settings import (
    DEFAULT_SECONDS,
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
    "context": 128, "positions": "rotary", "norm": "rms", "norm_gains": False, "embed_norm": True,
    "qk_norm": True, "mlp": "relu2", "biases": "none", "norm_eps": 1e-6,
}  # fmt: skip

HEAD_WIDTH = 32
FLOPS_PER_CORE = 45e9  # what a training step gets from one core of an ordinary laptop
STEPS_PER_SECOND = 30
TOKENS_PER_WEIGHT = 2
MOST_PASSES = 30


def choose_merges(settings: Settings, text_bytes: int) -> int:
    if settings.chars or settings.merges is not None:
        return settings.merges or 0
    if settings.preset == "scribe":
        return 300
    # Each token must be seen often enough to be learned, and each makes every step slower.
    steps = settings.steps or STEPS_PER_SECOND * (settings.seconds or DEFAULT_SECONDS)
    return int(round(min(2 * math.sqrt(text_bytes), 320 * math.cbrt(steps), 8000), -1))


def choose_config(settings: Settings, vocab_size: int, text_tokens: int) -> Config:
    fixed = {"scribe": SCRIBE, "walkthrough": WALKTHROUGH}.get(settings.preset or "auto")
    choices = (fixed or AUTO) | settings.given(*SHAPE, *SWITCHES)
    if not fixed:
        choices = _auto_shape(settings, vocab_size, text_tokens) | choices
    width, heads = choices["width"], choices["heads"]
    require(
        width % heads == 0,
        f"A width of {width} cannot be divided among {heads} heads: choose a --width that is a "
        "multiple of --heads.",
    )
    derived = {"kv_heads": heads, "head_width": width // heads, "mlp_width": 4 * width}
    return Config(vocab_size=vocab_size, **derived | choices)


def _auto_shape(settings: Settings, vocab_size: int, text_tokens: int) -> dict[str, int]:
    """The widest model that will still see TOKENS_PER_WEIGHT tokens for each of its weights."""

    def layers(width: int) -> int:
        return settings.layers or int(np.clip(width // HEAD_WIDTH, 2, 12))

    def is_fed(width: int) -> bool:
        weights = 12 * layers(width) * width**2 + vocab_size * width
        tokens = [MOST_PASSES * text_tokens]
        if settings.steps:
            tokens.append(settings.steps * (settings.batch or 8) * (settings.context or 128))
        else:
            flops = (settings.seconds or DEFAULT_SECONDS) * FLOPS_PER_CORE * min(cores(), 4)
            tokens.append(int(flops / (6 * weights)))
        return min(tokens) >= TOKENS_PER_WEIGHT * weights

    width = settings.width or max(filter(is_fed, range(64, 1025, HEAD_WIDTH)), default=64)
    if settings.heads and not settings.width:  # rotation needs an even number in each head
        width += -width % (2 * settings.heads)
    group = settings.kv_heads or 1
    fitting = [heads for heads in range(group, width + 1, group) if width % (2 * heads) == 0]
    heads = min(fitting, key=lambda heads: abs(width / heads - HEAD_WIDTH), default=group)
    return {"width": width, "heads": heads, "layers": layers(width)}


def choose_recipe(settings: Settings, config: Config, text_tokens: int) -> Recipe:
    if settings.from_:
        recipe = _fine_tuning(settings, config)
    elif settings.preset == "scribe":
        recipe = Recipe(config.context, batch=8, optimiser="adam", learning_rate=0.0015)
    elif settings.preset == "walkthrough":
        recipe = Recipe(config.context, 4, "adam", learning_rate=0.0006, cooldown=0.7, warmup=20)
    else:
        recipe = Recipe(
            config.context,
            batch=8,
            optimiser="muon",
            learning_rate=0.02,
            cooldown=0.7,
            dropout=None,
            weight_decay=0.15,
            most_passes=MOST_PASSES,
        )
    if settings.optimiser not in (None, recipe.optimiser):
        # Muon's steps are sized by whole matrices and Adam's by single weights.
        scale = 10 if settings.optimiser == "muon" else 0.1
        recipe = replace(recipe, learning_rate=scale * recipe.learning_rate)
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

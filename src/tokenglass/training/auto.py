"""The rule by which `auto` fits a model to a text, a budget and this machine."""

import math
from collections.abc import Iterator

from tokenglass.model.config import Config
from tokenglass.model.weights import count_weights
from tokenglass.training.head_start import can_be_wired
from tokenglass.training.pace import flops_per_second
from tokenglass.training.recipe import Recipe
from tokenglass.training.settings import DEFAULT_SECONDS, Settings

STEPS_PER_SECOND = 30  # for the vocabulary, which is chosen before there is a model to time
PREPARING_SECONDS = 4
TOKENS_PER_WEIGHT = 2  # up to a million weights; from there it grows as their square root
MOST_PASSES = 30
BATCH, CONTEXT = 8, 128
WIDTHS = [*range(64, 256, 32), *range(256, 2049, 64)]


def merges(settings: Settings, text_bytes: int) -> int:
    """Each token must be seen often enough to be learned, and each makes every step slower."""
    steps = settings.steps or STEPS_PER_SECOND * (settings.seconds or DEFAULT_SECONDS)
    return int(round(min(2 * math.sqrt(text_bytes), 320 * math.cbrt(steps), 8000), -1))


def shape(settings: Settings, vocab_size: int, text_tokens: int) -> dict[str, int]:
    """The largest model that will still see enough tokens for each of its weights."""

    def is_fed(size: tuple[int, int]) -> bool:
        width, layers = size
        weights = 12 * layers * width**2 + vocab_size * width
        wanted = TOKENS_PER_WEIGHT * min(max(math.sqrt(weights / 1e6), 1), 10)
        return tokens_to_see(settings, weights, text_tokens) >= wanted * weights

    sizes = list(_sizes(settings))
    width, layers = max(filter(is_fed, sizes), default=sizes[0])
    if settings.heads and not settings.width:  # rotation needs an even number in each head
        width += -width % (2 * settings.heads)
    group, head_width = settings.kv_heads or 1, min(64, width // 2)
    fitting = [heads for heads in range(group, width + 1, group) if width % (2 * heads) == 0]
    heads = min(fitting, key=lambda heads: abs(width / heads - head_width), default=group)
    # A run by steps is sized by its windows, so they cannot also follow from its size.
    context = CONTEXT if settings.steps else max(CONTEXT, 1 << width.bit_length() - 1)
    return {"width": width, "heads": heads, "layers": layers, "context": context}


def _sizes(settings: Settings) -> Iterator[tuple[int, int]]:
    """Widths and depths, from the smallest up. They take turns to grow."""
    for width in [settings.width] if settings.width else WIDTHS:
        layers = min(max(width // 32, 2), 15)
        yield from ((width, settings.layers or depth) for depth in (layers, layers + 1))


def recipe(settings: Settings, config: Config, text_tokens: int) -> Recipe:
    weights = count_weights(config)
    tokens = tokens_to_see(settings, weights, text_tokens)
    windows = BATCH * CONTEXT * math.sqrt(tokens / 2e6) / config.context
    batch = settings.batch or (BATCH if settings.steps else 2 ** round(math.log2(max(windows, 4))))
    steps = tokens / (batch * config.context)
    # Many weights to a token of text could recite it; many steps would be decayed away.
    decay = max(min(0.15, 500 / steps), min(0.035 * weights / text_tokens, 0.6))
    return Recipe(
        config.context,
        batch,
        optimiser="muon",
        learning_rate=round(0.02 * min(1, math.sqrt(192 / config.width)), 4),
        cooldown=0.7,
        dropout=None,
        weight_decay=round(decay, 3),
        head_start=can_be_wired(config),
        kin=True,
        most_passes=MOST_PASSES,
    )


def tokens_to_see(settings: Settings, weights: int, text_tokens: int) -> float:
    """A token costs about six operations for each weight: two forwards, and four back."""
    if settings.steps:
        tokens: float = settings.steps * (settings.batch or BATCH) * (settings.context or CONTEXT)
    else:
        seconds = settings.seconds or DEFAULT_SECONDS
        stepping = max(seconds - PREPARING_SECONDS, seconds / 3)
        tokens = stepping * flops_per_second(settings.precision != "float32") / (6 * weights)
    return min(tokens, MOST_PASSES * text_tokens)

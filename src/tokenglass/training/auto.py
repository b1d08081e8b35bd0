"""The rule by which `auto` fits a model to a text, a budget and this machine."""

import math
from collections.abc import Iterator

from tokenglass.model.config import Config
from tokenglass.model.weights import count_weights
from tokenglass.text.tokenizer import Tokenizer
from tokenglass.training.budget import Budget
from tokenglass.training.head_start import can_be_wired
from tokenglass.training.pace import flops_per_second
from tokenglass.training.precision import has_kernel, is_gpu
from tokenglass.training.recipe import Recipe
from tokenglass.training.settings import DEFAULT_SECONDS, Settings

STEPS_PER_SECOND = 30  # for the vocabulary, which is chosen before there is a model to time
PREPARING_SECONDS = 6
TOKENS_PER_WEIGHT = 2.0  # up to a million weights; from there it grows as their square root
REREAD_TOKENS_PER_WEIGHT = 1  # past two passes, more weights do more than more passes
WEIGHTS_PER_TOKEN, SPARE_WEIGHTS = 5, 200_000  # at most, for a text: more would only recite it
OVERHEAD = 200_000  # weights that would cost what a token costs in even the smallest model
FEW_STEPS = 3000  # in so few, the weights change too fast for old gradients to stay true
BATCH, CONTEXT = 8, 128
FEWEST_WINDOWS = 4  # in a batch
WIDTHS = [*range(64, 256, 32), *range(256, 2049, 64)]


def merges(settings: Settings, text_bytes: int) -> int:
    """Each token must be seen often enough to be learned, and each makes every step slower."""
    steps = settings.steps or STEPS_PER_SECOND * _stepping_seconds(settings)
    return int(round(min(4 * math.sqrt(text_bytes), 480 * math.cbrt(steps), 8000), -1))


def rounded(tokenizer: Tokenizer) -> Tokenizer:
    """Cut to one of a few sizes, so that the code compiled for one text will serve the next."""
    merges = len(tokenizer.counts)
    excess = tokenizer.vocab_size % (1 << tokenizer.vocab_size.bit_length() - 3)
    return tokenizer.as_of(merges - excess) if excess < merges / 2 else tokenizer


def shape(settings: Settings, vocab_size: int, text_tokens: int) -> dict[str, int]:
    """The largest model that will still see enough tokens for each of its weights."""

    def count(width: int, layers: int) -> int:
        return 12 * layers * width**2 + vocab_size * width

    def is_fed(size: tuple[int, int]) -> bool:
        weights = count(*size)
        tokens = tokens_to_see(settings, weights, text_tokens)
        wanted = REREAD_TOKENS_PER_WEIGHT if tokens > 2 * text_tokens else TOKENS_PER_WEIGHT
        wanted *= min(max(math.sqrt(weights / 1e6), 1), 10)
        most = WEIGHTS_PER_TOKEN * text_tokens + SPARE_WEIGHTS
        return tokens >= wanted * weights and weights <= most

    sizes = list(_sizes(settings))
    width, layers = max(filter(is_fed, sizes), default=sizes[0])
    if settings.heads and not settings.width:  # rotation needs an even number in each head
        width += -width % (2 * settings.heads)
    group, head_width = settings.kv_heads or 1, min(64, width // 2)
    fitting = [heads for heads in range(group, width + 1, group) if width % (2 * heads) == 0]
    heads = min(fitting, key=lambda heads: abs(width / heads - head_width), default=group)
    if settings.steps:  # it is sized by its windows, so they cannot also follow from its size
        context = CONTEXT
    else:
        step = _step_tokens(tokens_to_see(settings, count(width, layers), text_tokens))
        is_fused = settings.precision != "float32" and (has_kernel() or is_gpu())
        longest = 512 if is_fused else 256  # plain attention soon costs too much
        longest = max(longest, 1 << width.bit_length() - 1)
        context = min(max(step // FEWEST_WINDOWS, CONTEXT), longest)
    return {"width": width, "heads": heads, "layers": layers, "context": context}


def _sizes(settings: Settings) -> Iterator[tuple[int, int]]:
    """Widths and depths, from the smallest up. They take turns to grow."""
    for width in [settings.width] if settings.width else WIDTHS:
        layers = min(max(width // 32, 2), 15)
        yield from ((width, settings.layers or depth) for depth in (layers, layers + 1))


def recipe(settings: Settings, config: Config, text_tokens: int) -> Recipe:
    weights = count_weights(config)
    tokens = tokens_to_see(settings, weights, text_tokens)
    windows = max(_step_tokens(tokens) // config.context, FEWEST_WINDOWS)
    batch = settings.batch or (BATCH if settings.steps else windows)
    steps = tokens / (batch * config.context)
    # Many weights to a token of text could recite it; many steps would be decayed away.
    decay = max(min(0.15, 500 / steps), min(0.035 * weights / text_tokens, 0.6))
    return Recipe(
        config.context,
        batch,
        optimiser="muon",
        learning_rate=round(0.024 * min(1, math.sqrt(128 / config.width)), 4),
        cooldown=0.7,
        dropout=None,
        weight_decay=round(decay, 3),
        memory=0.4 if steps < FEW_STEPS else 1.0,
        head_start=can_be_wired(config),
        kin=not Budget.of(settings).is_brief,
        most_passes=_most_passes(text_tokens),
    )


def _step_tokens(tokens: float) -> int:
    """Larger steps are less noisy and cost less a token, but there are fewer of them."""
    return 1 << round(math.log2(1.4 * math.sqrt(tokens) + 1))


def tokens_to_see(settings: Settings, weights: int, text_tokens: int) -> float:
    """A token costs about six operations for each weight: two forwards, and four back."""
    if settings.steps:
        tokens: float = settings.steps * (settings.batch or BATCH) * (settings.context or CONTEXT)
    else:
        flops = _stepping_seconds(settings) * flops_per_second(settings.precision != "float32")
        tokens = flops / (6 * (weights + OVERHEAD))
    return min(tokens, _most_passes(text_tokens) * text_tokens)


def _most_passes(text_tokens: int) -> int:
    """A short text needs more of them, to make up enough steps."""
    return min(max(round(4500 / math.sqrt(text_tokens)), 10), 30)


def _stepping_seconds(settings: Settings) -> float:
    seconds = settings.seconds or DEFAULT_SECONDS
    return max(seconds - PREPARING_SECONDS, seconds / 5)

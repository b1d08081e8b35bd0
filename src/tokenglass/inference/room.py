"""Roughly how many bytes a model's work takes, so that too much is refused before it begins."""

from functools import cache

from tokenglass.hardware import require_memory
from tokenglass.model.config import Config
from tokenglass.model.weights import count_weights

FLOAT = 4
# Each of these is held as Python objects.
WRITTEN_TOKEN, SCORED_TOKEN, LENS_GUESS = 64, 600, 200

weight_count = cache(count_weights)


def require_room(config: Config, size: float, what: str, remedy: str) -> None:
    """`size` bytes must fit beside the weights."""
    require_memory(FLOAT * weight_count(config) + size, what, remedy)


def attending(config: Config, queries: int, keys: int) -> int:
    """One block's scores, and the steps of their softmax. This grows as the length's square."""
    return 3 * FLOAT * config.heads * queries * keys


def caching(config: Config, slots: int) -> int:
    return 2 * FLOAT * config.layers * config.kv_heads * slots * config.head_width


def guessing(config: Config, positions: int) -> int:
    """The logits, and the steps of their softmax."""
    return 3 * FLOAT * positions * config.vocab_size

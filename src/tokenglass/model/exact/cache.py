"""Keys and values as exact attention keeps them: two bytes a number, in a list of pages.

Attention reads only the pages that exist so far; and XLA, which copies a whole bfloat16 array to
change one slot of it, copies only the last page.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tokenglass.model.cache import Cache, store
from tokenglass.model.config import Config
from tokenglass.model.exact.grid import coarsen, exponent, on_cpu, to_bfloat, two_to


class Values(NamedTuple):
    """A blend adds up the values of many tokens, so each token's scale is kept apart."""

    wholes: Float[Array, "kv_head slot head_width"]  # up to 241
    steps: Float[Array, "kv_head slot 1"]  # powers of two


def compact(k: Array, v: Array) -> tuple[Array, Values]:
    step = jnp.maximum(exponent(17 / 16 * abs(v).max(-1, keepdims=True)) - 7, -13)
    wholes = to_bfloat(jnp.rint(v * two_to(-step)))
    return coarsen(k, 12), Values(wholes, two_to(step).astype(jnp.float32))


def remember(cache: Any, k: Array, v: Array, start: Int[Array, ""]) -> Cache:
    """The new tokens must all fall within the last page."""
    slot = start % cache.keys[-1].shape[-2]

    def written(pages: list, new: Any) -> Any:
        return [*pages[:-1], jax.tree.map(lambda old, part: store(old, part, slot), pages[-1], new)]

    return Cache(*map(written, cache, compact(k, v), strict=True))


def with_new_page(config: Config, cache: Any, streams: int, slots: int) -> Cache:
    shape = (streams, config.kv_heads, slots)
    keys, wholes = (np.zeros((*shape, config.head_width), jnp.bfloat16) for _ in range(2))
    values = Values(wholes, np.zeros((*shape, 1), np.float32))  # type: ignore[arg-type]
    keys, values = on_cpu((keys, values))
    return Cache([*cache.keys, keys], [*cache.values, values])  # type: ignore[arg-type]


EMPTY = Cache([], [])  # type: ignore[arg-type]

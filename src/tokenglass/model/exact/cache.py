"""Keys and values as exact attention keeps them: two bytes a number, in pages."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tokenglass.model.cache import Cache, store
from tokenglass.model.config import Config
from tokenglass.model.exact.grid import coarsen, exponent, to_bfloat, two_to


class Values(NamedTuple):
    """A blend adds up the values of many tokens, so each token's scale is kept apart."""

    wholes: Float[Array, "kv_head slot head_width"]  # up to 241
    steps: Float[Array, "kv_head slot 1"]  # powers of two


class Pages(NamedTuple):
    """XLA copies a whole bfloat16 array to change one slot, so only a small page is written to."""

    earlier: Any
    latest: Any


def compact(k: Array, v: Array) -> tuple[Array, Values]:
    step = jnp.maximum(exponent(17 / 16 * abs(v).max(-1, keepdims=True)) - 7, -13)
    wholes = to_bfloat(jnp.rint(v * two_to(-step)))
    return coarsen(k, 12), Values(wholes, two_to(step).astype(jnp.float32))


def remember(cache: Any, k: Array, v: Array, start: Int[Array, ""]) -> Cache:
    """The new tokens must all fall within the latest page."""
    slot = start - cache.keys.earlier.shape[-2]

    def written(pages: Pages, new: Any) -> Any:
        latest = jax.tree.map(lambda slots, part: store(slots, part, slot), pages.latest, new)
        return Pages(pages.earlier, latest)

    return Cache(*map(written, cache, compact(k, v)))


def blank_cache(config: Config, streams: int, page: int) -> Cache:
    def blank(slots: int) -> tuple[np.ndarray, Values]:
        shape = (streams, config.kv_heads, slots)
        keys, wholes = np.zeros((2, *shape, config.head_width), jnp.bfloat16)
        return keys, Values(wholes, np.zeros((*shape, 1), np.float32))  # type: ignore[arg-type]

    return Cache(*map(Pages, blank(0), blank(page)))  # type: ignore[arg-type]


def turn_page(cache: Any) -> Cache:
    """What the latest page still holds then lies in the future, where nothing looks."""

    def turned(pages: Pages) -> Any:
        return Pages(jax.tree.map(lambda *both: jnp.concatenate(both, -2), *pages), pages.latest)

    return Cache(*map(turned, cache))

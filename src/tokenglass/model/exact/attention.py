"""The exact twins of attention's parts."""

from functools import reduce

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from tokenglass.model.config import Config
from tokenglass.model.exact import tables
from tokenglass.model.exact.cache import Values, compact
from tokenglass.model.exact.grid import (
    coarsen,
    exponent,
    halved,
    on_grid,
    product,
    to_bfloat,
    two_to,
)
from tokenglass.model.probes import Probe

LONGEST_WINDOW = 1024  # keys; 2^20 for each of them must add up within an int32


def attend(
    q: Float[Array, "head query head_width"],
    k: Float[Array, "kv_head key head_width"] | list[Array],
    v: Float[Array, "kv_head key head_width"] | list[Values],
    positions: Int[Array, " query"],
    probe: Probe,
) -> Float[Array, "head query head_width"]:
    if not (isinstance(k, list) and isinstance(v, list)):  # with no cache, all is one page
        only_keys, only_values = compact(k, v)  # type: ignore[arg-type]
        k, v = [only_keys], [only_values]
    kv_heads, _, head_width = k[0].shape
    steps = jnp.concatenate([page.steps for page in v], -2)
    keys = steps.shape[-2]
    assert keys <= LONGEST_WINDOW
    if len(q) == kv_heads and len(positions) == 1:  # XLA is far slower with one row than with two
        return attend(q.repeat(2, axis=1), k, v, positions.repeat(2), probe)[:, :1]
    grouped = (q * tables.log2_e_over_root(head_width)).reshape(kv_heads, -1, head_width)

    queries = coarsen(grouped, 12)
    scores = 256 * jnp.concatenate([product("hqd,hkd->hqk", queries, page) for page in k], -1)
    future = jnp.arange(keys, dtype=jnp.int32) > positions.astype(jnp.int32)[:, None]
    future = jnp.tile(future, (len(q) // kv_heads, 1))
    scores = jnp.where(future, -(1 << 29), scores.clip(-(2.0**28), 2.0**28).astype(jnp.int32))
    odds = halved(scores.max(-1, keepdims=True) - scores, 20)

    # Shares that add up to about 2^16, times values up to 241, stay within 24 bits.
    weighted = odds.astype(jnp.float32) * steps.mT
    step = exponent(weighted.sum(-1, keepdims=True, dtype=jnp.float64)) - 15
    shares = to_bfloat(jnp.rint(weighted * two_to(-step).astype(jnp.float32)))
    parts = zip(jnp.split(shares, len(v), -1), v, strict=True)
    blend = reduce(jnp.add, (product("hqk,hkd->hqd", part, page.wholes) for part, page in parts))
    total = odds.sum(-1, keepdims=True, dtype=jnp.int32).astype(jnp.int64)
    return on_grid(blend * ((1 << 46) // total * two_to(step - 46))).reshape(q.shape)


def rotate(
    config: Config, x: Float[Array, "head pos head_width"], positions: Int[Array, " pos"]
) -> Float[Array, "head pos head_width"]:
    cos, sin = jnp.asarray(tables.rotations(config) / tables.ONE)[:, positions]
    first, second = jnp.split(x, 2, axis=-1)
    return on_grid(jnp.concatenate([first * cos - second * sin, second * cos + first * sin], -1))

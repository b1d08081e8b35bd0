"""Attention: the only place in the model where one token hears from another."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Float, Int

from tokenglass.model.cache import Cache, store
from tokenglass.model.config import Config
from tokenglass.model.exact import attention as exact
from tokenglass.model.exact import cache as exact_cache
from tokenglass.model.exact.grid import or_exactly
from tokenglass.model.numerics import linear, normalise
from tokenglass.model.probes import Probe
from tokenglass.model.weights import Weights

# Where each token stands in its text. Without a cache that is known before compiling, in NumPy.
Places = Int[Array | np.ndarray, " _"]


def attention(
    config: Config,
    weights: Weights,
    x: Float[Array, "pos width"],
    positions: Places,
    cache: Cache | None,
    probe: Probe,
) -> tuple[Float[Array, "pos width"], Cache | None]:
    def project(name: str) -> Float[Array, "head pos head_width"]:
        return linear(weights[name], x).reshape(len(x), -1, config.head_width).swapaxes(0, 1)

    q = probe("q", project("query"))  # what am I looking for?
    k = probe("k", project("key"))  # what do I offer?
    v = probe("v", project("value"))  # what would I pass along?
    if config.qk_norm:
        q = probe("q_norm", normalise(config, weights["query_norm"], q))
        k = probe("k_norm", normalise(config, weights["key_norm"], k))
    if config.positions == "rotary":
        q = probe("rot_q", rotate(config, q, positions))
        k = probe("rot_k", rotate(config, k, positions))
    if cache is not None:
        k, v = cache = remember(cache, k, v, positions[0])

    z = probe("z", attend(q, k, v, positions, probe))
    return join_heads(weights["output"], z, probe), cache


@or_exactly(exact_cache.remember)
def remember(cache: Cache, k: Array, v: Array, start: ArrayLike) -> Cache:
    return Cache(store(cache.keys, k, start), store(cache.values, v, start))


@or_exactly(exact.attend)
def attend(
    q: Float[Array, "head query head_width"],
    k: Float[Array, "kv_head key head_width"],
    v: Float[Array, "kv_head key head_width"],
    positions: Places,
    probe: Probe,
) -> Float[Array, "head query head_width"]:
    """softmax(Q Kᵀ / √d + M) V, for every head at once."""
    heads, queries, head_width = q.shape
    kv_heads, keys, _ = k.shape

    def grouped(x: Array) -> Array:  # heads that share keys and values go through as one
        return x.reshape(kv_heads, -1, x.shape[-1])

    products = jnp.einsum("hqd,hkd->hqk", grouped(q), k)
    products = probe("raw_scores", products.reshape(heads, queries, keys))
    future = jnp.arange(keys) > positions[:, None]
    scores = probe("scores", jnp.where(future, -jnp.inf, products / math.sqrt(head_width)))
    pattern = probe("pattern", jax.nn.softmax(scores))
    return (grouped(pattern) @ v).reshape(q.shape)


def join_heads(
    weights: Weights, z: Float[Array, "head pos head_width"], probe: Probe
) -> Float[Array, "pos width"]:
    """Each head writes to the stream through its own rows of one matrix, and the writes add up."""
    heads, length, head_width = z.shape
    result = z @ weights["matrix"].reshape(heads, head_width, -1)
    if (changed := probe("result", result)) is not result:
        return changed.sum(0) + weights.get("bias", 0)
    # The same sum as one product. Unless a probe kept `result`, it is never computed.
    return linear(weights, z.swapaxes(0, 1).reshape(length, -1))


@or_exactly(exact.rotate)
def rotate(
    config: Config, x: Float[Array, "head pos head_width"], positions: Places
) -> Float[Array, "head pos head_width"]:
    """Turns pairs of numbers by an angle that grows with the position.

    The dot product of two turned vectors then depends on how far apart their tokens are.
    """
    angles = positions[:, None].astype(np.float32) * rotation_speeds(config)
    either = angles.__array_namespace__()  # XLA would work these out again for every head
    cos, sin = either.cos(angles), either.sin(angles)
    first, second = jnp.split(x, 2, axis=-1)
    return jnp.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)


def rotation_speeds(config: Config) -> Float[np.ndarray, " pair"]:
    """Radians a position for each pair, from 1 down to almost none."""
    speeds = config.rotary_base ** -(np.arange(0, config.head_width, 2) / config.head_width)
    if config.rotary_stretch:
        factor, few, many, context = config.rotary_stretch
        turns = context * speeds / (2 * math.pi)
        speeds *= np.interp(turns, [few, many], [1 / factor, 1])
    return speeds.astype(np.float32)

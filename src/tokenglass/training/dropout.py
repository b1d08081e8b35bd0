"""Dropout, as a probe: the model itself knows nothing of training."""

import math
import zlib

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, UInt32

from tokenglass.model.probes import Probe


def dropout(rate: Float[Array, ""], seed: UInt32[Array, ""]) -> Probe:
    """Silences a random share of what enters the stream, so that nothing is recited."""

    def probe(name: str, x: Array) -> Array:
        if not name.endswith(("blocks.0.resid_pre", "attn_out", "mlp_out")):
            return x
        noise = _noise(seed + np.uint32(zlib.crc32(name.encode())), x.shape)
        return jnp.where(noise < rate, 0, x / (1 - rate))

    return probe


def _noise(seed: UInt32[Array, ""], shape: tuple[int, ...]) -> Array:
    """Uniform between 0 and 1. A hash of the index is plenty, and far cheaper than jax.random."""
    bits = seed + jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)
    for _ in range(2):
        bits = (bits ^ bits >> 16) * np.uint32(0x45D9F3B)
    return (bits >> 8).astype(jnp.int32) / 2**24

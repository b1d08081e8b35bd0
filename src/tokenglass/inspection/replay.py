"""Runs many variants of one pass side by side, each with some activations replaced."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import compiled
from tokenglass.model.transformer import block, unembed
from tokenglass.model.weights import Weights


class Swap(NamedTuple):
    """Each variant takes `values` in place of an activation, where its mask says so."""

    masks: Bool[np.ndarray, "variant *activation"]
    values: Float[np.ndarray, "*activation"]


Swaps = dict[str, Swap]  # within one block, by the activation's name


def replay(
    model: LanguageModel, resid: Float[np.ndarray, "pos width"], last: int, swaps: dict[int, Swaps]
) -> Float[np.ndarray, "variant vocab"]:
    """The logits at position `last`. `resid` enters the first block that has swaps.

    Earlier blocks cannot be affected, so they are not run again; and the masks are arguments,
    so one compiled block serves every layer and every variant.
    """
    first = min(swaps)
    idle = {
        name: Swap(np.zeros_like(swap.masks), swap.values) for name, swap in swaps[first].items()
    }
    variants = len(next(iter(idle.values())).masks)
    streams = jax.device_put(np.repeat(resid[None], variants, axis=0))
    for layer in range(first, model.config.layers):
        streams = _block(
            model.config, model.weights["blocks"][layer], streams, swaps.get(layer, idle)
        )
    return np.asarray(_logits(model.config, model.weights, streams, last))


@partial(compiled, static_argnums=0)
def _block(
    config: Config, weights: Weights, streams: Float[Array, "variant pos width"], swaps: Swaps
) -> Float[Array, "variant pos width"]:
    def one(resid: Array, masks: dict) -> Array:
        def swapper(name: str, x: Array) -> Array:
            return jnp.where(masks[name], swaps[name].values, x) if name in swaps else x

        return block(config, weights, resid, jnp.arange(len(resid)), None, swapper)[0]

    return jax.vmap(one)(streams, {name: swap.masks for name, swap in swaps.items()})


@partial(compiled, static_argnums=0)
def _logits(
    config: Config, weights: Weights, streams: Float[Array, "variant pos width"], last: int
) -> Float[Array, "variant vocab"]:
    return unembed(config, weights, streams[:, last])

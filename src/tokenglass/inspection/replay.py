"""Runs many variants of one pass side by side, each with some activations replaced."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from tokenglass.inspection.prompt import Prompt, read_prompt
from tokenglass.inspection.tracing import Activations, record
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import compiled
from tokenglass.model.transformer import block, unembed
from tokenglass.model.weights import Weights

RECORDED = ("resid_pre", "z", "attn_out", "mlp_out")


class Swap(NamedTuple):
    """Each variant takes `values` in place of an activation, where its mask says so."""

    masks: Bool[np.ndarray, "variant *activation"]
    values: Float[np.ndarray, "*activation"]


Swaps = dict[str, Swap]  # within one block, by the activation's name


class Pass(NamedTuple):
    """An untouched run of the model, to depart from."""

    prompt: Prompt
    activations: Activations
    logits: Float[np.ndarray, " vocab"]

    @classmethod
    def of(cls, model: LanguageModel, text: str) -> Pass:
        prompt = read_prompt(model, text)
        return cls(prompt, *record(model, prompt, RECORDED))

    def at(self, layer: int, name: str) -> np.ndarray:
        return self.activations[f"blocks.{layer}.{name}"]

    def padded(
        self, x: Float[np.ndarray, "*head pos width"]
    ) -> Float[np.ndarray, "*head padded width"]:
        extra = len(self.prompt.padded) - len(self.prompt.ids)
        return np.pad(x, [(0, 0)] * (x.ndim - 2) + [(0, extra), (0, 0)])

    def replayed(
        self, model: LanguageModel, swaps: dict[int, Swaps]
    ) -> Float[np.ndarray, "variant vocab"]:
        """Each variant's logits after the last token. `swaps` has those of each block.

        Blocks before the first swap cannot be affected, so they are not run again; and the masks
        are arguments, so one compiled block serves every layer and every variant.
        """
        config, first = model.config, min(swaps)
        idle = {name: Swap(np.zeros_like(masks), x) for name, (masks, x) in swaps[first].items()}
        variants = len(next(iter(idle.values())).masks)
        resid = self.padded(self.at(first, "resid_pre"))
        streams = jax.device_put(np.repeat(resid[None], variants, axis=0))
        for layer in range(first, config.layers):
            streams = _block(
                config, model.weights["blocks"][layer], streams, swaps.get(layer, idle)
            )
        return np.asarray(_logits(config, model.weights, streams, len(self.prompt.ids) - 1))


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

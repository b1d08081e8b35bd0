"""Two readings from inside a model, which say why an experiment came out as it did."""

from functools import partial

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jaxtyping import Float, Int

from tokenglass.inference.surprise import cross_entropy
from tokenglass.model.config import Config
from tokenglass.model.machine import compiled
from tokenglass.model.probes import Probe, chained
from tokenglass.model.transformer import forward
from tokenglass.model.weights import Weights


@partial(compiled, static_argnums=(0, 1))
def gradient_by_block(
    config: Config, probe: Probe, weights: Weights, windows: Int[Array, "window pos"]
) -> Float[Array, " block"]:
    """The length of the gradient of each block's weights, before any clipping."""

    def loss(weights: Weights) -> Array:
        logits = jax.vmap(lambda ids: forward(config, weights, ids, probe))(windows[:, :-1])
        return jax.vmap(cross_entropy)(logits, windows[:, 1:]).mean()

    return jnp.stack([optax.tree.norm(block) for block in jax.grad(loss)(weights)["blocks"]])


@partial(compiled, static_argnums=(0, 1))
def attention_entropy(
    config: Config, probe: Probe, weights: Weights, windows: Int[Array, "window pos"]
) -> Float[Array, ""]:
    """In bits, over all heads and positions. A row with n equal shares has log₂ n."""

    def one(ids: Array) -> Array:
        patterns = []

        def keep(name: str, x: Array) -> Array:
            if name.endswith(".pattern"):
                patterns.append(x)
            return x

        forward(config, weights, ids, chained(probe, keep))
        return jax.scipy.special.entr(jnp.stack(patterns)).sum(-1).mean() / jnp.log(2)

    return jax.vmap(one)(windows[:, :-1]).mean()

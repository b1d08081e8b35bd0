"""The arithmetic under the transformer: products, norms and nonlinearities."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from tokenglass.model.config import Config
from tokenglass.model.weights import Weights

NONLINEARITIES: dict[str, Callable[[Array], Array]] = {
    "relu": jax.nn.relu,
    "relu2": lambda x: jnp.square(jax.nn.relu(x)),
    "gelu": partial(jax.nn.gelu, approximate=True),
    "gelu_erf": partial(jax.nn.gelu, approximate=False),
    "gated": jax.nn.silu,
}


def linear(weights: Weights, x: Float[Array, "pos inputs"]) -> Float[Array, "pos outputs"]:
    y = x @ weights["matrix"]
    return y + weights["bias"] if "bias" in weights else y


def normalise(
    config: Config, weights: Weights, x: Float[Array, "*any width"]
) -> Float[Array, "*any width"]:
    """Rescales each vector to a root mean square of 1. LayerNorm centres it first."""
    if config.norm == "layer":
        x = x - x.mean(-1, keepdims=True)
    x = x * jax.lax.rsqrt(jnp.square(x).mean(-1, keepdims=True) + config.norm_eps)
    if "gain" in weights:
        x = x * weights["gain"]
    return x + weights["bias"] if "bias" in weights else x

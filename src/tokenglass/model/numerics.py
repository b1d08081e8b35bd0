"""The arithmetic under the transformer: products, norms and nonlinearities.

Compression needs the same bits on every machine, so each has a twin in `exact`.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from tokenglass.model.config import Config
from tokenglass.model.exact import numerics as exact
from tokenglass.model.exact.grid import or_exactly
from tokenglass.model.weights import Weights

NONLINEARITIES: dict[str, Callable[[Array], Array]] = {
    "relu": jax.nn.relu,
    "relu2": lambda x: jnp.square(jax.nn.relu(x)),
    "gelu": partial(jax.nn.gelu, approximate=True),
    "gelu_erf": partial(jax.nn.gelu, approximate=False),
    "gated": jax.nn.silu,
}


@or_exactly(exact.linear)
def linear(weights: Weights, x: Float[Array, "pos inputs"]) -> Float[Array, "pos outputs"]:
    y = x @ weights["matrix"]
    return y + weights["bias"] if "bias" in weights else y


@or_exactly(exact.match)
def match(
    x: Float[Array, "pos width"], table: Float[Array, "vocab width"]
) -> Float[Array, "pos vocab"]:
    """The dot product of each vector with each row of the table."""
    return jnp.einsum("pw,vw->pv", x, table)


@or_exactly(exact.bend)
def bend(kind: str, x: Float[Array, "pos wide"]) -> Float[Array, "pos wide"]:
    return NONLINEARITIES[kind](x)


@or_exactly(exact.normalise)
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

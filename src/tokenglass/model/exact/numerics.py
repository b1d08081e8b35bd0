"""The exact twins of the products, norms and nonlinearities."""

import math

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from tokenglass.model.config import Config
from tokenglass.model.exact import tables
from tokenglass.model.exact.grid import (
    PLACES,
    coarsen,
    in_steps,
    on_grid,
    product,
    two_to,
    whole_root,
)
from tokenglass.model.exact.weights import WEIGHT_BITS, Table
from tokenglass.model.weights import Weights

INPUT_BITS = 24 - WEIGHT_BITS


def linear(weights: Weights, x: Float[Array, "pos inputs"]) -> Float[Array, "pos outputs"]:
    return _biased(weights, product("pi,io->po", coarsen(x, INPUT_BITS), weights["matrix"]))


def match(x: Float[Array, "pos width"], table: Table) -> Float[Array, "pos vocab"]:
    return on_grid(product("pw,vw->pv", coarsen(x, INPUT_BITS), table.rows))


def normalise(
    config: Config, weights: Weights, x: Float[Array, "*any width"]
) -> Float[Array, "*any width"]:
    width = x.shape[-1]
    wholes, step = in_steps(x, 17, -PLACES)
    if config.norm == "layer":
        wholes -= wholes.sum(-1, keepdims=True).astype(jnp.int64) // width
    padding = (width * min(config.norm_eps, 1.0) * two_to(-2 * step)).astype(jnp.int64)
    length = whole_root(jnp.square(wholes).sum(-1, keepdims=True).astype(jnp.int64) + padding + 1)
    x = on_grid(wholes * (math.isqrt(width << 80) // length * 2.0**-40))
    return _biased(weights, x * weights["gain"] if "gain" in weights else x)


def bend(kind: str, x: Float[Array, "pos wide"]) -> Float[Array, "pos wide"]:
    """Each result has few enough bits that its square, or its product with a gate, is exact."""
    if kind in ("relu", "relu2"):
        x = x.clip(0, 2.0**10)
        return x * x if kind == "relu2" else x
    curve = jnp.asarray(tables.curve("sigmoid" if kind == "gated" else kind))
    entry = jnp.rint(x.clip(-tables.REACH, tables.REACH) * tables.STEPS).astype(jnp.int32)
    x = x * (curve[entry + tables.REACH * tables.STEPS].astype(jnp.float64) * 2.0**-16)
    return on_grid(x, places=12, largest=2.0**8) if kind == "gated" else on_grid(x)


def _biased(weights: Weights, x: Array) -> Array:
    return on_grid(on_grid(x) + weights["bias"]) if "bias" in weights else on_grid(x)

"""A model's weights, rounded for exact arithmetic."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tokenglass.errors import require
from tokenglass.model.exact.grid import coarsen, exactly, on_cpu, on_grid
from tokenglass.model.weights import Weights, by_name, dotted

WEIGHT_BITS = 11  # of float32's 24. Activations get more, as they have the larger outliers
LARGEST_WEIGHT = 2.0**11
WIDEST = 1 << 16  # the bounds on every sum hold for vectors up to this long


class Table(NamedTuple):
    """Embeddings, kept compact until a row is looked up."""

    rows: Float[Array, "row width"]

    def __getitem__(self, ids: Int[Array, " pos"]) -> Float[Array, "pos width"]:  # type: ignore[override]
        return on_grid(self.rows[ids])


def require_sound(weights: Weights) -> None:
    for name, weight in by_name(weights).items():
        require(
            np.abs(np.asarray(weight)).max() <= LARGEST_WEIGHT,
            f"This model's {name} has diverged, or is damaged: use another model.",
        )
        require(
            name.endswith("embed") or max(weight.shape) <= WIDEST,
            "This model is too wide for exact arithmetic: use a smaller one.",
        )


def exact_weights(weights: Weights) -> Weights:
    """With these, and under `exactly()`, the forward pass is exact."""

    def convert(path: jax.tree_util.KeyPath, weight: Array) -> Array | Table:
        name = dotted(path)
        axis = 0 if name.endswith("matrix") else -1
        rounded = _rounded(on_cpu(weight), axis)
        return Table(rounded) if name.endswith("embed") else rounded

    require_sound(weights)
    with exactly():
        return jax.tree.map_with_path(convert, weights)


@partial(jax.jit, static_argnums=1)
def _rounded(weight: Array, axis: int) -> Array:
    return (
        on_grid(weight)
        if weight.ndim == 1
        else coarsen(weight.astype(jnp.float64), WEIGHT_BITS, axis)
    )

"""From a gradient to new weights."""

from typing import Any

import jax
import optax
from jax import Array

from tokenglass.model.weights import Weights, dotted
from tokenglass.training.settings import Optimiser


def is_matrix(path: jax.tree_util.KeyPath) -> bool:
    return dotted(path).endswith("matrix")


def direction(optimiser: Optimiser) -> optax.GradientTransformation:
    """Which way is downhill, smoothed over recent steps. The rate is applied afterwards."""
    if optimiser == "adam":
        return optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.99))

    # Muon evens out a matrix's gradient, so that its rare directions are learned as fast as
    # its common ones. That makes no sense for a lookup table, which stays with Adam.
    def kinds(weights: Weights) -> Weights:
        return jax.tree.map_with_path(
            lambda path, _: "muon" if is_matrix(path) else "adam", weights
        )

    def axes(matrices: Weights) -> Weights:
        return jax.tree.map(lambda _: optax.contrib.MuonDimensionNumbers(), matrices)

    # Three rounds of Newton-Schulz do as well as the usual five, from this better start.
    muon = optax.contrib.scale_by_muon(
        ns_steps=3, beta=0.95, preconditioning="schatten", weight_dimension_numbers=axes
    )
    return optax.partition({"muon": muon, "adam": optax.scale_by_adam(b2=0.99)}, kinds)


def descend(
    optimiser: Optimiser, weights: Weights, state: Any, gradient: Weights, rate: Array, decay: float
) -> tuple[Weights, Any]:
    """θ ← θ − η (direction + λθ), where λ pulls matrices and tables towards zero."""
    moves, state = direction(optimiser).update(gradient, state)

    def moved(weight: Array, move: Array) -> Array:
        return weight - rate * (move + decay * weight if weight.ndim == 2 else move)

    return jax.tree.map(moved, weights, moves), state

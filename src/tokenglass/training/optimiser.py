"""From a gradient to new weights."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jaxtyping import Float

from tokenglass.model.weights import Weights
from tokenglass.text.vocabulary import Vocabulary
from tokenglass.training.bundles import Bundles, bundled, holds_matrices, unbundled
from tokenglass.training.kin import find_families, no_kin, with_kin
from tokenglass.training.recipe import Recipe

# Applied again and again, this odd polynomial takes every number in (0, 1] close to 1.
LINEAR, CUBIC, QUINTIC = 3.4445, -4.7750, 2.0315
ROUNDS = 3


def initial_state(recipe: Recipe, weights: Weights, tokenizer: Vocabulary | None = None) -> Any:
    """All zeros, but for the families of the tokenizer's tokens."""

    def zeros(start: Callable[[Weights], Any]) -> Any:
        shapes = jax.eval_shape(start, weights)
        return jax.tree.map(lambda like: np.zeros(like.shape, like.dtype), shapes)

    state = zeros(lambda weights: direction(recipe).init(bundled(weights)))
    if not recipe.kin:
        return state
    kin = zeros(partial(no_kin, _adam(recipe)))
    return state, kin._replace(families=find_families(tokenizer)) if tokenizer else kin


def descend(
    recipe: Recipe, weights: Weights, state: Any, gradient: Bundles, rate: Array
) -> tuple[Weights, Any]:
    """θ ← θ − η (direction + λθ), where λ pulls matrices and tables towards zero."""
    state, kin = state if recipe.kin else (state, None)
    moves, state = direction(recipe).update(gradient, state)
    moves = unbundled(moves, weights)
    if kin:
        moves, kin = with_kin(_adam(recipe), moves, unbundled(gradient, weights), kin)

    def moved(weight: Array, move: Array) -> Array:
        return weight - rate * (move + recipe.weight_decay * weight if weight.ndim == 2 else move)

    return jax.tree.map(moved, weights, moves), (state, kin) if kin else state


def direction(recipe: Recipe) -> optax.GradientTransformation:
    """Which way is downhill, smoothed over recent steps. The rate is applied afterwards."""
    adam = _adam(recipe)
    if recipe.optimiser == "adam":
        return optax.chain(optax.stateless(lambda gradient, _: clipped(gradient)), adam)

    # Muon evens out a matrix's gradient, so that its rare directions are learned as fast as
    # its common ones. That makes no sense for a lookup table, which stays with Adam.
    muon = optax.chain(
        optax.trace(1 - 0.05 / recipe.memory, nesterov=True),
        optax.stateless_with_tree_map(lambda matrices, _: orthogonalise(matrices)),
    )
    return optax.partition(
        {"muon": muon, "adam": adam},
        lambda bundles: {name: "muon" if holds_matrices(name) else "adam" for name in bundles},
    )


def clipped(gradient: Bundles) -> Bundles:
    """No longer than 1, so that one odd batch cannot throw the weights far."""
    return optax.tree.scale(1 / jnp.maximum(optax.tree.norm(gradient), 1), gradient)


def _adam(recipe: Recipe) -> optax.GradientTransformation:
    return optax.scale_by_adam(1 - 0.1 / recipe.memory, 1 - 0.01 / recipe.memory)


def orthogonalise(x: Float[Array, "matrix row column"]) -> Float[Array, "matrix row column"]:
    """Newton-Schulz: moves each matrix's singular values towards 1, by products alone."""
    is_tall = x.shape[1] > x.shape[2]
    for turn in range(ROUNDS):
        square = jnp.einsum("mki,mkj->mij" if is_tall else "mik,mjk->mij", x, x)  # the smaller
        if turn == 0:  # a tight bound on the largest singular value saves two of the usual rounds
            shrink = jax.lax.rsqrt((square * square).sum((1, 2), keepdims=True) + 1e-36)
            x, square = x * jnp.sqrt(shrink), square * shrink
        identity = np.eye(square.shape[1], dtype=np.float32)
        polynomial = LINEAR * identity + CUBIC * square + QUINTIC * (square @ square)
        x = x @ polynomial if is_tall else polynomial @ x
    return x

"""One step of learning: the loss on a batch, its gradient, and the move."""

import math
import zlib
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int, UInt32

from tokenglass.hardware import require_memory
from tokenglass.inference.surprise import cross_entropy
from tokenglass.model.config import Config
from tokenglass.model.machine import TOKENS_PER_CORE, across_cores, compiled
from tokenglass.model.probes import Probe, chained, no_probe
from tokenglass.model.transformer import forward
from tokenglass.model.weights import Weights, count_weights
from tokenglass.training.optimiser import descend, direction
from tokenglass.training.recipe import Recipe

SMALL_MODEL = 5_000_000  # weights; above this, XLA keeps every core busy without our help


def loss(
    config: Config,
    weights: Weights,
    windows: Int[Array, "window pos"],
    seeds: UInt32[Array, " window"],
    dropout_rate: Float[Array, ""] | None,
    probe: Probe = no_probe,
) -> Float[Array, ""]:
    """The mean surprise at each next token. The text is its own answer sheet."""

    def surprise(ids: Array, seed: Array) -> Array:
        both = probe if dropout_rate is None else chained(probe, dropout(dropout_rate, seed))
        return cross_entropy(forward(config, weights, ids[:-1], both), ids[1:])

    return jax.vmap(surprise)(windows, seeds).mean()


def dropout(rate: Float[Array, ""], seed: UInt32[Array, ""]) -> Probe:
    """A probe that silences a random share of what enters the stream, so nothing is recited."""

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


def initial_state(recipe: Recipe, weights: Weights) -> Any:
    return jax.jit(direction(recipe.optimiser).init)(weights)


def require_room(config: Config, recipe: Recipe) -> None:
    per_block = 16 * config.width + 3 * config.mlp_width + 3 * config.heads * recipe.context
    activations = (
        recipe.batch * recipe.context * (config.layers * per_block + 3 * config.vocab_size)
    )
    weights = count_weights(config)
    require_memory(
        4 * (6 * weights + activations),
        f"Training {weights:,} weights on batches of {recipe.batch} × {recipe.context} tokens",
        "choose a smaller model, --batch or --context",
    )


class Step:
    """A step, compiled. A small model's batch is cut into shares, a core to each."""

    def __init__(
        self, config: Config, recipe: Recipe, weights: Weights, state: Any, probe: Probe = no_probe
    ) -> None:
        self.recipe = recipe
        # The cut does not depend on the machine, so neither does the order of the additions.
        wanted = max(2, recipe.batch * recipe.context // TOKENS_PER_CORE)
        most = min(wanted, 8) if count_weights(config) < SMALL_MODEL else 1
        self.shares = max(count for count in range(1, most + 1) if recipe.batch % count == 0)

        def update(weights: Weights, state: Any, gradients: list[Weights], rate: Array) -> tuple:
            mean = jax.tree.map(lambda *parts: sum(parts) / len(parts), *gradients)
            return descend(recipe.optimiser, weights, state, mean, rate, recipe.weight_decay)

        windows = np.zeros((recipe.batch // self.shares, recipe.context + 1), np.int32)
        share = (windows, np.zeros(len(windows), np.uint32), self._dropout(0))
        programs = [
            (compiled(jax.value_and_grad(partial(loss, config, probe=probe))), (weights, *share)),
            (compiled(update, donate_argnums=1), (weights, state, [weights] * self.shares, 0.0)),
        ]
        self._gradient, self._update = across_cores(
            lambda program: program[0].lower(*program[1]).compile(), programs
        )

    def _dropout(self, passes: float) -> float | None:
        return None if self.recipe.dropout == 0 else float(self.recipe.dropout_at(passes))

    def __call__(
        self,
        weights: Weights,
        state: Any,
        windows: Int[np.ndarray, "window pos"],
        seeds: UInt32[np.ndarray, " window"],
        rate: float,
        passes: float,
    ) -> tuple[Weights, Any, float]:
        """The new weights and optimiser state, and the loss before the move."""
        shares = zip(np.split(windows, self.shares), np.split(seeds, self.shares), strict=True)
        results = across_cores(
            lambda share: self._gradient(weights, *share, self._dropout(passes)), shares
        )
        losses, gradients = zip(*results, strict=True)
        # A small model's move goes on while Python gets the next batch ready.
        weights, state = self._update(weights, state, list(gradients), float(rate))
        if self.shares == 1:
            jax.block_until_ready(weights)
        return weights, state, sum(map(float, losses)) / len(losses)

"""One step of learning: the loss on a batch, its gradient, and the move."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int, UInt32

from tokenglass.inference.surprise import cross_entropy
from tokenglass.model.config import Config
from tokenglass.model.machine import across_cores, compiled
from tokenglass.model.probes import Probe, chained, no_probe
from tokenglass.model.transformer import final_norm, read, unembed
from tokenglass.model.weights import Weights
from tokenglass.training.bundles import Bundles, bundled
from tokenglass.training.dropout import dropout
from tokenglass.training.optimiser import descend
from tokenglass.training.plan import make_plan
from tokenglass.training.precision import fused_attention, in_16_bits
from tokenglass.training.recipe import Recipe
from tokenglass.training.shares import total

Rows = tuple[Int[Array, "*share window pos"], UInt32[Array, "*share window"], Array]
Slope = tuple[Float[Array, ""], Bundles]  # a loss, and its gradient


def loss(
    config: Config,
    weights: Weights,
    windows: Int[Array, "window pos"],
    seeds: UInt32[Array, " window"],
    dropout_rate: Float[Array, ""] | None,
    probe: Probe = no_probe,
    portions: Float[Array, " window"] | None = None,
    is_fused: bool = False,
) -> Float[Array, ""]:
    """The mean surprise at each next token. The text is its own answer sheet.

    `portions` says how much each window counts, where these are only a part of a batch.
    """

    def last_vectors(ids: Array, seed: Array) -> Float[Array, "pos width"]:
        both = probe if dropout_rate is None else chained(probe, dropout(dropout_rate, seed))
        return read(config, weights, ids, chained(both, keep_stream))[0]

    resid = jax.vmap(last_vectors)(windows[:, :-1], seeds).reshape(-1, config.width)
    targets, length = windows[:, 1:].ravel(), windows.shape[1] - 1
    portions = jnp.full(len(windows), 1 / len(windows)) if portions is None else portions
    counts = jnp.repeat(portions / length, length)
    if not is_fused:
        return (counts * cross_entropy(unembed(config, weights, resid, probe), targets)).sum()
    from tokenglass.training.products.guesses import total_surprise  # the same sum, in one kernel

    resid = final_norm(config, weights, resid, probe)
    return total_surprise(resid, weights[config.output_table], targets, counts)


def keep_stream(name: str, x: Array) -> Array:
    """Left to itself, XLA adds up the stream's gradient from the top again in every block."""
    return jax.lax.optimization_barrier(x) if name.endswith(("resid_mid", "resid_post")) else x


def slope(
    config: Config,
    probe: Probe,
    is_fused: bool,
    weights: Weights,
    rows: Rows,
    dropout_rate: Array | None,
) -> Slope:
    """One worker's work: the loss and the gradient of each of its shares, added up."""

    def of_share(windows: Array, seeds: Array, portions: Array) -> tuple[Array, Weights]:
        given = (windows, seeds, dropout_rate, probe, portions, is_fused)
        return jax.value_and_grad(loss, argnums=1)(config, weights, *given)

    def nth(tree: Any, share: int) -> Any:
        return jax.tree.map(lambda x: x[share], tree)

    if (shares := len(rows[0])) == 1:
        cost, gradient = of_share(*nth(rows, 0))
    else:
        each = jax.vmap(of_share)(*rows)
        cost, gradient = total([nth(each, share) for share in range(shares)])
    return cost, bundled(gradient)


class Step:
    """A step, compiled for this machine."""

    def __init__(
        self,
        config: Config,
        recipe: Recipe,
        weights: Weights,
        state: Any,
        probe: Probe = no_probe,
    ) -> None:
        self.recipe, self.plan = recipe, (plan := make_plan(config, recipe))
        workers, is_fused = plan.workers, plan.fuses_attention and probe is no_probe
        fast: Callable[..., Any] = in_16_bits if recipe.precision == "bfloat16" else lambda f: f

        def update(weights: Weights, state: Any, gradient: Bundles, rate: Array) -> tuple:
            move = partial(descend, recipe)
            if plan.is_small or recipe.optimiser == "muon":  # a large Adam gains from every core
                move = fast(move)
            return workers.keep_placed(move(weights, state, gradient, rate))

        probe = fused_attention() if is_fused else probe
        work = fast(partial(slope, config, probe, is_fused and plan.uses_kernel))
        weights, state = workers.place((weights, state))
        parts = self._deal(*self.blank_batch())[0]
        like = workers.as_placed(jax.eval_shape(lambda w: (np.float32(0), bundled(w)), weights))
        gradient = compiled(workers.spread(work), plan.uses_kernel)
        add = compiled(lambda one, rest: workers.keep_placed(total([one, *rest])), donate_argnums=0)
        counts = sorted({len(parts), min(plan.cut.rounds, 2)} - {1})  # of slopes to add
        programs = [
            (gradient, (weights, parts[0], self.dropout_at(0))),
            (compiled(update, donate_argnums=1), (weights, state, like[1], 0.0)),
            *((add, (like, [like] * (count - 1))) for count in counts),
        ]
        self._gradient, self._update, *adders = across_cores(
            lambda program: program[0].lower(*program[1]).compile(), programs
        )
        self._adders = dict(zip(counts, adders, strict=True))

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
        workers, dropout_rate = self.plan.workers, self.dropout_at(passes)
        slopes: list[Slope] = []
        weights, state = workers.place((weights, state))
        for parts in self._deal(windows, seeds):  # only their sum is kept from round to round
            found = workers.run(lambda rows: self._gradient(weights, rows, dropout_rate), parts)
            slopes = self._summed(slopes + self._summed(found))
        [(cost, gradient)] = slopes
        weights, state = self._update(weights, state, gradient, float(rate))
        return weights, state, float(cost)

    def fetch(self, weights: Weights, state: Any) -> tuple[Weights, Any]:
        """What a step returned, whole and on this host."""
        weights, state = self.plan.workers.fetch((weights, state))
        return jax.device_put(weights), state

    def blank_batch(self) -> tuple[np.ndarray, np.ndarray]:
        batch, context = self.recipe.batch, self.recipe.context
        return np.zeros((batch, context + 1), np.int32), np.zeros(batch, np.uint32)

    def dropout_at(self, passes: float) -> float | None:
        return None if self.recipe.dropout == 0 else float(self.recipe.dropout_at(passes))

    def _summed(self, slopes: list[Slope]) -> list[Slope]:
        return [self._adders[len(slopes)](slopes[0], slopes[1:])] if len(slopes) > 1 else slopes

    def _deal(self, windows: np.ndarray, seeds: np.ndarray) -> list[list[Rows]]:
        """For each round, the argument of each part."""
        portions = np.full(len(windows), 1 / len(windows), np.float32)
        dealt = map(self.plan.cut.deal, (windows, seeds, portions))
        return [self.plan.workers.deal(rows) for rows in zip(*dealt, strict=True)]

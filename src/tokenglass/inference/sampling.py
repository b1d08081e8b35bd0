"""From logits to one chosen token."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from tokenglass.errors import require

SHORTLIST = 64  # a small top-k need look at only this many tokens, not at the whole vocabulary
LARGE_VOCABULARY = 10_000  # in a smaller one, drawing up the shortlist costs more than it saves
HOTTEST = 1_000_000


class Sampler(NamedTuple):
    """These reach compiled code as arguments, so changing them compiles nothing."""

    temperature: float  # 0 always takes the likeliest token
    top_k: int  # keep this many of the likeliest; 0 keeps all
    top_p: float  # of those, keep the fewest that hold this much probability

    def check(self) -> None:
        temperature, top_k, top_p = self
        require(
            0 <= temperature <= HOTTEST,
            f"--temperature is {temperature}: use 0 for the likeliest token, or more for variety, "
            f"up to {HOTTEST:,}.",
        )
        require(top_k >= 0, f"--top-k is {top_k}: use 1 or more, or 0 to turn it off.")
        require(0 < top_p <= 1, f"--top-p is {top_p}: use more than 0 and at most 1.")


def choose(
    logits: Float[Array, "sample vocab"], sampler: Sampler, luck: Float[Array, " sample"]
) -> Int[Array, " sample"]:
    """Draws a token for each sample. `luck` is uniform between 0 and 1."""

    def draw(
        logits: Float[Array, "sample choice"], sampler: Sampler = sampler
    ) -> Int[Array, " sample"]:
        chances = odds(logits, sampler)
        reached = jnp.cumsum(chances, axis=-1)
        # Rounding may leave the total just short of the mark, so the mark is set by the total.
        possible = jnp.where(chances > 0, reached, 0)
        return jnp.argmax(possible > luck[:, None] * possible.max(-1, keepdims=True), axis=-1)

    def draw_from_shortlist(logits: Float[Array, "sample vocab"]) -> Int[Array, " sample"]:
        best, ids = jax.lax.top_k(logits, SHORTLIST)
        kept = jnp.where(best >= best[:, sampler.top_k - 1, None], best, -jnp.inf)
        place = draw(kept, sampler._replace(top_k=0))
        return jnp.take_along_axis(ids, place[:, None], axis=-1)[:, 0]

    def draw_quickly(logits: Float[Array, "sample vocab"]) -> Int[Array, " sample"]:
        if logits.shape[-1] < LARGE_VOCABULARY:
            return draw(logits)
        is_short = (sampler.top_k > 0) & (sampler.top_k <= SHORTLIST)
        return jax.lax.cond(is_short, draw_from_shortlist, draw, logits)

    return jax.lax.cond(sampler.temperature > 0, draw_quickly, partial(jnp.argmax, axis=-1), logits)


def odds(logits: Float[Array, "sample vocab"], sampler: Sampler) -> Float[Array, "sample vocab"]:
    """Each token's chance beside the likeliest, after temperature, top-k and top-p."""
    chances = jnp.exp((logits - logits.max(-1, keepdims=True)) / sampler.temperature)

    def top_k(chances: Array) -> Array:
        return _keep_likeliest(chances, jnp.ones_like(chances), sampler.top_k)

    def top_p(chances: Array) -> Array:
        return _keep_likeliest(chances, chances, sampler.top_p * chances.sum(-1, keepdims=True))

    chances = jax.lax.cond(sampler.top_k > 0, top_k, lambda same: same, chances)
    return jax.lax.cond(sampler.top_p < 1, top_p, lambda same: same, chances)


def _keep_likeliest(
    chances: Float[Array, "sample vocab"],
    worth: Float[Array, "sample vocab"],
    enough: Array | float,
) -> Float[Array, "sample vocab"]:
    """Zeroes all but the fewest likeliest tokens whose worth adds up to `enough`.

    Sorting would take longer than a small model's whole forward pass. Positive floats are in the
    order of their bit patterns, so the cut-off can be found one bit at a time instead.
    """
    patterns = jax.lax.bitcast_convert_type(chances, jnp.int32)
    enough = jnp.maximum(enough, 1)  # the likeliest token is worth 1, and always stays

    def settle(search: tuple[Array, Array]) -> tuple[Array, Array]:
        bit, cutoff = search
        kept = jnp.where(patterns >= cutoff | bit, worth, 0).sum(-1, keepdims=True)
        next_bit = jnp.where((kept == enough).all(), 0, bit >> 1)  # an exact fit ends the search
        return next_bit, jnp.where(kept >= enough, cutoff | bit, cutoff)

    start = jnp.int32(1 << 29), jnp.zeros((len(chances), 1), jnp.int32)
    _, cutoff = jax.lax.while_loop(lambda search: search[0] > 0, settle, start)
    return jnp.where(patterns >= cutoff, chances, 0)

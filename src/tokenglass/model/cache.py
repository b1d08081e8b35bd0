"""The key/value cache, which spares a writing model from reading its text again and again."""

from typing import NamedTuple

import jax
from jax import Array
from jaxtyping import Float, Int


class Cache(NamedTuple):
    """One block's keys and values for the tokens so far, which later tokens cannot change."""

    keys: Float[Array, "kv_head slot head_width"]
    values: Float[Array, "kv_head slot head_width"]


@jax.custom_batching.custom_vmap
def store(
    slots: Float[Array, "*any slot head_width"],
    new: Float[Array, "*any pos head_width"],
    start: Int[Array, ""],
) -> Float[Array, "*any slot head_width"]:
    return jax.lax.dynamic_update_slice_in_dim(slots, new, start, axis=-2)


@store.def_vmap
def _store_in_step(
    count: int, is_batched: list[bool], slots: Array, new: Array, start: Array
) -> tuple[Array, bool]:
    """Sequences that keep in step are stored as one. JAX's own rule would copy the whole cache."""
    assert is_batched == [True, True, False]
    stored = store(jax.lax.collapse(slots, 0, 2), jax.lax.collapse(new, 0, 2), start)
    # Without the barrier, XLA stores twice: once into a reshaped copy.
    return jax.lax.optimization_barrier(stored).reshape(slots.shape), True

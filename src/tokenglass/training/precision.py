"""Training's fast arithmetic. Scores, traces and writing always stay in float32."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, Literal

import jax
import jax.numpy as jnp
from jax import Array

from tokenglass.model.config import Config
from tokenglass.model.probes import Probe
from tokenglass.training.processor import has_pairs

Library = Literal["kernel", "cudnn", "xla"]


def is_gpu() -> bool:
    return jax.default_backend() == "gpu"


def has_kernel() -> bool:
    return has_pairs() and not is_gpu()


def in_16_bits(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, with its products rounded to 16 bits on hardware where that is faster."""
    if has_kernel():
        from tokenglass.training.products.rewrite import with_kernel

        return with_kernel(function)
    return jax.default_matmul_precision("BF16_BF16_F32")(function) if is_gpu() else function


@cache
def can_fuse_attention(config: Config, context: int) -> bool:
    """cuDNN takes only some shapes, on only some GPUs, and says so when it is tried."""
    if not is_gpu():
        return has_kernel()
    q, kv = (
        jax.ShapeDtypeStruct((heads, context, config.head_width), jnp.float32)
        for heads in (config.heads, config.kv_heads)
    )
    with suppress(NotImplementedError, RuntimeError, ValueError):
        gradient = jax.grad(lambda q, k, v: _attend(q, k, v, "cudnn").sum(), argnums=(0, 1, 2))
        return bool(jax.jit(gradient).lower(q, kv, kv).compile())
    return False


def fused_attention(library: Library | None = None) -> Probe:
    """A probe that swaps in attention which never stores its scores.

    The textbook's version then has no reader, so it is never computed.
    """
    latest: dict[str, Array] = {}
    library = library or ("cudnn" if is_gpu() else "kernel")

    def probe(name: str, x: Array) -> Array:
        part = name.rsplit(".", 1)[-1].removeprefix("rot_").removesuffix("_norm")
        latest[part] = x
        return _attend(latest["q"], latest["k"], latest["v"], library) if part == "z" else x

    return probe


def _attend(q: Array, k: Array, v: Array, library: Library) -> Array:
    q, k, v = (x.swapaxes(0, 1) for x in (q, k, v))
    if library == "kernel":
        from tokenglass.training.products.attention import attend

        return attend(q, k, v).swapaxes(0, 1)
    q, k, v = (x.astype(jnp.bfloat16) for x in (q, k, v))
    with jax.default_matmul_precision("default"):
        z = jax.nn.dot_product_attention(q, k, v, is_causal=True, implementation=library)
    return z.swapaxes(0, 1).astype(jnp.float32)

"""The roundings that we make on purpose, so that the hardware is left with none to make."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import jax
import jax.numpy as jnp
from jax import Array
from jax.lax import bitcast_convert_type
from jaxtyping import Float, Int

PLACES, LARGEST = 16, 2.0**17  # an activation has 33 bits, which leaves 20 for a factor


def or_exactly[Function: Callable[..., Any]](
    twin: Callable[..., Any],
) -> Callable[[Function], Function]:
    """Sends exact activations, which are the only float64s, to the function's exact twin."""

    def decorate(ordinary: Function) -> Function:
        @wraps(ordinary)
        def either(*arguments: Any) -> Any:
            is_exact = any(getattr(value, "dtype", None) == jnp.float64 for value in arguments)
            return (twin if is_exact else ordinary)(*arguments)

        return cast(Function, either)

    return decorate


def exactly() -> Any:
    """The setting in which exact code runs. Outside it, JAX would narrow each float64."""
    return jax.enable_x64(True)


def on_cpu(arrays: Any) -> Any:
    """An accelerator's matrix units may keep fewer bits than float32's while they add."""
    return jax.device_put(arrays, jax.local_devices(backend="cpu")[0])


def on_grid(x: Array, places: int = PLACES, largest: float = LARGEST) -> Array:
    return jnp.rint(x.astype(jnp.float64).clip(-largest, largest) * 2.0**places) * 2.0**-places


def exponent(x: Float[Array, "*any"]) -> Int[Array, "*any"]:
    """floor(log2 x), read from the bits of a float64."""
    return (bitcast_convert_type(x, jnp.int64) >> 52 & 0x7FF) - 1023


def two_to(power: Int[Array, "*any"]) -> Float[Array, "*any"]:
    return bitcast_convert_type(power + 1023 << 52, jnp.float64)


def in_steps(x: Array, bits: int, finest: int, axis: int = -1) -> tuple[Array, Array]:
    """Each vector as whole numbers up to 2^bits, and the power of two that they count."""
    step = jnp.maximum(exponent(abs(x).max(axis, keepdims=True)) + 1 - bits, finest)
    return jnp.rint(x * two_to(-step)), step


def coarsen(x: Float[Array, "*any"], bits: int, axis: int = -1) -> Float[Array, "*any"]:
    """Rounds each vector to multiples of a power of two, under 2^bits of them in length.

    Bounding the length, rather than each entry, keeps the small entries beside a huge one.
    """
    wholes, step = in_steps(x, 16, -40, axis)
    # Half as much again leaves room for what the rounding adds to the length.
    squared = 1.5 * jnp.square(wholes).sum(axis, keepdims=True)
    extra = jnp.maximum((exponent(squared) >> 1) + 1 - bits, 0)
    return to_bfloat(jnp.rint(wholes * two_to(-extra)) * two_to(step + extra))


def to_bfloat(x: Array) -> Array:
    """Keeps 8 leading bits, by integer arithmetic: a compiler may skip a narrowing cast."""
    bits = bitcast_convert_type(x.astype(jnp.float32), jnp.uint32)
    return bitcast_convert_type((bits + 0x8000 >> 16).astype(jnp.uint16), jnp.bfloat16)


def product(pattern: str, first: Array, second: Array) -> Array:
    """Of bfloat16s whose sums fit float32, so that any order of adding gives the same."""
    return jnp.einsum(
        pattern, first, second, precision="highest", preferred_element_type=jnp.float32
    )


def whole_root(square: Int[Array, "*any"]) -> Int[Array, "*any"]:
    """floor(√square). The hardware only proposes it, and integers have the last word."""
    root = jnp.sqrt(square.astype(jnp.float64)).astype(jnp.int64)
    return root - (root * root > square) + ((root + 1) * (root + 1) <= square)


def halved(times: Int[Array, "*any"], bits: int) -> Int[Array, "*any"]:
    """2^(bits − times / 256), for 20 to 30 bits: softmax's exponential, in int32."""
    part = times & 255
    cubic = (1 << 20) - (part * (725_132 - (part * (242_630 - (part * 41_786 >> 8)) >> 8)) >> 8)
    return cubic << bits - 20 >> jnp.minimum(times >> 8, 31)

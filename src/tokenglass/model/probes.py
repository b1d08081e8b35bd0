"""A probe sees each activation by name on its way through the model, and may replace it."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from tokenglass.errors import TokenglassError, require

Probe = Callable[[str, Array], Array]


def no_probe(name: str, activation: Array) -> Array:
    """Changes nothing, and so compiles to nothing."""
    return activation


def chained(first: Probe, second: Probe) -> Probe:
    return lambda name, activation: second(name, first(name, activation))


def in_block(layer: int, probe: Probe) -> Probe:
    """Lets a block say `pattern` where its probe hears `blocks.3.pattern`."""
    return lambda name, activation: probe(f"blocks.{layer}.{name}", activation)


def axes_of(name: str) -> tuple[str, ...]:
    """What each axis of an activation counts. Most are a vector for each position."""
    return _AXES.get(name.rsplit(".", 1)[-1], ("pos", "width"))


_AXES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("q", "q_norm", "rot_q", "z"), ("head", "pos", "head_width")),
    **dict.fromkeys(("k", "k_norm", "rot_k", "v"), ("kv_head", "pos", "head_width")),
    **dict.fromkeys(("raw_scores", "scores", "pattern"), ("head", "query", "key")),
    **dict.fromkeys(("mlp_pre", "mlp_gate", "mlp_post"), ("pos", "mlp_width")),
    "result": ("head", "pos", "width"),
    "logits": ("pos", "vocab"),
}


def guarded(probe: Probe | None) -> Probe:
    """A user's probe, with clear errors.

    It is a new function each time, so JAX never reuses code that holds the probe's old values.
    """

    def checked(name: str, activation: Array) -> Array:
        assert probe
        try:
            result = probe(name, activation)
        except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
            raise TokenglassError(
                f"The probe looked at the numbers in {name}, but here it is compiled before they "
                "exist: use jax.numpy in it, or pass it to `trace`, which runs any code."
            ) from error
        shape = getattr(result, "shape", result)
        require(
            shape == activation.shape,
            f"The probe returned {shape} for {name}: return the activation, or another array of "
            f"its shape, {activation.shape}.",
        )
        return result if result is activation else jnp.asarray(result, activation.dtype)

    return checked if probe else no_probe

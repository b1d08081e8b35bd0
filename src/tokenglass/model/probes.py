"""A probe sees each activation by name on its way through the model, and may replace it."""

from collections.abc import Callable

from jax import Array

Probe = Callable[[str, Array], Array]


def no_probe(name: str, activation: Array) -> Array:
    """Changes nothing, and so compiles to nothing."""
    return activation


def in_block(layer: int, probe: Probe) -> Probe:
    """Lets a block say `pattern` where its probe hears `blocks.3.pattern`."""
    return lambda name, activation: probe(f"blocks.{layer}.{name}", activation)

"""Probes that each take one part out of the transformer, which needs no switch for any of them."""

import math
import threading
from collections.abc import Callable
from functools import cache
from typing import Literal

from jax import Array

from tokenglass.model.probes import Probe

Part = Literal["mask", "scale", "residual", "nonlinearity"]


@cache  # compiled code is found again by its probe
def without(part: Part, head_width: int) -> Probe:
    root = math.sqrt(head_width)
    match part:
        case "mask":
            return _rewired({"raw_scores": "scores"}, lambda products: products / root)
        case "scale":
            return lambda name, x: x * root if name.endswith(".scores") else x
        case "residual":  # a sublayer's output replaces the stream, where it was added to it
            return _rewired({"attn_out": "resid_mid", "mlp_out": "resid_post"})
        case "nonlinearity":
            return _rewired({"mlp_pre": "mlp_post"})


def _rewired(wires: dict[str, str], on_the_way: Callable[[Array], Array] = lambda x: x) -> Probe:
    """Each wire carries an activation forward, to take the place of a later one."""
    local = threading.local()  # two threads may be tracing the model at once

    def probe(name: str, x: Array) -> Array:
        carried, point = vars(local), name.rpartition(".")[2]
        if point in wires:
            carried[wires[point]] = on_the_way(x)
        return carried.pop(point, x)

    return probe

"""Weights of one kind and shape, stacked, so that the optimiser handles a few large arrays."""

from collections import defaultdict

import jax.numpy as jnp
from jax import Array

from tokenglass.model.weights import Weights, by_name, nested_like

Bundles = dict[str, Array]  # such as "matrix 96x384", whose first axis counts the members

LARGEST_MEMBER = 2**17  # numbers; copying more costs more than it saves. Stored runs rely on it


def bundled(weights: Weights) -> Bundles:
    named = by_name(weights)
    members = _members(weights).items()
    return {bundle: jnp.stack([named[name] for name in names]) for bundle, names in members}


def unbundled(bundles: Bundles, like: Weights) -> Weights:
    members = _members(like).items()
    named = {name: bundles[bundle][i] for bundle, names in members for i, name in enumerate(names)}
    return nested_like(like, named)


def holds_matrices(bundle: str) -> bool:
    return bundle.startswith("matrix")


def _members(weights: Weights) -> dict[str, list[str]]:
    members = defaultdict(list)
    for name, weight in by_name(weights).items():
        kind = "matrix" if name.endswith("matrix") else "table" if weight.ndim == 2 else "vector"
        label = "x".join(map(str, weight.shape)) if weight.size <= LARGEST_MEMBER else name
        members[f"{kind} {label}"].append(name)
    return members

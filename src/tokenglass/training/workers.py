"""Who does the arithmetic of a step: the cores of one device, or several devices.

All parallelism is applied here, from outside. The model and the optimiser know nothing of it.
"""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from tokenglass.model.machine import across_cores
from tokenglass.training.shares import total_across

Program = Callable[..., Any]
AXIS = "data"


class Cores:
    """Each core takes a whole pass of its own, and all read one copy of the weights."""

    def __init__(self, count: int) -> None:
        self.count = count

    def place(self, tree: Any) -> Any:
        """Puts weights, or the optimiser's state, where the step needs them."""
        return tree

    def fetch(self, tree: Any) -> Any:
        """The inverse of `place`."""
        return tree

    def keep_placed(self, tree: Any) -> Any:
        return tree

    def as_placed(self, shapes: Any) -> Any:
        return shapes

    def spread(self, gradient: Program) -> Program:
        """From what one worker computes, the program that `run` takes."""
        return gradient

    def deal(self, rows: tuple[np.ndarray, ...]) -> list[Any]:
        """From arrays with an axis for the workers, the argument of each call."""
        return list(zip(*rows, strict=True))

    def run(self, work: Program, parts: list[Any]) -> list[Any]:
        return across_cores(work, parts) if self.count > 1 else [work(parts[0])]


class Devices(Cores):
    """Each takes a part of the batch. With `shard`, each also keeps only a part of the weights."""

    def __init__(self, shard: bool, in_order: bool) -> None:
        self.count = jax.device_count()
        self.mesh, self.shard = Mesh(jax.devices(), (AXIS,)), shard
        self.in_order = in_order and self.count.bit_count() == 1

    def place(self, tree: Any) -> Any:
        return jax.tree.map(lambda x: self._put(x, self._sharding(x.shape)), tree)

    def fetch(self, tree: Any) -> Any:
        def whole(x: jax.Array) -> np.ndarray:  # one at a time, so that no device runs out
            if x.is_fully_addressable or x.is_fully_replicated:
                return np.asarray(x)
            return multihost_utils.process_allgather(x, tiled=True)

        return jax.tree.map(whole, tree)

    def keep_placed(self, tree: Any) -> Any:
        shardings = jax.tree.map(lambda x: self._sharding(x.shape), tree)
        return jax.lax.with_sharding_constraint(tree, shardings)

    def as_placed(self, shapes: Any) -> Any:
        return jax.tree.map(lambda x: x.update(sharding=self._sharding(x.shape)), shapes)

    def spread(self, gradient: Program) -> Program:
        def on_each(weights: Any, rows: Any, *rest: Any) -> Any:
            part = gradient(weights, jax.tree.map(lambda x: x[0], rows), *rest)
            return (
                total_across(part, AXIS, self.count) if self.in_order else jax.lax.psum(part, AXIS)
            )

        whole, cut = PartitionSpec(), PartitionSpec(AXIS)
        on_all = jax.shard_map(
            on_each, mesh=self.mesh, in_specs=(whole, cut, whole), out_specs=whole, check_vma=False
        )
        return lambda *arguments: self.keep_placed(on_all(*arguments))

    def deal(self, rows: tuple[np.ndarray, ...]) -> list[Any]:
        sharding = NamedSharding(self.mesh, PartitionSpec(AXIS))
        return [tuple(self._put(x, sharding) for x in rows)]

    def run(self, work: Program, parts: list[Any]) -> list[Any]:
        return [work(parts[0])]

    def _sharding(self, shape: tuple[int, ...]) -> NamedSharding:
        """Cuts a matrix along the last of its axes that the devices can share evenly."""
        even = [axis for axis, size in enumerate(shape) if size % self.count == 0]
        axes = [*[None] * even[-1], AXIS] if self.shard and len(shape) > 1 and even else []
        return NamedSharding(self.mesh, PartitionSpec(*axes))

    def _put(self, x: Any, sharding: NamedSharding) -> jax.Array:
        if isinstance(x, jax.Array) and x.sharding.is_equivalent_to(sharding, x.ndim):
            return x
        return jax.make_array_from_callback(x.shape, sharding, np.asarray(x).__getitem__)

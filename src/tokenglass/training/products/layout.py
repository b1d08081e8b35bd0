"""Where the matrices within an array lie, so that the kernel can read them without a copy."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from jax import Array
from jaxtyping import Int

Axes = Sequence[int]


class Matrices(NamedTuple):
    starts: Int[np.ndarray, " matrix"]
    sizes: tuple[int, int]
    strides: tuple[int, int]


def find_matrices(shape: Sequence[int], batch: Axes, first: Axes, second: Axes) -> Matrices | None:
    """None unless each group of axes steps evenly through memory, and one of them by 1."""
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    sizes, steps = [], []
    for group in (first, second):
        axes = [axis for axis in group if shape[axis] > 1]
        if any(strides[outer] != strides[inner] * shape[inner] for outer, inner in pairwise(axes)):
            return None
        sizes.append(math.prod(shape[axis] for axis in axes))
        steps.append(strides[axes[-1]] if axes else 1)
    starts = np.zeros(1, int)
    for axis in batch:
        starts = np.add.outer(starts, strides[axis] * np.arange(shape[axis])).ravel()
    return Matrices(starts, (sizes[0], sizes[1]), (steps[0], steps[1])) if 1 in steps else None


class View(NamedTuple):
    """`array.transpose(axes)`, not yet carried out."""

    array: Array
    axes: Axes

    @classmethod
    def of(cls, array: Array) -> Self:
        return cls(array, range(array.ndim))

    def transposed(self, order: Axes) -> Self:
        return self._replace(axes=[self.axes[axis] for axis in order])

    def matrices(self, batch: Axes, summed: Axes) -> tuple[Array, Matrices, list[int]]:
        """An array, its matrices as free × summed, and the sizes of the free axes."""
        free = [axis for axis in range(len(self.axes)) if axis not in (*batch, *summed)]
        groups = [[self.axes[axis] for axis in group] for group in (batch, free, summed)]
        if found := find_matrices(self.array.shape, *groups):
            return self.array, found, [self.array.shape[axis] for axis in groups[1]]
        order = [*batch, *free, *summed]
        copy = self.array.transpose(self.transposed(order).axes)
        return View(copy, np.argsort(order).tolist()).matrices(batch, summed)

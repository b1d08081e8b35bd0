"""Sums and maxima on one core. XLA's fast ones insist on every core, and its others are slow."""

import math
from collections.abc import Sequence

import numpy as np
from jax import Array
from numba import carray

from tokenglass.text.kernels import inline_kernel
from tokenglass.training.products.foreign import (
    answered_greeting,
    as_words,
    call,
    operand,
    result,
    word,
)
from tokenglass.training.products.instructions import floats_at

OUTER, LENGTH, INNER, IS_MAXIMUM = range(4)  # the plan


def suits(x: Array, axes: Sequence[int], is_maximum: bool) -> bool:
    if not axes or x.dtype != np.float32:
        return False
    are_adjacent = max(axes) - min(axes) == len(axes) - 1
    return are_adjacent and (not is_maximum or max(axes) == x.ndim - 1)


def reduction(x: Array, axes: Sequence[int], is_maximum: bool) -> Array:
    before, after = x.shape[: min(axes)], x.shape[max(axes) + 1 :]
    length = math.prod(x.shape[axis] for axis in axes)
    plan = [math.prod(before), length, math.prod(after), is_maximum]
    return call(tokenglass_reduction, [as_words(plan), x], before + after)[0]


def tokenglass_reduction(frame: int) -> int:
    if answered_greeting(frame):
        return 0
    plan = operand(frame, 0)
    outer, length, inner = word(plan, OUTER), word(plan, LENGTH), word(plan, INNER)
    x = carray(floats_at(operand(frame, 1)), (outer, length, inner))
    rows = carray(floats_at(operand(frame, 1)), (outer, length))  # where `inner` is 1
    totals = carray(floats_at(result(frame, 0)), (outer, inner))
    for i in range(outer):
        if word(plan, IS_MAXIMUM):
            totals[i, 0] = largest(rows[i])
        elif inner == 1:
            total = np.float32(0)
            for k in range(length):
                total += rows[i, k]
            totals[i, 0] = total
        else:
            totals[i] = 0
            for k in range(length):
                for j in range(inner):
                    totals[i, j] += x[i, k, j]
    return 0


@inline_kernel
def largest(row: np.ndarray) -> np.float32:
    """Compared as integers, which LLVM will do many at a time. It cannot with floats, for NaN."""
    bits, best = row.view(np.int32), np.int32(-(2**31))
    for k in range(len(bits)):
        best = max(best, _in_order(bits[k]))
    return np.int32(_in_order(best)).view(np.float32)


@inline_kernel
def _in_order(bits: np.int32) -> np.int32:
    """Negative floats count the wrong way, so their digits are flipped. Twice is a round trip."""
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))

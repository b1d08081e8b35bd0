"""Any of JAX's products, as a list of matrix products for the kernel."""

import jax
import numpy as np
from jax import Array

from tokenglass.training.products.foreign import (
    answered_greeting,
    as_words,
    call,
    operand,
    result,
    word,
)
from tokenglass.training.products.instructions import memory_at
from tokenglass.training.products.kernel import SCRATCH_WORDS, multiply
from tokenglass.training.products.layout import Axes, View, find_matrices

# The plan: these nine numbers, and then where each A, B and C starts.
COUNT, ROWS, COLUMNS, TERMS, A_ROW, A_TERM, B_COLUMN, B_TERM, C_ROW, STARTS = range(10)


def product(a: View, b: View, axes: jax.lax.DotDimensionNumbers, order: Axes) -> Array:
    """`jax.lax.dot_general`. If it can be, the result is laid out with its axes in `order`."""
    (a_summed, b_summed), (a_batch, b_batch) = axes
    left, lefts, rows = a.matrices(a_batch, a_summed)
    right, rights, columns = b.matrices(b_batch, b_summed)
    shape = [*(a.array.shape[a.axes[axis]] for axis in a_batch), *rows, *columns]
    places, laid_out = np.argsort(order), [shape[axis] for axis in order]
    groups = np.split(places, [len(a_batch), len(a_batch) + len(rows)])
    if not (results := find_matrices(laid_out, *(group.tolist() for group in groups))):
        return product(a, b, axes, range(len(shape)))
    if results.strides[1] != 1:  # the kernel writes along rows, and (A B)ᵀ = Bᵀ Aᵀ
        left, lefts, right, rights = right, rights, left, lefts

    sizes = [len(results.starts), lefts.sizes[0], *rights.sizes]
    starts = np.stack([lefts.starts, rights.starts, results.starts], 1).ravel()
    plan = [*sizes, *lefts.strides, *rights.strides, max(results.strides), *starts]
    products, _ = call(tokenglass_product, [as_words(plan), left, right], laid_out, [SCRATCH_WORDS])
    return products.transpose(places.tolist())


def tokenglass_product(frame: int) -> int:
    if answered_greeting(frame):
        return 0
    plan, a, b, c = operand(frame, 0), operand(frame, 1), operand(frame, 2), result(frame, 0)
    for starts in range(STARTS, STARTS + 3 * word(plan, COUNT), 3):
        multiply(
            memory_at(a + 4 * word(plan, starts)), word(plan, A_ROW), word(plan, A_TERM),
            memory_at(b + 4 * word(plan, starts + 1)), word(plan, B_COLUMN), word(plan, B_TERM),
            memory_at(c + 4 * word(plan, starts + 2)), word(plan, C_ROW),
            word(plan, ROWS), word(plan, COLUMNS), word(plan, TERMS), False,
            memory_at(result(frame, 1)),
        )  # fmt: skip
    return 0

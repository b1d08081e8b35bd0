"""The cross-entropy of every guess and its gradient, for a slice of the vocabulary at a time.

A whole table of logits would not fit in the processor's cache, and would be read five times over.
"""

import jax
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tokenglass.text.kernels import inline_kernel
from tokenglass.training.products.foreign import (
    answered_greeting,
    call,
    operand,
    result,
    size_from_end,
    stacked,
)
from tokenglass.training.products.instructions import floats_at, memory_at
from tokenglass.training.products.kernel import SCRATCH_WORDS, multiply
from tokenglass.training.products.rows import LENGTH, exp, larger, load, row_of, store

SLICE, PLACES = 256, 256  # of the vocabulary, and of the text, at a time
ROWS = PLACES // LENGTH + 1  # for one token's logits. An even number would crowd the cache's sets
STRIDE = ROWS * LENGTH


@jax.custom_vjp
def total_surprise(
    x: Float[Array, "pos width"],
    table: Float[Array, "vocab width"],
    targets: Int[Array, " pos"],
    portions: Float[Array, " pos"],
) -> Float[Array, ""]:
    """The sum of portions × cross_entropy(x @ table.T, targets)."""
    return _with_gradient(x, table, targets, portions)[0]


def _with_gradient(x: Array, table: Array, *rest: Array) -> tuple[Array, list[Array]]:
    room = [SCRATCH_WORDS + 2 * PLACES + STRIDE * len(table)]
    nats, *slopes, _ = call(tokenglass_guess, [x, table, *rest], [], x.shape, table.shape, room)
    return nats, slopes


total_surprise.defvjp(_with_gradient, lambda slopes, up: (*(up * x for x in slopes), None, None))


def tokenglass_guess(frame: int) -> int:
    """Under `vmap`, the table is the same for all."""
    if answered_greeting(frame):
        return 0
    length, vocab = size_from_end(frame, 0, 2), size_from_end(frame, 1, 2)
    width, table, scratch = size_from_end(frame, 0, 1), operand(frame, 1), result(frame, 3)
    highest = scratch + 4 * SCRATCH_WORDS
    totals, logits = highest + 4 * PLACES, highest + 8 * PLACES
    for share in range(stacked(frame, 0, 2)):
        nats, table_slope = 0.0, result(frame, 2) + 4 * share * vocab * width
        for start in range(0, length, PLACES):
            places, first = min(PLACES, length - start), share * length + start
            x, x_slope = operand(frame, 0) + 4 * first * width, result(frame, 1) + 4 * first * width
            targets = memory_at(operand(frame, 2) + 4 * first)
            portions = floats_at(operand(frame, 3) + 4 * first)

            for low in range(0, vocab, SLICE):
                tokens, some = min(SLICE, vocab - low), logits + 4 * low * STRIDE
                multiply(
                    memory_at(table + 4 * low * width), width, 1, memory_at(x), width, 1,
                    memory_at(some), STRIDE, tokens, places, width, False, memory_at(scratch),
                )  # fmt: skip
                _add_up(some, tokens, places, highest, totals, low == 0)
            for at in range(places):
                log_total = floats_at(highest)[at] + np.log(floats_at(totals)[at])
                nats += portions[at] * (log_total - floats_at(logits)[targets[at] * STRIDE + at])
                floats_at(highest)[at], floats_at(totals)[at] = log_total, portions[at]

            # Each logit's slope is its probability, less 1 for the token that came.
            for low in range(0, vocab, SLICE):
                tokens, some = min(SLICE, vocab - low), logits + 4 * low * STRIDE
                _to_probabilities(some, tokens, places, highest, totals)
                for at in range(places):
                    if low <= targets[at] < low + tokens:
                        floats_at(logits)[targets[at] * STRIDE + at] -= portions[at]
                multiply(
                    memory_at(some), STRIDE, 1, memory_at(x), 1, width,
                    memory_at(table_slope + 4 * low * width), width,
                    tokens, width, places, start > 0, memory_at(scratch),
                )  # fmt: skip
                multiply(
                    memory_at(some), 1, STRIDE, memory_at(table + 4 * low * width), 1, width,
                    memory_at(x_slope), width, places, width, tokens, low > 0, memory_at(scratch),
                )  # fmt: skip
        floats_at(result(frame, 0))[share] = nats
    return 0


@inline_kernel
def _add_up(logits: int, tokens: int, places: int, highest: int, totals: int, afresh: bool) -> None:
    """Brings each place's highest logit, and its Σ exp(logit - highest), up to date."""
    for row in range((places + LENGTH - 1) // LENGTH):
        before = top = row_of(-1e30) if afresh else load(highest, row)
        for token in range(tokens):
            top = larger(top, load(logits, token * ROWS + row))
        total = row_of(0) if afresh else load(totals, row) * exp(before - top)
        for token in range(tokens):
            total = total + exp(load(logits, token * ROWS + row) - top)
        store(highest, row, top)
        store(totals, row, total)


@inline_kernel
def _to_probabilities(logits: int, tokens: int, places: int, log_totals: int, scales: int) -> None:
    for token in range(tokens):
        for row in range((places + LENGTH - 1) // LENGTH):
            chance = exp(load(logits, token * ROWS + row) - load(log_totals, row))
            store(logits, token * ROWS + row, chance * load(scales, row))

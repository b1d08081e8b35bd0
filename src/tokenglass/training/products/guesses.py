"""The cross-entropy of every guess and its gradient, for a slice of the vocabulary at a time.

A whole table of logits would not fit in the processor's cache, and would be read five times over.
"""

from typing import NamedTuple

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


class Stretch(NamedTuple):
    """Some places of the text. All but the sizes are addresses."""

    places: int
    vocab: int
    width: int
    x: int
    table: int
    targets: int
    portions: int
    scratch: int
    highest: int  # each place's highest logit; in the end, the log of its Σ exp(logit)
    totals: int
    logits: int  # token × place


def tokenglass_guess(frame: int) -> int:
    """Under `vmap`, the table is the same for all."""
    if answered_greeting(frame):
        return 0
    length, vocab = size_from_end(frame, 0, 2), size_from_end(frame, 1, 2)
    width, scratch = size_from_end(frame, 0, 1), result(frame, 3)
    rest = scratch + 4 * SCRATCH_WORDS
    for share in range(stacked(frame, 0, 2)):
        nats, table_slope = 0.0, result(frame, 2) + 4 * share * vocab * width
        for start in range(0, length, PLACES):
            first = 4 * (share * length + start)
            stretch = Stretch(
                min(PLACES, length - start), vocab, width,
                operand(frame, 0) + first * width, operand(frame, 1),
                operand(frame, 2) + first, operand(frame, 3) + first,
                scratch, rest, rest + 4 * PLACES, rest + 8 * PLACES,
            )  # fmt: skip
            nats += _surprise(stretch)
            _slopes(stretch, result(frame, 1) + first * width, table_slope, start > 0)
        floats_at(result(frame, 0))[share] = nats
    return 0


@inline_kernel
def _surprise(it: Stretch) -> float:
    for low in range(0, it.vocab, SLICE):
        tokens, logits = min(SLICE, it.vocab - low), it.logits + 4 * low * STRIDE
        multiply(
            memory_at(it.table + 4 * low * it.width), it.width, 1, memory_at(it.x), it.width, 1,
            memory_at(logits), STRIDE, tokens, it.places, it.width, False, memory_at(it.scratch),
        )  # fmt: skip
        for row in range((it.places + LENGTH - 1) // LENGTH):
            before = top = load(it.highest, row) if low else row_of(-1e30)
            for token in range(tokens):
                top = larger(top, load(logits, token * ROWS + row))
            total = load(it.totals, row) * exp(before - top) if low else row_of(0)
            for token in range(tokens):
                total = total + exp(load(logits, token * ROWS + row) - top)
            store(it.highest, row, top)
            store(it.totals, row, total)

    nats, log_totals = 0.0, floats_at(it.highest)
    for at in range(it.places):
        log_totals[at] += np.log(floats_at(it.totals)[at])
        right = floats_at(it.logits)[memory_at(it.targets)[at] * STRIDE + at]
        nats += floats_at(it.portions)[at] * (log_totals[at] - right)
    return nats


@inline_kernel
def _slopes(it: Stretch, x_slope: int, table_slope: int, onto: bool) -> None:
    """Each logit's slope is its probability, less 1 for the token that came."""
    targets, portions = memory_at(it.targets), floats_at(it.portions)
    for at in range(it.places):  # a copy that may be read in whole rows
        floats_at(it.totals)[at] = portions[at]
    for low in range(0, it.vocab, SLICE):
        tokens, slopes = min(SLICE, it.vocab - low), it.logits + 4 * low * STRIDE
        for token in range(tokens):
            for row in range((it.places + LENGTH - 1) // LENGTH):
                chance = exp(load(slopes, token * ROWS + row) - load(it.highest, row))
                store(slopes, token * ROWS + row, chance * load(it.totals, row))
        for at in range(it.places):
            if low <= targets[at] < low + tokens:
                floats_at(it.logits)[targets[at] * STRIDE + at] -= portions[at]
        table_place, scratch = 4 * low * it.width, memory_at(it.scratch)
        multiply(
            memory_at(slopes), STRIDE, 1, memory_at(it.x), 1, it.width,
            memory_at(table_slope + table_place), it.width,
            tokens, it.width, it.places, onto, scratch,
        )  # fmt: skip
        multiply(
            memory_at(slopes), 1, STRIDE, memory_at(it.table + table_place), 1, it.width,
            memory_at(x_slope), it.width, it.places, it.width, tokens, low > 0, scratch,
        )  # fmt: skip

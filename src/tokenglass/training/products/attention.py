"""Attention and its gradient, for 32 queries at a time.

Those queries meet only the keys up to their own, which halves the work. Their scores never leave
the processor's cache. The gradient works them out again, which is quicker than storing them.
"""

import math
from typing import NamedTuple

import jax
import numpy as np
from jax import Array
from jaxtyping import Float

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
from tokenglass.training.products.rows import LENGTH as QUERIES
from tokenglass.training.products.softmax import causal_softmax, softmax_gradient

Heads = Float[Array, "*window pos head head_width"]


@jax.custom_vjp
def attend(q: Heads, k: Heads, v: Heads) -> Heads:
    return call(tokenglass_attend, [q, k, v], q.shape, _scratch(q))[0]


def _gradients(qkv: tuple[Heads, Heads, Heads], dz: Heads) -> tuple[Heads, ...]:
    shapes = [x.shape for x in qkv]
    return tuple(call(tokenglass_attend_back, [*qkv, dz], *shapes, _scratch(dz))[:3])


attend.defvjp(lambda *qkv: (attend(*qkv), qkv), _gradients)


def _scratch(q: Heads) -> list[int]:
    """Room for the products' own use, for a pattern, and for its gradient."""
    return [SCRATCH_WORDS + 2 * QUERIES * q.shape[-3]]


class Block(NamedTuple):
    """Some queries of one head. Places are in bytes, and rows in numbers."""

    query_place: int  # in q, and in z
    key_place: int  # in k, and in v
    query_row: int
    key_row: int
    queries: int
    keys: int  # that the last of them can see
    head_width: int
    scratch: int


def tokenglass_attend(frame: int) -> int:
    if answered_greeting(frame):
        return 0
    q, k, v, z = operand(frame, 0), operand(frame, 1), operand(frame, 2), result(frame, 0)
    for index in range(_count_blocks(frame)):
        block = _block(frame, index, result(frame, 1))
        _mix_keys(block, _pattern(block, q, k), v, z)
    return 0


def tokenglass_attend_back(frame: int) -> int:
    if answered_greeting(frame):
        return 0
    q, k, v, dz = operand(frame, 0), operand(frame, 1), operand(frame, 2), operand(frame, 3)
    dq, dk, dv = result(frame, 0), result(frame, 1), result(frame, 2)
    for at in range(stacked(frame, 1, 0)):
        floats_at(dk)[at] = floats_at(dv)[at] = 0
    for index in range(_count_blocks(frame)):
        block = _block(frame, index, result(frame, 3))
        pattern = _pattern(block, q, k)
        slopes = pattern + 4 * QUERIES * block.keys
        _compare(block, dz, v, slopes)
        softmax_gradient(slopes, pattern, block.keys, _scale(block))
        _mix_keys(block, slopes, k, dq)
        _add_mixed_queries(block, slopes, q, dk)
        _add_mixed_queries(block, pattern, dz, dv)
    return 0


@inline_kernel
def _count_blocks(frame: int) -> int:
    length, heads = size_from_end(frame, 0, 3), size_from_end(frame, 0, 2)
    return stacked(frame, 0, 3) * heads * ((length + QUERIES - 1) // QUERIES)


@inline_kernel
def _block(frame: int, index: int, scratch: int) -> Block:
    length, width = size_from_end(frame, 0, 3), size_from_end(frame, 0, 1)
    heads, kv_heads = size_from_end(frame, 0, 2), size_from_end(frame, 1, 2)
    sequence, nth = divmod(index, (length + QUERIES - 1) // QUERIES)
    (window, head), first = divmod(sequence, heads), nth * QUERIES
    keys = min(first + QUERIES, length)
    return Block(
        4 * width * ((window * length + first) * heads + head),
        4 * width * (window * length * kv_heads + head * kv_heads // heads),
        heads * width, kv_heads * width, keys - first, keys, width, scratch,
    )  # fmt: skip


@inline_kernel
def _scale(block: Block) -> np.float32:
    return np.float32(1 / math.sqrt(block.head_width))


@inline_kernel
def _pattern(block: Block, q: int, k: int) -> int:
    pattern = block.scratch + 4 * SCRATCH_WORDS
    _compare(block, q, k, pattern)
    causal_softmax(pattern, block.keys, block.queries, _scale(block))
    return pattern


@inline_kernel
def _compare(block: Block, per_query: int, per_key: int, table: int) -> None:
    """table[key, query] = per_key[key] · per_query[query]"""
    multiply(
        memory_at(per_key + block.key_place), block.key_row, 1,
        memory_at(per_query + block.query_place), block.query_row, 1,
        memory_at(table), QUERIES,
        block.keys, block.queries, block.head_width, False, memory_at(block.scratch),
    )  # fmt: skip


@inline_kernel
def _mix_keys(block: Block, table: int, per_key: int, per_query: int) -> None:
    """per_query[query] = Σ table[key, query] × per_key[key]"""
    multiply(
        memory_at(table), 1, QUERIES,
        memory_at(per_key + block.key_place), 1, block.key_row,
        memory_at(per_query + block.query_place), block.query_row,
        block.queries, block.head_width, block.keys, False, memory_at(block.scratch),
    )  # fmt: skip


@inline_kernel
def _add_mixed_queries(block: Block, table: int, per_query: int, per_key: int) -> None:
    """per_key[key] += Σ table[key, query] × per_query[query]"""
    multiply(
        memory_at(table), QUERIES, 1,
        memory_at(per_query + block.query_place), 1, block.query_row,
        memory_at(per_key + block.key_place), block.key_row,
        block.keys, block.head_width, block.queries, True, memory_at(block.scratch),
    )  # fmt: skip

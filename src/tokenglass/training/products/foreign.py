"""Lets compiled JAX code call a Numba function, through XLA's foreign function interface."""

import ctypes
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial

import jax
import numpy as np
from jax import Array
from numba import cfunc, types

from tokenglass.text.kernels import inline_kernel
from tokenglass.training.products.instructions import memory_at

# It gets the address of a call frame, and returns 0 for no error.
Handler = Callable[[int], int]

# Places in the structures of xla/ffi/api/c_api.h, in words of 64 bits.
EXTENSION, OPERANDS, RESULTS = 1, 9, 14  # of a call frame
METADATA, VERSION = 3, 3  # of an extension, and of the metadata
DATA = 3  # of a buffer
MAJOR, MINOR = 0, 3

_registering = threading.Lock()  # programs compile side by side, and a name is taken only once


def call(
    handler: Handler, plan: Sequence[int], operands: Sequence[Array], *shapes: Sequence[int]
) -> Sequence[Array]:
    """Float32 results of the given shapes. The plan goes first among the operands."""
    results = [jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes]
    words = np.array(plan, np.int64).view(np.uint32)
    with _registering:
        _registered(handler)
    return jax.ffi.ffi_call(handler.__name__, results)(words, *operands)


@cache
def _registered(handler: Handler) -> object:
    build = partial(cfunc, types.int64(types.int64), fastmath=True)
    try:
        compiled = build(cache=True)(handler)
    except RuntimeError:  # Numba found no folder that it may write to
        compiled = build()(handler)
    capsule = jax.ffi.pycapsule(ctypes.c_void_p(compiled.address))
    jax.ffi.register_ffi_target(handler.__name__, capsule)
    return compiled  # kept, so that its code stays in memory


@inline_kernel
def word(address: int, index: int) -> int:
    halves = memory_at(address + 8 * index)
    return np.int64(halves[0]) | np.int64(halves[1]) << 32  # type: ignore[return-value]


@inline_kernel
def operand(frame: int, index: int) -> int:
    return word(word(word(frame, OPERANDS), index), DATA)


@inline_kernel
def result(frame: int, index: int) -> int:
    return word(word(word(frame, RESULTS), index), DATA)


@inline_kernel
def answered_greeting(frame: int) -> bool:
    """XLA's first call only asks which version of the interface we speak."""
    extension = word(frame, EXTENSION)
    if extension:
        version = memory_at(word(extension, METADATA) + 8 * VERSION)
        version[0], version[1] = MAJOR, MINOR
    return extension != 0

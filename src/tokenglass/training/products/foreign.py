"""Lets compiled JAX code call a Numba function, through XLA's foreign function interface."""

import ctypes
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import jax
import numpy as np
from jax import Array
from llvmlite import binding
from numba import cfunc, types

from tokenglass.text.kernels import inline_kernel, kept_on_disk
from tokenglass.training.products.instructions import INDEX, memory_at

# It gets the address of a call frame, and returns 0 for no error.
Handler = Callable[[int], int]

# Places in the structures of xla/ffi/api/c_api.h, in words of 64 bits.
EXTENSION, OPERANDS, RESULTS = 1, 9, 14  # of a call frame
METADATA, VERSION = 3, 3  # of an extension, and of the metadata
DATA, RANK, SIZES = 3, 4, 5  # of a buffer
MAJOR, MINOR = 0, 3

_registering = threading.Lock()  # programs compile side by side, and a name is taken only once
_linked: dict[str, tuple[Callable[..., Any], Any]] = {}


def call(handler: Handler, operands: Sequence[Any], *shapes: Sequence[int]) -> Sequence[Array]:
    """Float32 results of the given shapes. Under `vmap`, all get one more axis in front."""
    results = [jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes]
    with _registering:
        _registered(handler)
    return jax.ffi.ffi_call(handler.__name__, results, vmap_method="expand_dims")(*operands)


def as_words(numbers: Sequence[int]) -> np.ndarray:
    """An operand that `word` can read. JAX has no integers of 64 bits."""
    return np.array(numbers, np.int64).view(np.uint32)


@cache
def _registered(handler: Handler) -> None:
    for name, kernel in _linked.items():
        binding.add_symbol(name, _compiled(*kernel).address)
    capsule = jax.ffi.pycapsule(ctypes.c_void_p(_compiled(handler, INDEX(INDEX)).address))
    jax.ffi.register_ffi_target(handler.__name__, capsule)


def linked(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """A kernel that others call by name. Numba would compile it again into each, for seconds."""

    def link(kernel: Callable[..., Any]) -> Any:
        name = f"tokenglass_{kernel.__name__}"
        _linked[name] = kernel, signature
        return types.ExternalFunction(name, signature)

    return link


@cache  # so that the code stays in memory
def _compiled(function: Callable[..., Any], signature: Any) -> Any:
    return kept_on_disk(partial(cfunc, signature, fastmath=True, error_model="numpy"), function)


@inline_kernel
def word(address: int, index: int) -> int:
    halves = memory_at(address + 8 * index)
    return np.int64(halves[0]) | np.int64(halves[1]) << 32  # type: ignore[return-value]


@inline_kernel
def operand(frame: int, index: int) -> int:
    return word(word(word(frame, OPERANDS), index), DATA)


@inline_kernel
def size_from_end(frame: int, index: int, nth: int) -> int:
    """An operand's `shape[-nth]`."""
    buffer = word(word(frame, OPERANDS), index)
    return word(word(buffer, SIZES), word(buffer, RANK) - nth)


@inline_kernel
def stacked(frame: int, index: int, axes: int) -> int:
    """The product of an operand's `shape[:-axes]`."""
    count = 1
    for nth in range(axes, word(word(word(frame, OPERANDS), index), RANK)):
        count *= size_from_end(frame, index, nth + 1)
    return count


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

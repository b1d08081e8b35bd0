"""Getting the most from the machine: compiled code that is kept, cores that are busy."""

import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, wraps
from typing import Any, cast

import jax

from tokenglass.files import cache_folder
from tokenglass.hardware import cores

TOKENS_PER_CORE = 512  # a small model's activations for this many tokens stay in the CPU's cache

# For a vector times a matrix. XLA's plain loops read the matrix faster than its library does.
PLAIN_LOOPS: dict[str, Any] = {"xla_cpu_experimental_ynn_fusion_type": ""}

# For work that is already spread over the cores, where waking more threads only costs time.
ONE_CORE = PLAIN_LOOPS | {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_enable_concurrency_optimized_scheduler": False,
}


def compiled(function: Callable[..., Any], one_core: bool = False, **jit_options: Any) -> Any:
    """`jax.jit`, with the widest vector instructions that the processor has."""
    options = {"xla_cpu_prefer_vector_width": 512} | (ONE_CORE if one_core else {})
    return jax.jit(function, compiler_options=options, **jit_options)


def in_float32[Function: Callable[..., Any]](function: Function) -> Function:
    """Unless a precision has been asked for. Left to itself, a GPU would keep only 10 bits."""

    @wraps(function)
    def careful(*arguments: Any, **options: Any) -> Any:
        if jax.default_backend() == "cpu" or jax.default_matmul_precision.value:
            return function(*arguments, **options)
        with jax.default_matmul_precision("float32"):
            return function(*arguments, **options)

    return cast(Function, careful)


def keep_compiled_code() -> None:
    """Compiling takes seconds, so keep it on disk, unless the user has a cache of their own."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        folder = cache_folder() / "compiled"
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
        # A cache that is read-only, full or damaged only means compiling again.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")


def run_in_calling_thread() -> None:
    """Handing each short step to another thread costs a third of its time.

    JAX reads this once, when it first computes; after that it changes nothing.
    """
    jax.config.update("jax_cpu_enable_async_dispatch", False)


def bucket(length: int, most: int, per_doubling: int = 1) -> int:
    """Each new length compiles anew, so lengths are padded to one of a few."""
    step = max(8, (1 << (length - 1).bit_length()) // (2 * per_doubling))
    return min(most, max(16, length + -length % step))


def across_cores[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterable[Item]
) -> list[Outcome]:
    """`work` on each item, side by side.

    XLA splits each operation among the cores, which pays poorly when operations are small.
    Giving each core a whole pass of its own is half as fast again.
    """
    return list(_pool().map(lambda item: jax.block_until_ready(work(item)), items))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(cores(), 8), "tokenglass")

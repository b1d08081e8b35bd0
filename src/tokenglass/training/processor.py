"""Which of the kernel's instructions this processor has."""

from contextlib import suppress
from functools import cache

from llvmlite import binding


def has_pairs() -> bool:
    """Whether it multiplies 16-bit numbers in pairs, as AMD's and Intel's have since about 2015."""
    return {"avx2", "fma"} <= _features()


def has_bfloat16() -> bool:
    """AMD's Zen 4 and later. Intel's cores with AMX have the instruction too, but a slow one."""
    return "avx512bf16" in _features() and "amx-tile" not in _features()


@cache
def _features() -> set[str]:
    with suppress(RuntimeError):  # LLVM cannot read the features of every processor
        return {name for name, is_there in binding.get_host_cpu_features().items() if is_there}
    return set()

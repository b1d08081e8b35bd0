"""Which of the kernel's instructions Numba may use on this processor."""

from functools import cache

from numba.core.registry import cpu_target


def has_pairs() -> bool:
    """Whether it multiplies 16-bit numbers in pairs, as AMD's and Intel's have since about 2015."""
    return {"+avx2", "+fma"} <= _features()


def has_bfloat16() -> bool:
    """AMD's Zen 4 and later. Intel's cores with AMX have the instruction too, but a slow one."""
    return "+avx512bf16" in _features() and "+amx-tile" not in _features()


@cache
def _features() -> set[str]:
    _system, _name, features = cpu_target.target_context.codegen().magic_tuple()
    return set(features.split(","))

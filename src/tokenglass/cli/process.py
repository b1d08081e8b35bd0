"""Settings for the whole process, which a command may make but an import may not."""

import atexit
import ctypes
import gc
import os
import platform
import sys
import time
from typing import NoReturn

BEGAN = time.perf_counter()  # --seconds counts from here

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def keep_freed_memory(is_brief: bool = False) -> None:
    """glibc hands each large temporary back to the system, only to ask for it again next step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(_M_MMAP_MAX, 0)
        if not is_brief:  # threads that compile side by side wait for each other in a single arena
            libc.mallopt(_M_ARENA_MAX, 1)  # but the other arenas map whatever is over 64 MB


def collect_garbage_seldom() -> None:
    """JAX and Numba load many objects that never die, and searching them takes half a second."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def exit_at_once(message: str) -> NoReturn:
    """Skips the libraries' own tidying up, which would wait for a host that is gone."""
    print(message, file=sys.stderr, flush=True)
    os._exit(1)

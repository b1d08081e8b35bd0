"""Settings for the whole process, which a command may make but an import may not."""

import atexit
import ctypes
import gc
import platform
import time

BEGAN = time.perf_counter()  # --seconds counts from here

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """glibc hands each large temporary back to the system, only to ask for it again next step."""
    if platform.system() == "Linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 28)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 28)


def collect_garbage_seldom() -> None:
    """JAX and Numba load many objects that never die, and searching them takes half a second."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

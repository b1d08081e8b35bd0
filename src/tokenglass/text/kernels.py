"""How our inner loops are compiled by Numba."""

from collections.abc import Callable
from typing import Any

from numba import njit

Decorator = Callable[[Callable[..., Any]], Any]

# Kept on disk after the first use, and free to run beside other threads.
kernel: Decorator = njit(cache=True, nogil=True)

# For a loop that allocates nothing. Without reference counts on its arrays it runs much faster.
_BARE: dict[str, Any] = {"cache": True, "nogil": True, "_nrt": False}
bare_kernel: Decorator = njit(**_BARE)
inline_kernel: Decorator = njit(**_BARE, forceinline=True)

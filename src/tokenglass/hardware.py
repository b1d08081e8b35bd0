"""What this machine has. It stands apart from `model.machine`, which imports JAX."""

import os

import psutil

from tokenglass.errors import require


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def require_memory(size: float, what: str, remedy: str) -> None:
    """Refuses at once what would end with the system killing the process."""
    total = psutil.virtual_memory().total
    require(
        size < 0.9 * total,
        f"{what} needs about {size / 1e9:,.1f} GB of memory, and this machine has "
        f"{total / 1e9:.1f} GB: {remedy}.",
    )

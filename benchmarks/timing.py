"""Running two sides in turn, and timing whole commands."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

TOKENGLASS = Path(sys.executable).with_name("tokenglass")


class Finished(NamedTuple):
    seconds: float
    gigabytes: float  # the most memory that it held
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


# A child's peak memory starts from its parent's, so a small process stands in between.
GO_BETWEEN = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print("", time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(*command: object, **environment: str) -> Finished:
    words = [sys.executable, "-c", GO_BETWEEN, *map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise SystemExit(done.stderr)
    output, seconds, peak = done.stdout.rsplit(" ", 2)
    return Finished(float(seconds), int(peak) / (1e9 if sys.platform == "darwin" else 1e6), output)


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_turn(sides: dict[str, Callable[[], float]], rounds: int = 3) -> dict[str, float]:
    """Each side's median. They take turns, so that a busy moment hurts all alike."""
    figures: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            figures[name].append(side())
    return {name: median(values) for name, values in figures.items()}


def compare(title: str, figures: dict[str, float], unit: str) -> None:
    """Prints the figures, and how many times faster the first is than the best of the rest."""
    ours, *peers = figures.values()
    ratio = min(peers) / ours if unit == "s" else ours / max(peers)
    listed = ", ".join(
        f"{name} {value:,.{2 if value < 20 else 0}f}" for name, value in figures.items()
    )
    print(f"{title} ({unit}): {listed}: {ratio:.2f} ×", flush=True)

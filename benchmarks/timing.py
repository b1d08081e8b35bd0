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


def run(*command: object, **environment: str) -> Finished:
    began = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | environment,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    return Finished(seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6), output)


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

"""Kills runs at random moments, resumes them, and compares each with an unbroken run."""

import json
import random
import subprocess
from collections.abc import Callable
from pathlib import Path

from runs import fresh
from timing import TOKENGLASS, run

KILLS = 20
FLAGS = "--steps 1500 --merges 300 --width 32 --layers 2 --context 64 --json".split()  # noqa: SIM905


def kills(data: Path) -> None:
    def command(out: Path) -> list[str]:
        return [str(TOKENGLASS), "train", str(data / "alice29.txt"), *FLAGS, "--out", str(out)]

    run(*command(next(fresh)))  # compiles
    unbroken, chance, same, steps = next(fresh), random.Random(0), 0, []
    seconds = run(*command(unbroken)).seconds
    while len(steps) < KILLS:
        out = next(fresh)
        try:
            subprocess.run(command(out), capture_output=True, timeout=chance.uniform(0, seconds))
        except subprocess.TimeoutExpired:  # which sends SIGKILL
            record = out / "run.json"
            steps.append(json.loads(record.read_bytes())["steps"] if record.exists() else -1)
            run(*command(out), "--resume")
            same += len({(one / "model.safetensors").read_bytes() for one in (out, unbroken)}) == 1
    print(f"{same} of {KILLS} killed runs resumed to the same weights, bit for bit.")
    print(f"  Their checkpoints were at these steps (-1: no run yet): {sorted(steps)}")


ROWS: dict[str, Callable[[Path], None]] = {"kills": kills}

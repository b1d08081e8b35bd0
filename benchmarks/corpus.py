"""Time and memory up to the first step, on a corpus of 100 MB and on one of 1 GB.

The corpora are lines drawn at random from the 60 MB of benchmarks/tokenizer.py, so the words are
real and no long passage repeats. They need 3 GB in the temporary folder.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from timing import TOKENGLASS, run
from tokenizer import two_texts

SIZES = {"100 MB": 10**8, "1 GB": 10**9}


def write_corpus(file: Path, size: int, data: Path) -> None:
    first, second = two_texts(data)
    every = dict.fromkeys("".join(first + second).encode().splitlines(keepends=True))
    lines = np.array([line for line in every if len(line) < 200], object)
    random = np.random.default_rng(size)
    with file.open("wb") as output:
        while output.tell() < size:
            output.write(b"".join(lines[random.integers(len(lines), size=50_000)].tolist()))


def first_step(data: Path) -> None:
    """The whole command with --steps 1, which also scores the held-out text and saves the run."""
    for title, size in SIZES.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_corpus(folder / "corpus.txt", size, data)
            for turn in ("new", "cached"):
                words = ["train", folder / "corpus.txt", "--steps", 1, "--merges", 8000]
                done = run(TOKENGLASS, *words, "--out", folder / turn, TOKENGLASS_CACHE=name)
                print(f"{title}, {turn}: {done.seconds:.1f} s, {done.gigabytes:.2f} GB", flush=True)


ROWS: dict[str, Callable[[Path], None]] = {"corpus": first_step}

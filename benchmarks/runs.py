"""Training runs in a folder that goes away."""

import tempfile
from itertools import count
from pathlib import Path

from timing import TOKENGLASS, Finished, run

scratch = tempfile.TemporaryDirectory()
fresh = (Path(scratch.name, str(number)) for number in count())


def train(*arguments: object, **environment: str) -> Finished:
    return run(TOKENGLASS, "train", *arguments, "--out", next(fresh), "--json", **environment)


def split(file: Path, held_out: float) -> tuple[Path, Path]:
    """The head of a file, to learn from, and its tail, to be measured on."""
    text, head, tail = file.read_text("utf-8"), next(fresh), next(fresh)
    cut = int((1 - held_out) * len(text))
    head.write_text(text[:cut], "utf-8")
    tail.write_text(text[cut:], "utf-8")
    return head, tail

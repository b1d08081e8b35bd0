"""Writing that an interruption cannot leave half done."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokenglass.errors import TokenglassError, require

if TYPE_CHECKING:
    import numpy as np

PathLike = str | os.PathLike[str]


@contextmanager
def atomically(path: PathLike) -> Iterator[Path]:
    """Gives a draft path for a file or a folder, and renames it to `path` once it is complete."""
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with atomically(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def write_tensors(
    path: PathLike, tensors: "dict[str, np.ndarray]", notes: dict[str, Any] | None = None
) -> None:
    """Writes safetensors, with `notes` as JSON in the metadata, under `tokenglass`."""
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    # The library writes an array's memory as it lies, whatever its strides.
    ordered = {name: a if a.flags.c_contiguous else a.copy() for name, a in tensors.items()}
    metadata = {"tokenglass": json.dumps(notes)} if notes else {"format": "pt"}
    with atomically(path) as draft:
        draft.touch()
        mode = draft.stat().st_mode
        try:
            save_file(ordered, draft, metadata)
        except SafetensorError as error:
            raise TokenglassError(f"Cannot write {path} ({error}): is the disk full?") from None
        draft.chmod(mode)  # the library leaves it private to its owner


def require_new(path: PathLike, remedy: str = "choose another name, or remove it first") -> None:
    """Refuses a path that already holds something. An empty folder holds nothing."""
    path = Path(path)
    taken = any(path.iterdir()) if path.is_dir() else path.exists()
    require(not taken, f"{path} already exists and will not be overwritten: {remedy}.")

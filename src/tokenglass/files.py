"""Writing that an interruption cannot leave half done."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokenglass.errors import TokenglassError, require

if TYPE_CHECKING:
    import numpy as np
    from filelock import BaseFileLock

PathLike = str | os.PathLike[str]

DRAFT = ".draft-"


def cache_folder() -> Path:
    """For what can be made again: compiled code, and the tokens of large texts."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("TOKENGLASS_CACHE") or user_cache_path("tokenglass")).expanduser()


@contextmanager
def atomically(path: PathLike) -> Iterator[Path]:
    """Gives a draft path for a file or a folder, and renames it to `path` once it is complete."""
    whole = Path(path).absolute()
    draft = whole.with_name(f"{DRAFT}{os.getpid()}-{whole.name}")
    try:
        whole.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        _replace(draft, whole)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise cannot_write(path, error.strerror or error) from None
    finally:
        with suppress(OSError):
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def cannot_write(path: PathLike, cause: object) -> TokenglassError:
    return TokenglassError(
        f"Cannot write {path} ({cause}): free some space, or choose a place that can be written."
    )


def _replace(draft: Path, path: Path) -> None:
    if draft.is_file():  # or else a power cut could leave the new name on an empty file
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
    for pause in (0.05, 0.2, 0.5, 2) if os.name == "nt" else ():
        with suppress(PermissionError):  # Windows makes us wait for whoever reads the old file
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)


def locked(file: Path, refusal: str) -> BaseFileLock:
    """A lock that is held. The system frees it when the process ends, however that happens."""
    from filelock import FileLock, Timeout

    lock = FileLock(file, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise TokenglassError(refusal) from None
    return lock


def write_text(path: PathLike, text: str) -> None:
    with atomically(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def write_tensors(
    path: PathLike, tensors: dict[str, np.ndarray], notes: dict[str, Any] | None = None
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
            raise cannot_write(path, error) from None
        draft.chmod(mode)  # the library leaves it private to its owner


def require_new(path: PathLike, remedy: str = "choose another name, or remove it first") -> None:
    """Refuses a path that already holds something. An empty folder holds nothing."""
    path = Path(path)
    taken = any(path.iterdir()) if path.is_dir() else path.exists()
    require(not taken, f"{path} already exists and will not be overwritten: {remedy}.")


def require_new_file(
    path: PathLike, remedy: str = "choose another name, or remove it first"
) -> None:
    """Refuses, before the work, a file that would replace something or could not be written."""
    require(
        not os.path.lexists(path), f"{path} already exists and will not be overwritten: {remedy}."
    )
    require_writable(path)


def require_writable(path: PathLike) -> None:
    folder = next(parent for parent in Path(path).absolute().parents if parent.exists())
    require(
        folder.is_dir() and os.access(folder, os.W_OK),
        f"Cannot write {path}, as {folder} is read-only or is not a folder: choose another place.",
    )

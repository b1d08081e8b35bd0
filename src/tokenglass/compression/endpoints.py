"""Where bytes come from and go to: a file, memory, or for `-` standard input and output."""

import io
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike, atomically, require_new_file

Source = PathLike | bytes

PIPE = Path("-")
_REMEDY = "choose another name with -o"


def path_of(source: Source) -> Path | None:
    return None if isinstance(source, bytes | bytearray | memoryview) else Path(source)


@contextmanager
def reading(source: Source) -> Iterator[BinaryIO]:
    """A file that can be read more than once, which a pipe cannot."""
    path = path_of(source)
    if path is None:
        yield io.BytesIO(source)  # type: ignore[arg-type]
    elif path == PIPE:
        with tempfile.TemporaryFile() as copy:
            _copy_standard_input(copy)
            yield copy
    else:
        require(path.exists(), f"{path} does not exist: check the name and the folder.")
        require(not path.is_dir(), f"{path} is a folder: pack it into one file first, as with tar.")
        require(path.is_file(), f"{path} is not an ordinary file: pipe it in, and give - instead.")
        with path.open("rb") as file:
            yield file


@contextmanager
def writing(out: Path | None, origin: Path | None) -> Iterator[BinaryIO]:
    """The output appears whole or not at all, is never in another file's place, and is as private
    as the `origin` that it was made from."""
    if out is None:
        yield io.BytesIO()
    elif out == PIPE:
        with tempfile.TemporaryFile() as copy:
            yield copy
            copy.seek(0)
            shutil.copyfileobj(copy, sys.stdout.buffer)
    else:
        require_new_file(out, _REMEDY)
        mode = _mode_like(origin)
        with atomically(out) as draft:
            with open(draft, "x+b", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
            require_new_file(out, _REMEDY)  # minutes may have passed


def bytes_in_memory(file: BinaryIO) -> bytes | None:
    return file.getvalue() if isinstance(file, io.BytesIO) else None


def _copy_standard_input(copy: BinaryIO) -> None:
    try:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        copy.flush()
    except OSError as error:
        raise TokenglassError(
            f"Cannot keep standard input in {tempfile.gettempdir()} ({error.strerror}): free some "
            "space there, or give a file."
        ) from None


def _mode_like(origin: Path | None) -> int:
    if origin is None or origin == PIPE:
        return 0o666
    return stat.S_IMODE(origin.stat().st_mode) & 0o777 | 0o600

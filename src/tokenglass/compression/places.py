"""Where bytes come from and go to: a file, or memory."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tokenglass.errors import require
from tokenglass.files import PathLike, atomically

Source = PathLike | bytes


def path_of(source: Source) -> Path | None:
    return None if isinstance(source, bytes | bytearray | memoryview) else Path(source)


def reading(source: Source) -> BinaryIO:
    path = path_of(source)
    if path is None:
        return io.BytesIO(source)  # type: ignore[arg-type]
    require(os.path.lexists(path), f"{path} does not exist: check the name and the folder.")
    require(not path.is_dir(), f"{path} is a folder: pack it into one file first, as with tar.")
    require(path.is_file(), f"{path} is not an ordinary file: save its contents to one first.")
    return path.open("rb")


@contextmanager
def writing(out: Path | None, source: Source) -> Iterator[BinaryIO]:
    """The file appears whole or not at all, is never in another's place, and is as private as
    the one that it was made from."""
    if out is None:
        yield io.BytesIO()
        return
    _require_free(out)
    origin = path_of(source)
    mode = stat.S_IMODE(origin.stat().st_mode) & 0o777 | 0o600 if origin else 0o666
    with atomically(out) as draft:
        with open(draft, "x+b", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # the user may now delete the other copy
        _require_free(out)  # minutes may have passed


def held(file: BinaryIO) -> bytes | None:
    return file.getvalue() if isinstance(file, io.BytesIO) else None


def _require_free(path: Path) -> None:
    require(
        not os.path.lexists(path),
        f"{path} already exists and will not be overwritten: choose another name with -o.",
    )

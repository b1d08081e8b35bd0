"""The folder that keeps large corpora and their tokens from one run to the next.

A file's name is a hash of all that decides its content, and it gets that name only when it is
complete. So commands and hosts need no lock: at worst, two of them write the same bytes.
"""

import hashlib
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from tokenglass.errors import TokenglassError
from tokenglass.files import cache_folder

FORMAT = 1  # also counts changes to how text is read, divided or encoded
MOST_BYTES = 10 * 10**9
IN_USE, FORGOTTEN = 10 * 60, 30 * 24 * 3600  # seconds since a file was last used
SUFFIXES = (".json", ".text", ".npy", ".draft")


def folder() -> Path:
    return cache_folder() / "corpora"


def name_for(*causes: object, suffix: str) -> str:
    return f"v{FORMAT}-{hashlib.sha256(json.dumps(causes).encode()).hexdigest()[:32]}{suffix}"


def fetch[Content](name: str, read: Callable[[Path], Content]) -> Content | None:
    """None if the file is missing or damaged, and so has to be made again."""
    path = folder() / name
    with suppress(OSError):  # a read-only cache still serves what it has
        os.utime(path)
    try:
        return read(path)
    except OSError:
        return None
    except EOFError, ValueError, LookupError, TypeError:
        with suppress(OSError):
            path.unlink()
        return None


class Draft:
    """A file of the cache that has no name yet. Nothing is created until it is opened."""

    def __init__(self) -> None:
        self._file: BinaryIO | None = None

    def open(self) -> BinaryIO:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        _make_room()
        # Private to the user, and unlike any other draft's name, on any host.
        handle, name = tempfile.mkstemp(".draft", f"v{FORMAT}-", folder())
        self._path, self._file = Path(name), cast(BinaryIO, os.fdopen(handle, "w+b"))
        return self._file

    def publish(self, name: str) -> Path:
        assert self._file
        self._file.flush()
        os.fsync(self._file.fileno())  # or a power cut could leave a good name on bad bytes
        self._file.close()
        path = folder() / name
        try:  # a link never replaces a file, which another host may have mapped by now
            os.link(self._path, path)
        except OSError:  # it is there already, or this file system has no links
            if not path.exists() or path.stat().st_size != self._path.stat().st_size:
                self._path.replace(path)
        return path

    def discard(self) -> None:
        if self._file:
            with suppress(OSError):  # on a full disk, closing fails as the writing did
                self._file.close()
            self._path.unlink(missing_ok=True)


@contextmanager
def drafting() -> Iterator[Draft]:
    draft = Draft()
    try:
        yield draft
    except OSError as error:
        raise TokenglassError(
            f"A large text is prepared in {folder()}, which cannot be written "
            f"({error.strerror or error}): make room there, or set TOKENGLASS_CACHE to another "
            "folder."
        ) from None
    finally:
        draft.discard()


def _make_room() -> None:
    """Keeps the files in use, and as many of the most recently used as fit in `MOST_BYTES`."""
    files = []
    for path in folder().glob("v[0-9]*-*"):
        with suppress(OSError):  # another command may be tidying too
            if path.suffix in SUFFIXES:
                facts = path.stat()
                files.append((time.time() - facts.st_mtime, facts.st_size, path))
    kept = 0
    for age, size, path in sorted(files):
        fits = kept + size <= MOST_BYTES and age < FORGOTTEN
        if age < IN_USE or fits:
            kept += size if fits else 0
        else:
            with suppress(OSError):
                path.unlink()

"""Finds the files behind what a user names: paths, folders, addresses and `-`."""

import io
import os
import re
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike

STORIES = Path(__file__).with_name("stories")
PACKINGS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zst": "zstd"}
# What fsspec's file systems call the facts that change when a file does.
SIGNS_OF_CHANGE = {
    "blob_id", "crc", "etag", "generation", "last-modified", "last_modified",
    "lastmodified", "modify", "mtime", "sha", "updated",
}  # fmt: skip


class File(NamedTuple):
    name: str  # for messages. Its ending tells the format
    open_packed: Callable[[], AbstractContextManager[BinaryIO]]
    stamp: str | None = None  # changes whenever the file does. None if there is no telling

    @property
    def suffix(self) -> str:
        """In lower case, and without that of the compression."""
        return (self._path.with_suffix("") if self._packing else self._path).suffix

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with explained(self.name), self.open_packed() as file:
            if self._packing:
                from fsspec.compression import compr

                file = compr[self._packing](file, mode="rb")
            yield file

    @property
    def _packing(self) -> str | None:
        return PACKINGS.get(self._path.suffix)

    @property
    def _path(self) -> PurePosixPath:
        # An address may be a chain, as in simplecache::zip://a.txt::b.zip, and may have a query.
        address = is_address(self.name) and re.search(r"://(.*?)(::|\?|$)", self.name)
        return PurePosixPath((address[1] if address else self.name).lower())


class Source(NamedTuple):
    """One thing that a user named."""

    name: str
    files: list[File]
    is_folder: bool = False
    skipped: Sequence[str] = ()


def is_address(source: PathLike) -> bool:
    return re.match(r"([a-zA-Z]\w+::)*[a-zA-Z][\w+.-]+://", str(source)) is not None


def find_sources(names: Sequence[PathLike]) -> list[Source]:
    """With no names, the built-in stories."""
    return [_find_source(str(name)) for name in names or sorted(STORIES.glob("*.txt"))]


def find_file(name: PathLike) -> File:
    source = _find_source(str(name), may_be_folder=False)
    require(not source.is_folder, f"{name} is a folder: give one file.")
    return source.files[0]


@contextmanager
def explained(name: str) -> Iterator[None]:
    """File systems and decompressors each have errors of their own, with no common kind."""
    try:
        yield
    except TokenglassError, MemoryError:
        raise
    except FileNotFoundError:
        remedy = "the address and the network" if is_address(name) else "the name and the folder"
        raise TokenglassError(f"{name} does not exist: check {remedy}.") from None
    except PermissionError:
        raise TokenglassError(f"{name} may not be read: check its permissions.") from None
    except ImportError as error:
        raise TokenglassError(f"{name} needs a package that is missing: {error}") from None
    except Exception as error:
        raise TokenglassError(
            f"{name} cannot be read ({error or type(error).__name__}): check the name, and if "
            "the file is damaged or cut short, fetch it again."
        ) from None


def _find_source(name: str, may_be_folder: bool = True) -> Source:
    if name == "-":
        return Source(name, [File("Standard input", lambda: nullcontext(sys.stdin.buffer))])
    with explained(name):
        if is_address(name):
            return _remote_source(name)
        if not Path(name).is_dir():
            return Source(name, [_local_file(name)])
        skipped: list[str] = []
        return Source(
            name, list(_walk(Path(name), skipped)) if may_be_folder else [], True, skipped
        )


def _local_file(name: str) -> File:
    path = Path(name)
    facts = path.stat()
    # A program can put the time of modification back, but not the time of the last change.
    stamp = f"{os.path.realpath(path)} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
    return File(name, lambda: path.open("rb"), stamp if stat.S_ISREG(facts.st_mode) else None)


def _walk(folder: Path, skipped: list[str]) -> Iterator[File]:
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.startswith(".") or (path / "model.safetensors").exists():
            skipped.append(str(path))
        elif path.is_dir() and not path.is_symlink():  # a link could lead round in a circle
            yield from _walk(path, skipped)
        elif path.is_file():
            yield _local_file(str(path))
        else:
            skipped.append(str(path))


def _remote_source(address: str) -> Source:
    import fsspec

    system, root = fsspec.url_to_fs(address)
    system.invalidate_cache()

    def file(name: str, path: str, facts: dict[str, Any]) -> File:
        signs = sorted(f"{k} {v}" for k, v in facts.items() if k.lower() in SIGNS_OF_CHANGE)
        hints = facts.get("size"), facts.get("created")  # which a new version may also keep
        stamp = f"{address} {path} {hints} {signs}" if signs else None
        # A plain web server cannot start in the middle, and only Parquet needs it to.
        if name.startswith(("http://", "https://")) and ".parquet" not in name.lower():
            return File(name, lambda: io.BufferedReader(system.open(path, block_size=0)), stamp)
        return File(name, partial(system.open, path), stamp)

    if "*" in root:
        found = system.glob(root, detail=True)
    elif root and (facts := system.info(root))["type"] != "directory":
        return Source(address, [file(address, root, facts)])
    else:
        found = system.find(root, detail=True)
    files, skipped = [], []
    container = "".join(address.partition("://")[2].partition("::")[1:])  # as in ::books.zip
    named = root.split("*")[0]  # what the user spelled out is not hidden
    for path in sorted(found, key=lambda path: path.split("/")):
        name = system.unstrip_protocol(path) + container
        if "/." in f"/{path}"[len(named) :]:
            skipped.append(name)
        elif found[path]["type"] != "directory":
            files.append(file(name, path, found[path]))
    return Source(address, files, True, skipped)

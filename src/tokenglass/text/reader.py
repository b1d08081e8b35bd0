"""The one reader: files, folders and standard input become clean text."""

import gzip
import sys
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import webencodings

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike
from tokenglass.results.base import Notice

STORIES = Path(__file__).with_name("stories")
DOCUMENT_SUFFIXES = {".doc", ".docx", ".epub", ".odt", ".pdf", ".rtf", ".xls", ".xlsx"}


class NotTextError(TokenglassError):
    """A file with no text in it: an error when it is named, but skipped within a folder."""


@dataclass(frozen=True)
class Corpus:
    documents: list[str]  # one for each file
    notices: list[Notice]


def read_corpus(sources: Sequence[PathLike], encoding: str | None = None) -> Corpus:
    """Reads files, folders and `-`. With no sources, reads the built-in stories."""
    if not sources:
        return read_corpus(sorted(STORIES.glob("*.txt")))
    documents: list[str] = []
    skipped: list[Path] = []
    for source in sources:
        if str(source) != "-" and Path(source).is_dir():
            found = list(_read_folder(Path(source), encoding, skipped))
            require(found, f"{source} holds no text files: give a folder that does, or a file.")
            documents += found
        else:
            documents.append(read_text(source, encoding))
    names = ", ".join(map(str, skipped[:10])) + (", …" if len(skipped) > 10 else "")
    notices = [Notice(f"Skipped {len(skipped)} hidden, empty or not text: {names}")]
    return Corpus(documents, notices if skipped else [])


def stories() -> str:
    """The built-in children's stories, all of them model-written."""
    return "\n".join(read_corpus([]).documents)


def read_text(source: PathLike, encoding: str | None = None) -> str:
    """One file, which may be gzipped, or standard input for `-`."""
    path = Path(source)
    name = "Standard input" if str(source) == "-" else str(source)
    if path.suffix.lower() in DOCUMENT_SUFFIXES and path.exists():
        raise NotTextError(f"{name} is a {path.suffix} document: save or export it as plain text.")
    try:
        data = sys.stdin.buffer.read() if str(source) == "-" else path.read_bytes()
        data = gzip.decompress(data) if path.suffix.lower() == ".gz" else data
    except FileNotFoundError:
        raise TokenglassError(f"{name} does not exist: check the name and the folder.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise TokenglassError(f"{name} is not a whole gzip file: pack or fetch it again.") from None
    text = _decode(data, encoding or "utf-8", name)
    if not text.strip():
        raise NotTextError(f"{name} is empty: give a file with text in it.")
    return tidy(text)


def tidy(text: str) -> str:
    """One spelling for line ends and accents, so that how a file was saved makes no difference."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def _decode(data: bytes, encoding: str, name: str) -> str:
    require(
        webencodings.lookup(encoding),
        f"--encoding {encoding} is unknown: use a name such as utf-8, windows-1252 or shift_jis.",
    )
    binary = NotTextError(
        f"{name} is a binary file, not text: give a plain text file "
        "(or, for UTF-16 with no byte-order mark, --encoding utf-16le)."
    )
    try:
        text, _ = webencodings.decode(data, encoding, errors="strict")
    except UnicodeDecodeError as error:
        if b"\0" in data:
            raise binary from None
        line = error.object.count(b"\n", 0, error.start) + 1
        raise TokenglassError(
            f"{name} is not {encoding} text (line {line} has the byte "
            f"0x{error.object[error.start]:02X}): name its encoding, as in --encoding windows-1252."
        ) from None
    if "\0" in text:
        raise binary
    return text


def _read_folder(folder: Path, encoding: str | None, skipped: list[Path]) -> Iterator[str]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or (path / "model.safetensors").exists():
            skipped.append(path)
        elif path.is_dir() and not path.is_symlink():  # a link could lead round in a circle
            yield from _read_folder(path, encoding, skipped)
        elif not path.is_file():
            skipped.append(path)
        else:
            try:
                yield read_text(path, encoding)
            except NotTextError:
                skipped.append(path)

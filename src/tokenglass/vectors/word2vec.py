"""word2vec's two formats, text and binary. GloVe's is the text without its header."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

import numpy as np

from tokenglass.errors import TokenglassError
from tokenglass.results.labels import label, piece_text
from tokenglass.text.reader import NotTextError, read_text
from tokenglass.text.sources import find_file
from tokenglass.vectors.space import Space

_HEADER = re.compile(r"\s*(\d{1,12})[ \t]+(\d{1,6})\s*")  # the number of words, and of dimensions
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def read_plain(path: Path, encoding: str | None) -> Space:
    """A word and its numbers on each line. word2vec puts a header first, and GloVe does not."""
    try:
        numbered = enumerate(read_text(path, encoding).split("\n"), 1)
    except NotTextError:
        _damaged(path, "it is empty, or is not text")
    lines = [(number, line) for number, line in numbered if line.strip()]
    if header := _HEADER.fullmatch(lines[0][1]):
        size, dim, lines = int(header[1]), int(header[2]), lines[1:]
        if len(lines) != size:
            _damaged(path, f"its header promises {size:,} words, and it has {len(lines):,}")
    else:
        dim = len(_fields(lines[0][1])) - 1
    if not (lines and dim):
        _damaged(path, "it holds no vectors")

    words, rows = [], []
    for number, line in lines:
        fields = _fields(line)
        # A few of GloVe's words have spaces in them, but a number there is one number too many.
        word, numbers = fields[:-dim], fields[-dim:]
        try:
            with np.errstate(over="ignore"):
                row = np.array(numbers, np.float32)
        except ValueError:
            row = None
        if row is None or not word or any(map(_NUMBER.fullmatch, word[1:])):
            _damaged(path, f"line {number:,} is not a word and {dim} numbers: {line[:40]!r}")
        words.append(" ".join(word))
        rows.append(row)
    return Space(words, np.stack(rows))


def _fields(line: str) -> list[str]:
    """Not `split()`, for a no-break space may be part of a word."""
    return list(filter(None, line.replace("\t", " ").split(" ")))


def read_binary(path: Path, encoding: str | None) -> Space:
    """A header line, and then each word, a space and its float32 numbers."""
    with find_file(path).open() as file:
        data = file.read()
    at = data.find(b"\n", 0, 100) + 1
    header = _HEADER.fullmatch(data[:at].decode("latin-1"))
    if not header or not int(header[1]) * int(header[2]):
        _damaged(path, "it does not begin with word2vec's count of words and dimensions")
    size, dim = int(header[1]), int(header[2])
    numbers = _fields(data[at : data.find(b"\n", at)].decode("latin-1").strip())[1:]
    if len(numbers) == dim and all(map(_NUMBER.fullmatch, numbers)):
        return read_plain(path, encoding)  # word2vec writes text by default, whatever the name

    words, rows = [], []
    for number in range(size):
        start = data.find(b" ", at) + 1
        if not 0 < start <= len(data) - 4 * dim:
            _damaged(path, f"it ends after {number:,} of its {size:,} words")
        # The original program ends each row with a newline, and may cut a word in mid-character.
        words.append(piece_text(data[at : start - 1].lstrip(b"\n")))
        rows.append(np.frombuffer(data, "<f4", dim, start))
        at = start + 4 * dim
    if data[at:].strip():
        _damaged(path, f"it goes on after the {size:,} words that its header promises")
    return Space(words, np.stack(rows))


def _damaged(path: Path, cause: str) -> NoReturn:
    raise TokenglassError(
        f"{path} is damaged, or is not a vector file ({cause}): fetch or save it again, as "
        "word2vec or GloVe text (.txt), or word2vec binary (.bin)."
    )


def write_plain(space: Space, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(_header(space))
        for word, numbers in zip(_spellings(space), decimal_rows(space, " "), strict=True):
            file.write(f"{word} {numbers}\n")


def write_binary(space: Space, path: Path) -> None:
    with path.open("wb") as file:
        file.write(_header(space).encode())
        for word, row in zip(_spellings(space), space.table.astype("<f4"), strict=True):
            file.write(f"{word} ".encode() + row.tobytes() + b"\n")


def _header(space: Space) -> str:
    return "{} {}\n".format(*space.table.shape)


def decimal_rows(space: Space, separator: str) -> Iterator[str]:
    template = separator.join(["%.9g"] * space.table.shape[1])  # nine digits lose nothing
    return (template % tuple(row.tolist()) for row in space.table)


def _spellings(space: Space) -> list[str]:
    """These formats allow no blank in a word and no word twice, and a model's tokens have both."""
    spellings: dict[str, None] = {}
    for id, word in enumerate(space.words):
        spelling = label(word)
        while not spelling or spelling in spellings:
            spelling += f"#{id}"
        spellings[spelling] = None
    return list(spellings)

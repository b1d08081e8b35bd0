"""Reads the usual files of analogies and of word similarities."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike
from tokenglass.text.reader import read_text

BUILT_IN = [Path(__file__).with_name(name) for name in ("analogies.txt", "similarities.txt")]
_RATING = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d{1,2})?", re.IGNORECASE)


class Questions(NamedTuple):
    """A file holds one kind or the other."""

    analogies: dict[str, list[list[str]]]  # by section: a, b, c and the answer
    similarities: list[tuple[str, str, float]]


def read_questions(path: PathLike, encoding: str | None = None) -> Questions:
    rows = list(_rows(read_text(path, encoding)))
    # Four words may also be the header of a table of ratings, so the ratings decide.
    rated = [_rating(cells) is not None for _, _, cells in rows]
    if 2 * sum(rated) >= len(rows) > 0:
        return Questions({}, _similarities(rows[rated.index(True) > 0 :], path))
    return Questions(_analogies(rows, path), [])


def _analogies(
    rows: list[tuple[int, str, list[str]]], path: PathLike
) -> dict[str, list[list[str]]]:
    sections: dict[str, list[list[str]]] = {}
    section = ""
    for number, line, cells in rows:
        if line.startswith(":"):
            section = " ".join(cells).removeprefix(":").strip()
        elif len(cells) == 4 and all(cells):
            sections.setdefault(section, []).append(cells)
        else:
            raise _misshapen(path, number, line)
    require(sections, f"{path} holds no questions: give lines such as 'boy girl he she'.")
    return sections


def _similarities(
    rows: list[tuple[int, str, list[str]]], path: PathLike
) -> list[tuple[str, str, float]]:
    pairs = []
    column = None
    for number, line, cells in rows:
        column = column or _rating(cells)
        # A rating that is missing must not let the next column stand in for it.
        if column is None or _rating(cells) != column or not all(cells[:2]):
            raise _misshapen(path, number, line)
        pairs.append((cells[0], cells[1], float(cells[column].replace(",", "."))))
    return pairs


def _rating(cells: list[str]) -> int | None:
    """The column of the first number after the two words. SimLex has a part of speech between."""
    return next((at for at in range(2, len(cells)) if _RATING.fullmatch(cells[at])), None)


def _rows(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's number, text and cells, without comments and empty lines."""
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line.strip(",;") and line[0] != "#"]
    last = lines[-1][1] if lines else ""
    delimiter = next((mark for mark in "\t;," if last.count(mark) >= 2), "")
    for number, line in lines:
        delimited = delimiter and delimiter in line
        cells = (
            next(csv.reader([line[:10_000]], delimiter=delimiter)) if delimited else line.split()
        )
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        yield number, line, cells


def _misshapen(path: PathLike, number: int, line: str) -> TokenglassError:
    return TokenglassError(
        f"Line {number:,} of {path} is {line[:60]!r}: give four words on each line (boy girl he "
        "she), or two words and a rating on each (cat dog 7.5), and start a comment with #."
    )

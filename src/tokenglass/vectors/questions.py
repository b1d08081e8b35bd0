"""Reads the usual files of analogies and of word similarities."""

import csv
import re
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike
from tokenglass.text.reader import read_text

BUILT_IN = [Path(__file__).with_name(name) for name in ("analogies.txt", "similarities.txt")]
DELIMITERS = "\t;|,"
LONGEST_LINE = 10_000  # characters
_RATING = re.compile(r"[-+]?(\d{1,20}([.,]\d*)?|[.,]\d+)(e[-+]?\d{1,2})?", re.IGNORECASE)


class Questions(NamedTuple):
    """A file holds one kind or the other."""

    analogies: dict[str, list[list[str]]]  # by section: a, b, c and the answer
    similarities: list[tuple[str, str, float]]


class Row(NamedTuple):
    number: int
    line: str
    cells: list[str]

    def is_section(self) -> bool:
        return "".join(self.cells[:1]).startswith(":")

    def rating_column(self) -> int | None:
        """That of the first number after the two words. SimLex has a part of speech between."""
        columns = range(2, len(self.cells))
        return next((column for column in columns if _RATING.fullmatch(self.cells[column])), None)


def read_questions(path: PathLike, encoding: str | None = None) -> Questions:
    rows = _rows(read_text(path, encoding), path)
    # Four words may also be the header of a table of ratings, so the ratings decide.
    rated = [row.rating_column() is not None for row in rows]
    if 2 * sum(rated) >= len(rows) > 0 and not rows[0].is_section():
        below_header = rows if rated[0] else rows[1:]
        return Questions({}, list(_similarities(below_header, path)))
    return Questions(_analogies(rows, path), [])


def _analogies(rows: list[Row], path: PathLike) -> dict[str, list[list[str]]]:
    sections: dict[str, list[list[str]]] = {}
    section = ""
    for row in rows:
        if row.is_section():
            section = " ".join(row.cells).removeprefix(":").strip()
        elif len(row.cells) == 4 and all(row.cells):
            sections.setdefault(section, []).append(row.cells)
        else:
            raise _misshapen(path, row.number, row.line)
    require(sections, f"{path} holds no questions: give lines such as 'boy girl he she'.")
    return sections


def _similarities(rows: list[Row], path: PathLike) -> Iterator[tuple[str, str, float]]:
    if all(len(row.cells) > 3 and row.cells[0].isdigit() for row in rows):  # numbered, as by pandas
        rows = [row._replace(cells=row.cells[1:]) for row in rows]
    column = rows[0].rating_column()
    for row in rows:
        # A rating that is missing must not let the next column stand in for it.
        if column is None or row.rating_column() != column or not all(row.cells[:2]):
            raise _misshapen(path, row.number, row.line)
        yield row.cells[0], row.cells[1], float(row.cells[column].replace(",", "."))


def _rows(text: str, path: PathLike) -> list[Row]:
    """Without comments, empty rows and the titles above a table."""
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(n, line) for n, line in lines if line.strip(f'{DELIMITERS}" ') and line[0] != "#"]
    last = lines[-1][1] if lines else ""
    delimiter = next((mark for mark in DELIMITERS if last.count(mark) >= 2), "")
    rows = []
    for number, line in lines:
        if len(line) > LONGEST_LINE:
            raise _misshapen(path, number, line)
        rows.append(Row(number, line, _cells(line, delimiter)))

    def is_title(row: Row) -> bool:
        return not row.is_section() and (delimiter not in row.line or len(row.cells) < 3)

    # Where spaces split the cells, a title could pass for a question that lacks a word.
    return list(dropwhile(is_title, rows)) if delimiter else rows


def _cells(line: str, delimiter: str) -> list[str]:
    if not (delimiter and delimiter in line):
        return line.split()
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _misshapen(path: PathLike, number: int, line: str) -> TokenglassError:
    return TokenglassError(
        f"Line {number:,} of {path} is {line[:60]!r}: give four words on each line (boy girl he "
        "she), or two words and a rating on each (cat dog 7.5), and start a comment with #."
    )

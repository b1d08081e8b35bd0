"""Numbers as spreadsheets spell them: 1234.5, 1,234.5, 1.234,5, 1 234,5, 1,2E+03 or 1.2k."""

import re
import unicodedata
from typing import Any

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike
from tokenglass.text.tables import Sheet

SUFFIXES = {"": 0, "k": 3, "m": 6, "b": 9, "t": 12}  # powers of ten
MARKS = {".": ",", ",": "."}  # each decimal mark, and the mark that then groups thousands
_SPELLINGS = {
    mark: re.compile(
        rf"([+-]?(?:[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+|[0-9]+|(?=.[0-9])))"
        rf"(?:[{mark}]([0-9]*))?(?:e([+-]?[0-9]{{1,3}})| ?([kmbt]))?"
    )
    for mark, group in MARKS.items()
}

Readings = dict[str, float]  # what a cell means under each decimal mark that fits it


def read_numbers(sheet: Sheet, columns: list[str], path: PathLike) -> list[list[float]]:
    """Each column's numbers. 1,234 can mean two things, so other cells must show which."""
    cells = [
        {line: _readings(row.get(column)) for line, row in sheet.rows.items()} for column in columns
    ]
    in_sheet = _shown_marks([one for column in cells for one in column.values()])
    if not in_sheet:
        in_sheet = _usual_marks(sheet, columns)

    def number(line: int, column: str, readings: Readings, marks: set[str]) -> float:
        place = f"Line {line} of {path} has {str(sheet.rows[line].get(column, ''))[:40]!r}"
        require(readings, f"{place} under {column!r}: put a number there, or remove the row.")
        meanings = set(readings.values())
        if len(meanings) == 1:
            return meanings.pop()
        if len(marks) == 1:
            return readings[min(marks)]
        raise TokenglassError(
            f"{place} under {column!r}, which may be {min(meanings):g} or {max(meanings):g}: save "
            "the table with decimal points, and with no mark between thousands."
        )

    numbers = []
    for name, column in zip(columns, cells, strict=True):
        marks = _shown_marks(list(column.values())) or in_sheet
        numbers.append([number(line, name, readings, marks) for line, readings in column.items()])
    return numbers


def _readings(cell: Any) -> Readings:
    text = unicodedata.normalize("NFKC", str(cell)).strip().lower().replace("−", "-")
    readings = {}
    for mark, spelling in _SPELLINGS.items():
        if (mark == "." or isinstance(cell, str)) and (match := spelling.fullmatch(text)):
            whole, fraction, exponent, suffix = match.groups("")
            digits = re.sub(r"[^0-9+-]", "", whole)
            if digits.strip("+-") or fraction:
                readings[mark] = float(f"{digits}.{fraction}0e{exponent or SUFFIXES[suffix]}")
    if text[-1:] in "kmbt" or "e" in text:  # 1.234e9 and 1.234B have no thousands to group
        plain = {mark: value for mark, value in readings.items() if MARKS[mark] not in text}
        return plain or readings
    return readings


def _shown_marks(cells: list[Readings]) -> set[str]:
    return {mark for readings in cells if len(readings) == 1 for mark in readings}


def _usual_marks(sheet: Sheet, columns: list[str]) -> set[str]:
    """With no cell to show it: a point is decimal, and so is a comma where semicolons divide."""
    used = set(MARKS) & {
        letter for row in sheet.rows.values() for name in columns for letter in str(row.get(name))
    }
    return used if used == {"."} or sheet.delimiter == ";" else set()

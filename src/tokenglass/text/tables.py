"""Tables of texts or of numbers: CSV, TSV and JSON Lines, in and out."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike, require_new_file, write_text
from tokenglass.text.reader import read_text, tidy

JSON_LINES = (".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", *JSON_LINES)
TITLE_ROWS = 20  # how far down the header may be
FORMULA = re.compile(r"[=\t\r]|[@+-](?![\d.,]*(e[+-]?\d+)?$)", re.IGNORECASE)

Record = dict[str, Any]


class Table(NamedTuple):
    texts: list[str]
    others: list[Record]  # the rest of each text's row


class Sheet(NamedTuple):
    rows: dict[int, Record]  # each by the line on which it ends
    delimiter: str | None  # JSON has none


class Header(NamedTuple):
    line: int
    delimiter: str
    is_spaced: bool  # a leading space changes a text's tokens, so it goes only if the header has it
    names: list[str]


def suffix(path: PathLike) -> str:
    return Path(str(path).lower().removesuffix(".gz")).suffix


def read_table(path: PathLike, column: str | None = None, encoding: str | None = None) -> Table:
    """The texts in `column`, whatever its letter case. With none given, those in `text`."""
    column, table = column or "text", Table([], [])
    for line, record in read_sheet(path, [column], "name one with --column", encoding).rows.items():
        text = record.pop(find_column([column], list(record)) or column, None)
        require(
            isinstance(text, str),
            f"Line {line} of {path} has no text under {column!r}: give each row one, or choose "
            f"a --column from {', '.join(record)}.",
        )
        table.texts.append(tidy(text))
        table.others.append(record)
    require(any(table.texts), f"{path} has no text under {column!r}: choose another --column.")
    return table


def read_sheet(path: PathLike, wanted: Sequence[str], remedy: str, encoding: str | None) -> Sheet:
    """The rows below the header, which is known by having a column with a `wanted` name."""
    content = read_text(path, encoding)
    if suffix(path) in JSON_LINES or (suffix(path) not in TABLES and content.lstrip()[0] == "{"):
        return Sheet(dict(_json_rows(content, wanted[0], path)), None)
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    if not (header := _find_header(content, wanted)):
        first = content.strip().split("\n", 1)[0]
        raise TokenglassError(
            f"{path} has no column {wanted[0]!r}: {remedy}. It begins {first[:200]!r}."
        )
    return Sheet(dict(_csv_rows(content, header, path)), header.delimiter)


def find_column(wanted: Sequence[str], names: Sequence[str]) -> str | None:
    """The first that is wanted, with letter case, spaces and underscores left aside."""

    def plain(name: str) -> str:
        return re.sub(r"[\s_]+", "", name).casefold()

    for one in wanted:
        if alike := [name for name in names if plain(name) == plain(one)]:
            return one if one in alike else alike[0]
    return None


def _json_rows(content: str, column: str, path: PathLike) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(content.split("\n"), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except ValueError, RecursionError:
                record = None
            require(
                isinstance(record, dict),
                f'Line {number} of {path} is not a JSON object: write each as {{"{column}": "…"}}.',
            )
            yield number, record


def _csv_rows(content: str, header: Header, path: PathLike) -> Iterator[tuple[int, Record]]:
    reader = _reader(content, header, strict=True)
    try:
        names = [name.strip() or f"column_{place}" for place, name in enumerate(next(reader), 1)]
        require(len(set(names)) == len(names), f"{path} has two columns of one name: rename one.")
        for cells in reader:
            line = header.line + reader.line_num
            require(
                not _filled(cells[len(names) :]),
                f"Line {line} of {path} has more cells than the header: put quotes around any "
                f"cell that holds {header.delimiter!r}.",
            )
            if _filled(cells):
                yield line, dict(zip(names, cells + [""] * len(names), strict=False))
    except csv.Error:
        raise TokenglassError(
            f"Line {header.line + reader.line_num} of {path} has a stray quote: put quotes around "
            'the whole cell, and write a quote within it as "".'
        ) from None


def _find_header(content: str, wanted: Sequence[str]) -> Header | None:
    """The first line that names a wanted column, cut at the delimiter that makes it widest."""
    lines = content.split("\n", TITLE_ROWS + 1)[: TITLE_ROWS + 1]

    def cut(line: int, delimiter: str) -> Header:
        as_is, trimmed = (
            next(csv.reader([lines[line]], delimiter=delimiter, skipinitialspace=skip))
            for skip in (False, True)
        )
        return Header(line, delimiter, as_is[1:] != trimmed[1:], trimmed)

    found = []
    for line in range(len(lines)):
        # With one column the header shows no delimiter, and commas are likelier to be text.
        cuts = [cut(line, delimiter) for delimiter in "\t,;|"]
        if fitting := [header for header in cuts if find_column(wanted, header.names)]:
            found.append(max(fitting, key=lambda header: len(header.names)))

    def fits_all_below(header: Header) -> bool:
        below = islice(_reader(content, header, strict=False), 1, TITLE_ROWS)
        return {len(cells) for cells in below if _filled(cells)} == {len(header.names)}

    if found and _filled(found[0].names) == 1:  # it may be a title, such as "Loss"
        wider = (header for header in found if _filled(header.names) > 1 and fits_all_below(header))
        return next(wider, found[0])
    return found[0] if found else None


def _reader(content: str, header: Header, strict: bool) -> Any:
    body = io.StringIO(content.split("\n", header.line)[-1])
    return csv.reader(
        body, delimiter=header.delimiter, skipinitialspace=header.is_spaced, strict=strict
    )


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def require_new_table(path: Path) -> None:
    """Refuses a file that could not be written, before the work rather than after it."""
    require(
        path.suffix.lower() in TABLES,
        f"--out cannot write {path}: end the name in .csv, .tsv or .jsonl.",
    )
    require_new_file(path)


def write_table(path: Path, rows: list[Record]) -> None:
    write_text(path, format_table(rows, path.suffix.lower()))


def format_table(rows: list[Record], kind: str = ".csv") -> str:
    if kind in JSON_LINES:
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    output = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.writer(output, delimiter="\t" if kind == ".tsv" else ",", lineterminator="\n")
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    return output.getvalue()


def _cell(value: Any) -> Any:
    """A spreadsheet runs a cell that looks like a formula, unless an apostrophe goes before it."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

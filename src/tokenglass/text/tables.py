"""Tables of texts: CSV, TSV and JSON Lines, in and out."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike
from tokenglass.text.reader import read_text, tidy

JSON_LINES = (".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", *JSON_LINES)
TITLE_ROWS = 20  # how far down the header may be
FORMULA = re.compile(r"[=\t\r]|[@+-](?![\d.,]*(e[+-]?\d+)?$)", re.IGNORECASE)

Record = dict[str, Any]


class Table(NamedTuple):
    texts: list[str]
    others: list[Record]  # the rest of each text's row


def suffix(path: PathLike) -> str:
    return Path(str(path).lower().removesuffix(".gz")).suffix


def read_table(path: PathLike, column: str | None = None, encoding: str | None = None) -> Table:
    """The texts in `column`, whatever its letter case. With none given, those in `text`."""
    content, column = read_text(path, encoding), column or "text"
    is_json = suffix(path) in JSON_LINES or (suffix(path) not in TABLES and content[0] == "{")
    table = Table([], [])
    for line, record in (_json_records if is_json else _csv_records)(content, column, path):
        text = record.pop(_find(column, list(record)), None)
        require(
            isinstance(text, str),
            f"Line {line} of {path} has no text under {column!r}: give each row one, or choose "
            f"a --column from {', '.join(record)}.",
        )
        table.texts.append(tidy(text))
        table.others.append(record)
    require(any(table.texts), f"{path} has no text under {column!r}: choose another --column.")
    return table


def _find(column: str, names: list[str]) -> str:
    alike = (name for name in names if name.strip().casefold() == column.strip().casefold())
    return column if column in names else next(alike, column)


def _json_records(content: str, column: str, path: PathLike) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(content.split("\n"), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            require(
                isinstance(record, dict),
                f'Line {number} of {path} is not a JSON object: write each as {{"{column}": "…"}}.',
            )
            yield number, record


def _csv_records(content: str, column: str, path: PathLike) -> Iterator[tuple[int, Record]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    delimiter, header_line = _find_header(content, column, path)
    body = content.split("\n", header_line)[-1]
    # A leading space changes a text's tokens, so it is dropped only if the header has them too.
    is_spaced = f"{delimiter} " in body.split("\n", 1)[0]
    reader = csv.reader(
        io.StringIO(body), delimiter=delimiter, skipinitialspace=is_spaced, strict=True
    )
    try:
        header = [name.strip() or f"column_{place}" for place, name in enumerate(next(reader), 1)]
        require(len(set(header)) == len(header), f"{path} has two columns of one name: rename one.")
        for cells in reader:
            line = header_line + reader.line_num
            require(
                not "".join(cells[len(header) :]).strip(),
                f"Line {line} of {path} has more cells than the header: put quotes around any "
                f"text that holds {delimiter!r}.",
            )
            if "".join(cells).strip():
                yield line, dict(zip(header, cells + [""] * len(header), strict=False))
    except csv.Error:
        raise TokenglassError(
            f"Line {header_line + reader.line_num} of {path} has a stray quote: put quotes around "
            'the whole cell, and write a quote within it as "".'
        ) from None


def _find_header(content: str, column: str, path: PathLike) -> tuple[str, int]:
    """The delimiter and the line that give the widest header with `column` in it."""
    lines = content.split("\n", TITLE_ROWS)[:TITLE_ROWS]
    for number, line in enumerate(lines):
        # With one column the header shows no delimiter, and commas are likelier to be text.
        headers = {
            delimiter: next(csv.reader([line], delimiter=delimiter)) for delimiter in "\t,;|"
        }
        if fitting := [key for key, names in headers.items() if _find(column, names) in names]:
            return max(fitting, key=lambda key: len(headers[key])), number
    first = content.strip().split("\n", 1)[0]
    raise TokenglassError(
        f"{path} has no column {column!r}: name one with --column. It begins {first[:200]!r}."
    )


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

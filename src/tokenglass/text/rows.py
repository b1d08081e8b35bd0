"""The texts of a data set that has a document in each row: JSON Lines or Parquet."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tokenglass.errors import TokenglassError, require
from tokenglass.text.sources import File

JSON_LINES = (".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
OBVIOUS = ("text", "content")
LONGEST_FIRST_ROW = 1 << 25  # characters


def through_first_row(blocks: Iterator[str]) -> str:
    """The first block, and more if it ends within what may be a row."""
    opening = next(blocks)
    while re.fullmatch(r"\s*+\{.*+", opening) and len(opening) < LONGEST_FIRST_ROW:
        if (block := next(blocks, None)) is None:
            break
        opening += block
    return opening


def is_json_lines(file: File, opening: str, column: str | None) -> bool:
    """Data sets also come as .json and on standard input, and there the first line tells."""
    if file.suffix in JSON_LINES:
        return True
    if column is None and file.suffix not in (".json", ""):
        return False
    row = _parsed(opening.lstrip().partition("\n")[0])
    return row is not None and (column is not None or any(type(row.get(n)) is str for n in OBVIOUS))


def json_rows(file: File, blocks: Iterable[str], column: str | None) -> Iterator[str]:
    field = None
    for number, line in enumerate(_lines(blocks), 1):
        if not line or line.isspace():
            continue
        if (row := _parsed(line)) is None:
            raise TokenglassError(
                f"Line {number:,} of {file.name} is not a JSON object: write each as "
                f'{{"{field or column or "text"}": "…"}}.'
            )
        if field is None:
            textual = [name for name, value in row.items() if isinstance(value, str | None)]
            field = _choose(f"Line {number:,} of {file.name}", textual, column)
        elif column is None and field != OBVIOUS[0] and OBVIOUS[0] in row:
            raise TokenglassError(
                f"Line {number:,} of {file.name} has a 'text', which the first row lacks: give "
                "each row one, or choose a --column."
            )
        text = row.get(field, False)
        if not isinstance(text, str | None):
            raise TokenglassError(
                f"Line {number:,} of {file.name} has no text under {field!r}: give each row one, "
                "or choose another --column."
            )
        yield text or ""


def parquet_rows(file: File, column: str | None) -> Iterator[str]:
    try:
        from pyarrow import parquet
    except ImportError:
        raise TokenglassError(
            f"{file.name} is Parquet, which needs an extra: pip install 'tokenglass[parquet]'"
        ) from None
    with file.open() as stream:
        # By default a whole group of rows is read at once, which can be the whole file.
        table = parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        textual = [field.name for field in table.schema_arrow if _holds_text(field.type)]
        for batch in table.iter_batches(256, columns=[_choose(file.name, textual, column)]):
            yield from (text or "" for text in batch.column(0).to_pylist())


def _holds_text(kind: Any) -> bool:
    from pyarrow import types

    kind = kind.value_type if types.is_dictionary(kind) else kind
    return types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind)


def _choose(place: str, textual: Sequence[str], column: str | None) -> str:
    """The column asked for, whatever its letter case; or else an obvious one, or the only one."""
    if column in textual:
        return str(column)
    by_plain_name = {name.strip().casefold(): name for name in textual}
    for wanted in OBVIOUS if column is None else [column.strip().casefold()]:
        if wanted in by_plain_name:
            return by_plain_name[wanted]
    require(textual, f"{place} has no column of plain text: give each row one.")
    require(
        column is None and len(textual) == 1,
        f"{place} has no text under {column or OBVIOUS[0]!r}: choose a --column from "
        f"{', '.join(textual)}.",
    )
    return textual[0]


def _parsed(line: str) -> dict[str, Any] | None:
    try:
        row = json.loads(line.removeprefix("\ufeff"))  # files that were joined keep their marks
    except ValueError, RecursionError:
        return None
    return row if isinstance(row, dict) else None


def _lines(blocks: Iterable[str]) -> Iterator[str]:
    begun: list[str] = []
    for block in blocks:
        *lines, rest = block.split("\n")
        if lines:
            lines[0], begun = "".join([*begun, lines[0]]), []
        yield from lines
        begun.append(rest)
    yield "".join(begun)

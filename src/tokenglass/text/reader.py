"""The one reader: files, folders, addresses and standard input become tidy text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from tokenglass.errors import require
from tokenglass.files import PathLike
from tokenglass.results.base import Notice
from tokenglass.text import rows
from tokenglass.text.decoding import NotTextError, decoded, tidied, tidy
from tokenglass.text.sources import File, Source, find_file, find_sources

__all__ = ["Corpus", "NotTextError", "Reader", "read_corpus", "read_text", "stories", "tidy"]

Document = Iterable[str]  # in blocks, since one may be larger than memory
LISTED = 10  # skipped files


@dataclass(frozen=True)
class Corpus:
    documents: list[str]  # one for each file, or for each row of a data set
    notices: list[Notice]


class Reader:
    """Reads documents as a stream, and notes the files of a folder that held none."""

    def __init__(self, encoding: str | None = None, column: str | None = None) -> None:
        self.encoding, self.column = encoding, column
        self.skipped: list[str] = []

    def documents(self, sources: Sequence[Source]) -> Iterator[Document]:
        for source in sources:
            read = 0
            for file in source.files:
                try:
                    yield from self.documents_of(file)
                    read += 1
                except NotTextError:
                    if not source.is_folder:
                        raise
                    self.skipped.append(file.name)
            require(read, f"{source.name} holds no text files: give a folder that does, or a file.")

    def documents_of(self, file: File) -> Iterator[Document]:
        if file.suffix in rows.PARQUET:
            return _each_row(file, rows.parquet_rows(file, self.column))
        if file.suffix in (".csv", ".tsv") and self.column is not None:
            from tokenglass.text.tables import read_table  # which imports this module

            return _each_row(file, read_table(file.name, self.column, self.encoding).texts)
        blocks = decoded(file, self.encoding)
        opening = rows.through_first_row(blocks)
        blocks = chain([opening], blocks)
        if rows.is_json_lines(file, opening, self.column):
            return _each_row(file, rows.json_rows(file, blocks, self.column))
        if file.suffix == ".json" and self.column is not None:
            raise NotTextError(
                f"{file.name} is not JSON Lines, so it has no --column: put each object on a line "
                "of its own, as `jq -c '.[]'` does."
            )
        return iter([tidied(blocks)])

    def notices(self, sources: Sequence[Source]) -> list[Notice]:
        skipped = sorted(chain(self.skipped, *(source.skipped for source in sources)))
        names = ", ".join(skipped[:LISTED]) + (", …" if len(skipped) > LISTED else "")
        notice = Notice(f"Skipped {len(skipped):,} hidden, empty or not text: {names}")
        return [notice] if skipped else []


def read_corpus(
    sources: Sequence[PathLike], encoding: str | None = None, column: str | None = None
) -> Corpus:
    """Reads files, folders, addresses and `-`. With no sources, reads the built-in stories."""
    reader, found = Reader(encoding, column), find_sources(sources)
    documents = ["".join(document) for document in reader.documents(found)]
    return Corpus(documents, reader.notices(found))


def read_text(source: PathLike, encoding: str | None = None) -> str:
    """All the text of one file, or of standard input for `-`."""
    return "".join(tidied(decoded(find_file(source), encoding)))


def stories() -> str:
    """The built-in children's stories, all of them model-written."""
    return "\n".join(read_corpus([]).documents)


def _each_row(file: File, texts: Iterable[str]) -> Iterator[Document]:
    is_empty = True
    for text in texts:
        if text and not text.isspace():
            is_empty = False
            yield (tidy(text),)
    if is_empty:
        raise NotTextError(f"{file.name} has no text in its rows: choose another --column.")

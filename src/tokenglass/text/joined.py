"""A corpus as one run of UTF-8 in which a separator ends each document, in memory or on disk."""

import io
import re
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import BinaryIO

import numpy as np
from jaxtyping import Bool, UInt8

from tokenglass.text.pattern import SEPARATOR, SURE_END
from tokenglass.text.vocabulary import from_bytes, to_bytes

Span = tuple[int, int]  # in bytes

IN_MEMORY = 1 << 24  # bytes, at most
BLOCK = 1 << 22
LOOK_AHEAD = 1 << 10


class Joined:
    def __init__(self, file: BinaryIO | None = None) -> None:
        self._use(file or io.BytesIO())

    @property
    def is_on_disk(self) -> bool:
        return not isinstance(self.file, io.BytesIO)

    def add(
        self, documents: Iterable[Iterable[str]], new_file: Callable[[], BinaryIO] | None = None
    ) -> None:
        """Appends documents. Past `IN_MEMORY` bytes, everything moves to a `new_file`."""
        self.file.seek(self.size)
        for document in documents:
            for block in document:
                self.size += self.file.write(to_bytes(block))
                if self.size > IN_MEMORY and new_file and isinstance(self.file, io.BytesIO):
                    (file := new_file()).write(self.file.getbuffer())
                    self._use(file)
            self.size += self.file.write(SEPARATOR)
        self.file.flush()

    def view(self) -> UInt8[np.ndarray, " byte"]:
        """All the bytes. What is read through a view stays in memory only until it is dropped."""
        if isinstance(self.file, io.BytesIO):
            view = np.frombuffer(self.file.getbuffer(), np.uint8)
            view.flags.writeable = False  # as a mapped file is, so that one compiled loop serves
            return view
        return np.asarray(np.memmap(self.file, np.uint8, "r"))

    def read(self, start: int, end: int) -> bytes:
        return self.view()[start:end].tobytes()

    def blocks(self, start: int, end: int, size: int = BLOCK) -> Iterator[bytes]:
        return (self.read(at, min(at + size, end)) for at in range(start, end, size))

    def passages(self, start: int, end: int) -> list[str]:
        """The documents, and parts of documents, between two places where characters begin."""
        return [from_bytes(part) for part in self.read(start, end).split(SEPARATOR) if part]

    def characters(self, spans: Iterable[Span]) -> int:
        count, mapped, view = 0, 0, self.view()
        for start, end in spans:
            for at in range(start, end, BLOCK):
                if at > mapped + BLOCK:
                    mapped, view = at, self.view()
                count += int(np.count_nonzero(begins_character(view[at : min(at + BLOCK, end)])))
        return count

    def word_end(self, place: int) -> int:
        """A place soon after `place` where a cut changes no word, or else splits no character."""
        ahead = self.read(place, place + LOOK_AHEAD)
        if SEPARATOR in ahead:
            return place + ahead.index(SEPARATOR) + 1
        skipped = len(ahead) - len(re.sub(rb"^[\x80-\xbf]+", b"", ahead))
        text = ahead[skipped:].decode(errors="surrogateescape")
        end = found.end() if (found := SURE_END.search(text)) else 0
        return min(self.size, place + skipped + len(text[:end].encode(errors="surrogateescape")))

    def cut_out(self, spans: Sequence[Span]) -> None:
        """Closes the gaps in place, so that a large corpus is on disk only once.

        What stood before a gap now ends a document, and what stood after it begins one.
        """
        if not spans:
            return
        written = 0
        for (_, start), (end, _) in pairwise([(0, 0), *spans, (self.size, 0)]):
            last = SEPARATOR
            for at in range(start, end, BLOCK):
                self.file.seek(at)
                block = self.file.read(min(BLOCK, end - at))
                block = block.removeprefix(SEPARATOR) if at == start else block
                self.file.seek(written)
                written += self.file.write(block)
                last = block[-1:] or last
            if last != SEPARATOR:
                written += self.file.write(SEPARATOR)
        self.truncate(written)

    def truncate(self, size: int) -> None:
        self.size = self.file.truncate(size)
        self.file.flush()

    def _use(self, file: BinaryIO) -> None:
        self.file, self.size = file, file.seek(0, io.SEEK_END)
        if self.is_on_disk:
            weakref.finalize(self, file.close)


def begins_character(data: UInt8[np.ndarray, " byte"]) -> Bool[np.ndarray, " byte"]:
    return (data & 0xC0 != 0x80) & (data != SEPARATOR[0])

"""The text that the lab works on: the built-in stories, or what the user pasted or dropped."""

import io
import json
import re
import uuid
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Self

from tokenglass.errors import TokenglassError, require
from tokenglass.files import atomically, write_text
from tokenglass.text.division import divide
from tokenglass.text.joined import Joined
from tokenglass.text.reader import Reader, read_corpus
from tokenglass.text.sources import File
from tokenglass.text.tokenizer import Tokenizer

MOST_BYTES = 50_000_000
MOST_FILES = 100  # more documents are saved as the rows of one file
TOO_LARGE = (
    f"The lab takes at most {MOST_BYTES // 10**6} MB of text: give it less, or run "
    "`tokenglass train FILE` and then open that run."
)


@dataclass(eq=False)
class Corpus:
    name: str
    documents: list[str]
    built_in: bool = False
    version: str = field(default_factory=lambda: uuid.uuid4().hex)
    tokenizer: Tokenizer | None = None  # as far as it has been grown
    copy: Path | None = None

    @property
    def training(self) -> list[str]:
        return self._divided[0]

    @property
    def held_out(self) -> list[str]:
        return self._divided[1]

    @cached_property
    def _divided(self) -> tuple[list[str], list[str]]:
        """As training will divide it."""
        text = Joined()
        text.add([document] for document in self.documents)
        held_out = divide(text).held_out
        return text.passages(0, text.size), held_out

    @classmethod
    def stories(cls) -> Self:
        return cls("stories", read_corpus([]).documents, built_in=True)

    @classmethod
    def from_files(cls, files: list[tuple[str, bytes]], encoding: str | None) -> Self:
        """A file's name labels it and says its format. It never becomes a path."""
        require(sum(len(data) for _, data in files) <= MOST_BYTES, TOO_LARGE)
        names = [PureWindowsPath(name).name for name, _ in files]  # which splits at / and at \
        uploads = [
            File(name, partial(io.BytesIO, data))
            for name, (_, data) in zip(names, files, strict=True)
        ]
        try:
            corpus = cls(_plain(names[0].split(".")[0]) or "text", _read(uploads, encoding))
        except TokenglassError as error:
            message = str(error).replace("--encoding ", "the Encoding box: ")
            if "--column" in message:
                message += " The lab reads the column named text: for others, use `train --column`."
            raise TokenglassError(message) from None
        corpus._divided  # noqa: B018  (refuses a text that is too short, before it is put to use)
        return corpus

    @property
    def folder(self) -> Path:
        """Where training keeps a copy, so that the run can be resumed from the command line."""
        if self.copy and self.copy.exists():
            return self.copy
        places = (Path("texts", f"{self.name}-{n}" if n > 1 else self.name) for n in count(1))
        return next(place for place in places if not place.exists())

    def saved(self) -> list[Path]:
        """The paths to train on."""
        if self.built_in:
            return []
        if not (folder := self.folder).exists():
            with atomically(folder) as draft:
                _write(draft, self.documents)
        self.copy = folder
        return [folder]


def opening(text: str) -> str:
    """The first few words of a text, as a sentence to try."""
    lines = [line.strip() for line in text.replace("\ufffd", "\n").splitlines()]
    line = next((line for line in lines if len(line) >= 12), max(lines, key=len, default=""))
    words = line[:40].split(" ")
    return " ".join(words[: min(6, len(words) - 1)]) if len(words) > 2 else line[:10]


def _read(files: list[File], encoding: str | None) -> list[str]:
    documents, room = [], MOST_BYTES
    for file in files:
        for document in Reader(encoding).documents_of(file):
            blocks = []
            for block in document:
                room -= len(block)
                require(room >= 0, TOO_LARGE)  # a packed file can unpack to any size
                blocks.append(block)
            documents.append("".join(blocks))
    return documents


def _write(folder: Path, documents: list[str]) -> None:
    if len(documents) > MOST_FILES:
        rows = (json.dumps({"text": document}) + "\n" for document in documents)
        write_text(folder / "rows.jsonl", "".join(rows))
    else:
        for number, document in enumerate(documents, 1):
            write_text(folder / f"{number:04d}.txt", document)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name)[:40].strip("-")

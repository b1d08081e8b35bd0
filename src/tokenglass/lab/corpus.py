"""The text that the lab works on: the built-in stories, or what the user pasted or dropped."""

import re
import tempfile
import uuid
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Self

from tokenglass.errors import TokenglassError, require
from tokenglass.files import atomically, write_text
from tokenglass.text.holdout import hold_out
from tokenglass.text.reader import read_corpus, read_text
from tokenglass.text.tokenizer import Tokenizer

MOST_BYTES = 50_000_000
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

    def __post_init__(self) -> None:
        self.training, self.held_out = hold_out(self.documents, None)

    @classmethod
    def stories(cls) -> Self:
        return cls("stories", read_corpus([]).documents, built_in=True)

    @classmethod
    def from_files(cls, files: list[tuple[str, bytes]], encoding: str | None) -> Self:
        """A file's name labels it and says its format. It never becomes a path."""
        require(sum(len(data) for _, data in files) <= MOST_BYTES, TOO_LARGE)
        names = [PureWindowsPath(name) for name, _ in files]  # which splits at / and at \
        documents = []
        with tempfile.TemporaryDirectory() as folder:
            for name, (_, data) in zip(names, files, strict=True):
                file = Path(folder, f"upload.{_plain(name.suffix)}".rstrip("."))
                file.write_bytes(data)
                try:
                    documents.append(read_text(file, encoding))
                except TokenglassError as error:
                    message = str(error).replace(str(file), name.name)
                    message = message.replace("--encoding ", "the Encoding box: ")
                    raise TokenglassError(message) from None
        require(sum(map(len, documents)) <= MOST_BYTES, TOO_LARGE)  # a .gz unpacks to more
        return cls(_plain(names[0].name.split(".")[0]) or "text", documents)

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
                for number, document in enumerate(self.documents, 1):
                    write_text(draft / f"{number:04d}.txt", document)
        self.copy = folder
        return [folder]


def opening(text: str) -> str:
    """The first few words of a text, as a sentence to try."""
    lines = [line.strip() for line in text.replace("\ufffd", "\n").splitlines()]
    line = next((line for line in lines if len(line) >= 12), max(lines, key=len, default=""))
    words = line[:40].split(" ")
    return " ".join(words[: min(6, len(words) - 1)]) if len(words) > 2 else line[:10]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name)[:40].strip("-")

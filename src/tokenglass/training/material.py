"""The text of a run: where it comes from, and which part of it is held out."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokenglass.errors import require
from tokenglass.files import PathLike
from tokenglass.results.base import Notice
from tokenglass.text import cache
from tokenglass.text.division import Division, divide
from tokenglass.text.joined import Joined
from tokenglass.text.pattern import SEPARATOR
from tokenglass.text.reader import Reader, tidy
from tokenglass.text.sources import Source, find_sources, is_address
from tokenglass.text.token_stream import corpus_tokens
from tokenglass.text.vocabulary import Ids, Vocabulary, to_bytes
from tokenglass.training.settings import Settings

SAMPLES, SAMPLE_BYTES = 1024, 1 << 14


@dataclass(frozen=True)
class Material:
    training: Joined
    size: int  # bytes of training text
    digest: str
    division: Division
    notices: list[Notice] = field(default_factory=list)

    @property
    def held_out(self) -> list[str]:
        return self.division.held_out

    @property
    def repeated_chars(self) -> int:
        return self.division.repeated_chars

    @property
    def val_overlap(self) -> float:
        return self.division.val_overlap

    def fingerprint(self) -> str:
        """A SHA-256 of the training and the held-out text."""
        return self.digest

    def sample(self) -> list[str]:
        """The text that a tokenizer grows on: all of it, or 16 MB from all over it."""
        text = self.training
        if text.size <= SAMPLES * SAMPLE_BYTES:
            return text.passages(0, text.size)
        places = (text.size * index // SAMPLES for index in range(SAMPLES))
        spans = ((text.word_end(at), text.word_end(at + SAMPLE_BYTES)) for at in places)
        return [passage for span in spans for passage in text.passages(*span)]

    def tokens(self, tokenizer: Vocabulary) -> Ids:
        """The whole training text, with the start token before each passage."""
        return corpus_tokens(self.training, self.digest, tokenizer)


def read_material(settings: Settings) -> Material:
    sources = find_sources(settings.paths) if settings.text is None else []
    val = [] if settings.val is None else find_sources([settings.val])
    reader = Reader(settings.encoding, settings.column)

    stamps = [[file.stamp for source in part for file in source.files] for part in (sources, val)]
    choices = settings.encoding, settings.column, settings.val_fraction
    can_tell_change = bool(sources) and all(map(all, stamps))
    name = cache.name_for(stamps, choices, suffix=".json") if can_tell_change else None

    material = cache.fetch(name, lambda file: _recalled(file, reader)) if name else None
    if material is None:
        material = _prepared(settings, reader, sources, val)
        if name and material.training.is_on_disk:
            _record(name, material, reader)
    material.notices[:0] = reader.notices(sources + val) + material.division.notices()
    return material


def _prepared(
    settings: Settings, reader: Reader, sources: list[Source], val: list[Source]
) -> Material:
    if settings.text is not None:
        require(isinstance(settings.text, str), "text= takes a str: give files as paths instead.")
        require(settings.text.strip(), "The text is empty: give a model something to learn from.")
    val_documents = ["".join(document) for document in reader.documents(val)]
    with cache.drafting() as draft:
        text = Joined()
        given = reader.documents(sources) if settings.text is None else [[tidy(settings.text)]]
        text.add(given, draft.open)
        division = divide(text, settings.val_fraction, val_documents)

        size, digest = 0, hashlib.sha256()
        for block in text.blocks(0, text.size):
            size += len(block) - block.count(SEPARATOR)
            digest.update(block)
        for passage in ("", *division.held_out):
            digest.update(to_bytes(passage) + SEPARATOR)
        if not text.is_on_disk:
            return Material(text, size, digest.hexdigest(), division)
        file = draft.publish(cache.name_for(digest.hexdigest(), suffix=".text"))
        notice = Notice(f"This large text and its tokens are kept for later runs in {file.parent}")
        return Material(Joined(file.open("rb")), size, digest.hexdigest(), division, [notice])


def _record(name: str, material: Material, reader: Reader) -> None:
    record = {
        "format": cache.FORMAT,
        "fingerprint": material.digest,
        "size": material.size,
        "file_size": material.training.size,
        "division": material.division._asdict(),
        "skipped": reader.skipped,
    }
    with cache.drafting() as draft:
        draft.open().write(json.dumps(record).encode())
        draft.publish(name)


def _recalled(file: Path, reader: Reader) -> Material | None:
    record = json.loads(file.read_bytes())
    digest, division = record["fingerprint"], Division(**record["division"])
    text = cache.fetch(cache.name_for(digest, suffix=".text"), lambda path: Joined(path.open("rb")))
    if text is None or text.size != record["file_size"]:
        return None
    material = Material(text, record["size"], digest, division)
    reader.skipped += record["skipped"]
    return material


def name_of(settings: Settings) -> str:
    """A name for the run, after its text."""
    if not settings.paths:
        return "stories" if settings.text is None else "text"
    first = _lasting(settings.paths[0])
    if is_address(first):  # its last part that is neither a pattern nor a query
        parts = re.split(r"/|::", re.sub(r"\w+://([^/]*@)?|\?.*", "", first))
        first = next((part for part in reversed(parts) if part and "*" not in part), "")
    name = Path(first).name.lstrip(".").split(".")[0].replace(":", "-")
    return "text" if name in ("", "-") else name


def sources_of(settings: Settings) -> dict[str, Any]:
    """Where to find the text again. Standard input and text= have to be given anew."""
    paths: Sequence[PathLike] = settings.paths if settings.text is None else ["-"]
    return {
        "paths": [_lasting(path) for path in paths],
        "val": settings.val and _lasting(settings.val),
        "val_fraction": settings.val_fraction,
        "encoding": settings.encoding,
        "column": settings.column,
    }


def _lasting(source: PathLike) -> str:
    """A name that means the same from any folder."""
    if is_address(source):
        outer, link, inner = str(source).partition("::")  # as in zip://*.txt::books.zip
        return outer + link + (inner and _lasting(inner))
    return "-" if str(source) == "-" else str(Path(source).resolve())

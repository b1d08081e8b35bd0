"""What compressing and decompressing report, as they go and when they end."""

from dataclasses import dataclass, field
from typing import Literal

from tokenglass.results.base import Picture, Result

Stage = Literal["compressing", "checking", "comparing", "decompressing"]
Method = Literal["stored", "learned", "model"]
Holds = Literal["nothing", "weights", "fingerprint", "name"]

_NEEDS = {
    "nothing": "The archive is self-contained, and every byte of it is counted.",
    "weights": "The archive holds a copy of the model, and needs nothing else.",
    "fingerprint": "The archive opens only with {model} as it is now: do not train or delete it.",
    "name": "The archive names {model} and its revision, and needs that model to open.",
}


@dataclass(frozen=True)
class Progressed(Result):
    """An event: `done` of the original's `total` bytes have been through this stage."""

    stage: Stage
    done: int
    total: int


@dataclass(frozen=True)
class Rival(Result):
    """What a compressor made of the file."""

    name: str
    bytes: int
    bits_per_byte: float | None


@dataclass(frozen=True)
class Compression(Picture):
    """An archive that has been opened again and checked. An empty file has no bits a byte."""

    file: str | None
    archive: str | None
    method: Method  # the bytes as they were, a predictor that learns as it goes, or the named model
    model: str | None
    holds: Holds  # what the archive has of that model
    original_bytes: int
    archive_bytes: int
    coded_bytes: int  # the whole archive, less any model in it
    model_bytes: int  # of the weights and the vocabulary, be they in the archive or not
    bits_per_byte: float | None  # of the coded bytes
    bits_per_byte_with_model: float | None
    rivals: list[Rival]  # smallest first
    break_even_bytes: int | None  # of such text, from which the weights pay against the best rival
    seconds: float
    data: bytes | None = field(repr=False, default=None)  # the archive, unless it went to a file

    def sizes(self) -> list[Rival]:
        """Ours among the rivals', smallest first."""
        ours = [Rival("tokenglass", self.coded_bytes, self.bits_per_byte)]
        if self.model_bytes:
            whole = self.coded_bytes + self.model_bytes
            ours.append(Rival("with its model", whole, self.bits_per_byte_with_model))
        return sorted([*ours, *self.rivals], key=lambda size: size.bytes)

    def remarks(self) -> list[str]:
        """What the archive needs in order to open, and whether its model was worth it."""
        model = self.model or "its model"
        remarks = [_NEEDS[self.holds].format(model=model)]
        if self.method == "stored":
            remarks.append("Predicting saved nothing, so the bytes are stored as they were.")
        elif self.break_even_bytes:
            remarks.append(
                f"The model takes {self.model_bytes:,} bytes. At these rates it pays for itself "
                f"against {self.rivals[0].name} from {self.break_even_bytes:,} bytes of such text."
            )
        elif self.model_bytes and self.rivals:
            remarks.append(f"On such data the model never pays: {self.rivals[0].name} does better.")
        return remarks


@dataclass(frozen=True)
class Decompression(Result):
    """An original that has been restored, and matches its checksum."""

    archive: str | None
    file: str | None
    method: Method
    model: str | None
    original_bytes: int
    archive_bytes: int
    seconds: float
    data: bytes | None = field(repr=False, default=None)  # the original, unless it went to a file

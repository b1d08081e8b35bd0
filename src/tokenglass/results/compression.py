"""What compressing and decompressing report, as they go and when they end."""

from dataclasses import dataclass, field
from typing import Literal

from tokenglass.results.base import Picture, Result

Stage = Literal["compressing", "checking", "comparing", "decompressing"]
Method = Literal["stored", "learned", "model"]
Holds = Literal["nothing", "weights", "fingerprint", "name"]


@dataclass(frozen=True)
class Progressed(Result):
    """An event: `done` of the original's `total` bytes have been through this stage."""

    stage: Stage
    done: int
    total: int


@dataclass(frozen=True)
class Rival(Result):
    """An ordinary compressor, on the same file."""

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
    model_bytes: int  # of the weights and the vocabulary, be they in the archive or not
    bits_per_byte: float | None  # the whole archive, less any model in it
    bits_per_byte_with_model: float | None
    rivals: list[Rival]  # smallest first
    break_even_bytes: int | None  # of such text, from which the weights pay against the best rival
    seconds: float
    data: bytes | None = field(repr=False, default=None)  # the archive, unless it went to a file


@dataclass(frozen=True)
class Decompression(Result):
    archive: str | None
    file: str | None
    method: Method
    model: str | None
    original_bytes: int
    archive_bytes: int
    seconds: float
    data: bytes | None = field(repr=False, default=None)  # the original, unless it went to a file

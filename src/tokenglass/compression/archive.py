"""`compress` and `decompress`."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from tokenglass.compression import layout
from tokenglass.compression.binary import DamageError, expect, length_of
from tokenglass.compression.blocks import BlockCoder, OnBytes, chunks, decode_blocks, encode_blocks
from tokenglass.compression.endpoints import (
    PIPE,
    Source,
    bytes_in_memory,
    path_of,
    reading,
    writing,
)
from tokenglass.compression.layout import Header
from tokenglass.compression.learner.loop import Learner
from tokenglass.compression.rivals import bits_a_byte, break_even, measure_rivals
from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike
from tokenglass.results.compression import Compression, Decompression, Method, Progressed, Stage

if TYPE_CHECKING:
    from tokenglass.compression.models import ModelSource

Listener = Callable[[Progressed], object] | None

SUFFIX = ".tg"


def compress(
    source: Source,
    out: PathLike | None = None,
    *,
    model: "ModelSource | None" = None,
    fingerprint: bool = False,
    compare: bool = True,
    on_event: Listener = None,
) -> Compression:
    """Writes an archive of a file, by default as FILE.tg, and checks that it opens.

    `source` is a path, "-" for standard input, or bytes, which with no `out` give their archive as
    `data`. With no `model` the archive is self-contained. A run goes into the archive, or only its
    `fingerprint`; a hub model goes in by name. `compare` also measures five ordinary compressors.
    """
    began, file = time.perf_counter(), path_of(source)
    require(model is not None or not fingerprint, "--fingerprint is of a model: give --model.")
    _require_out(file, out)
    target = Path(out) if out else file and Path(f"{file}{SUFFIX}")
    with reading(source) as original, writing(target, file) as archive:
        size = length_of(original)
        coder, header, model_bytes = _prepare(model, fingerprint, size)
        layout.write_header(archive, header)
        read = encode_blocks(coder, original, archive, _stage(on_event, "compressing", size))
        require(
            read == size, f"{file} changed while it was being read: try again when it is still."
        )
        any_coded = _check(archive, header, coder, _stage(on_event, "checking", size))
        rivals = []
        if compare:
            rivals = measure_rivals(chunks(original, 1 << 18, _stage(on_event, "comparing", size)))
        archive_bytes = length_of(archive)
    coded = archive_bytes - (model_bytes if header.holds == "weights" else 0)
    return Compression(
        file=_name(file),
        archive=_name(target),
        method=_method(header, any_coded),
        model=_name(model),
        holds=header.holds,
        original_bytes=size,
        archive_bytes=archive_bytes,
        coded_bytes=coded,
        model_bytes=model_bytes,
        bits_per_byte=bits_a_byte(coded, size),
        bits_per_byte_with_model=bits_a_byte(coded + model_bytes, size),
        rivals=rivals,
        break_even_bytes=break_even(size, coded, model_bytes, rivals),
        seconds=time.perf_counter() - began,
        data=bytes_in_memory(archive),
    )


def decompress(
    source: Source,
    out: PathLike | None = None,
    *,
    model: "ModelSource | None" = None,
    on_event: Listener = None,
) -> Decompression:
    """Restores the original, by default under the archive's name without .tg.

    Bytes with no `out` give the original as `data`, and "-" is standard input or output. `model` is
    for an archive that holds only a fingerprint, or to use a folder in place of the hub.
    """
    began, file = time.perf_counter(), path_of(source)
    _require_out(file, out)
    name = "Standard input" if file == PIPE else str(file or "The archive")
    try:
        with reading(source) as archive:
            header, archive_bytes = layout.read_header(archive, name), length_of(archive)
            target = Path(out) if out else file and _without_suffix(file)
            with writing(target, file) as original:
                coder, used = _reopen(header, model, name)
                on_bytes = _stage(on_event, "decompressing", header.size)
                any_coded = decode_blocks(coder, archive, header.size, original.write, on_bytes)
    except DamageError:
        raise TokenglassError(
            f"{name} is truncated or damaged, and nothing was written: get another copy of it."
        ) from None
    return Decompression(
        archive=_name(file),
        file=_name(target),
        method=_method(header, any_coded),
        model=used,
        original_bytes=header.size,
        archive_bytes=archive_bytes,
        seconds=time.perf_counter() - began,
        data=bytes_in_memory(original),
    )


def _prepare(
    model: "ModelSource | None", fingerprint: bool, size: int
) -> tuple[BlockCoder, Header, int]:
    if model is None:
        return Learner(), Header("nothing", size, b""), 0
    from tokenglass.compression import models  # JAX is slow to import

    kept = models.keep(model, fingerprint)
    return kept.coder, Header(kept.holds, size, kept.section), kept.model_bytes


def _reopen(
    header: Header, model: "ModelSource | None", archive: str
) -> tuple[BlockCoder, str | None]:
    if header.holds == "nothing":
        return Learner(), None
    from tokenglass.compression import models

    coder = models.reopen(header, model, archive)
    if header.holds == "name":
        return coder, models.hub_name_and_revision(header)[0]
    return coder, _name(model) if header.holds == "fingerprint" else None


def _check(archive: BinaryIO, header: Header, coder: BlockCoder, on_bytes: OnBytes) -> bool:
    """Decodes what was written, from its first byte, as `decompress` will."""
    try:
        expect(layout.read_header(archive, "The new archive") == header)
        return decode_blocks(coder, archive, header.size, lambda _: None, on_bytes)
    except DamageError:
        raise TokenglassError(
            "The new archive did not give the original back, so it was not kept: check the disk "
            "and the memory, and report this as a fault."
        ) from None


def _stage(on_event: Listener, stage: Stage, total: int) -> OnBytes:
    """Announces a stage, and gives what reports its progress."""

    def on_bytes(done: int) -> None:
        if on_event:
            on_event(Progressed(stage, done, total))

    on_bytes(0)
    return on_bytes


def _method(header: Header, any_coded: bool) -> Method:
    if not any_coded:
        return "stored"
    return "learned" if header.holds == "nothing" else "model"


def _name(named: "ModelSource | None") -> str | None:
    """What is only in memory has none."""
    return str(named) if isinstance(named, str | os.PathLike) else None


def _require_out(file: Path | None, out: PathLike | None) -> None:
    require(out or file != PIPE, "Standard input has no name to go by: name the output with -o.")


def _without_suffix(file: Path) -> Path:
    require(file.suffix.lower() == SUFFIX, f"{file} does not end in .tg: name the output with -o.")
    return file.with_suffix("")

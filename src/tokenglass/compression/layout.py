"""The layout of an archive, which docs/compression.md specifies."""

import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from tokenglass.compression.binary import expect, length_of, read_exactly, read_varint, varint
from tokenglass.errors import TokenglassError, require
from tokenglass.results.compression import Holds

MAGIC, VERSION = b"\x89TG", 1
HOLDS: tuple[Holds, ...] = ("nothing", "weights", "fingerprint", "name")
LARGEST_BLOCK = 1 << 23
DIGEST_BYTES = 8  # of the original's SHA-256
CRC_BYTES = 4  # the archive's own checksum


class Header(NamedTuple):
    holds: Holds
    size: int  # of the original
    model: bytes


class Block(NamedTuple):
    size: int
    payload: bytes  # shorter than `size` if coded, and otherwise the bytes as they were


def write_header(file: BinaryIO, header: Header) -> None:
    file.write(MAGIC + bytes([VERSION, HOLDS.index(header.holds)]) + varint(header.size))
    if header.holds != "nothing":
        file.write(varint(len(header.model)))
        file.write(header.model)


def write_block(file: BinaryIO, block: Block) -> None:
    file.write(varint(block.size, block.size - len(block.payload)) + block.payload)


def write_trailer(file: BinaryIO, digest: bytes) -> None:
    file.write(digest[:DIGEST_BYTES])
    file.write(_checksum(file, length_of(file)))


def read_header(file: BinaryIO, name: str) -> Header:
    """Checks the whole archive first, so that damage shows before minutes of decoding."""
    length = length_of(file)
    is_whole = length > CRC_BYTES and _checksum(file, length - CRC_BYTES) == file.read(CRC_BYTES)
    file.seek(0)
    require(
        MAGIC.startswith(file.read(len(MAGIC))),
        f"{name} is not a tokenglass archive: give a file that `tokenglass compress` wrote.",
    )
    version = read_exactly(file, 1)[0]
    if version > VERSION:
        raise TokenglassError(
            f"{name} has the newer format {version}{'' if is_whole else ', or is damaged'}: "
            "upgrade tokenglass to open it."
        )
    expect(is_whole and version == VERSION)
    holds, size = HOLDS[read_varint(file, len(HOLDS) - 1)], read_varint(file)
    model = b"" if holds == "nothing" else read_exactly(file, read_varint(file, length))

    first_block = file.tell()
    for _ in read_blocks(file, size):
        pass
    expect(file.tell() + DIGEST_BYTES + CRC_BYTES == length)
    file.seek(first_block)
    return Header(holds, size, model)


def read_blocks(file: BinaryIO, size: int) -> Iterator[Block]:
    while size:
        part = read_varint(file, min(size, LARGEST_BLOCK))
        expect(part)
        yield Block(part, read_exactly(file, part - read_varint(file, part)))
        size -= part


def check_digest(file: BinaryIO, digest: bytes) -> None:
    expect(file.read(DIGEST_BYTES) == digest[:DIGEST_BYTES])


def _checksum(file: BinaryIO, length: int) -> bytes:
    file.seek(0)
    crc = 0
    for start in range(0, length, 1 << 20):
        crc = zlib.crc32(file.read(min(1 << 20, length - start)), crc)
    return crc.to_bytes(CRC_BYTES, "little")

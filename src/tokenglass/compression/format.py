"""The layout of an archive, which docs/compression.md specifies."""

import os
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from tokenglass.errors import TokenglassError, require
from tokenglass.results.compression import Holds

MAGIC, VERSION = b"\x89TG", 1
HOLDS: tuple[Holds, ...] = ("nothing", "weights", "fingerprint", "name")
LARGEST_BLOCK = 1 << 23
DIGEST, CRC = 8, 4  # bytes: of the original's SHA-256, and of the archive's own checksum


class DamageError(Exception):
    """What was read cannot be what was written."""


class Header(NamedTuple):
    holds: Holds
    size: int  # of the original
    model: bytes


class Block(NamedTuple):
    size: int
    payload: bytes  # shorter than `size` if coded, and otherwise the bytes as they were


def varint(*numbers: int) -> bytes:
    """Seven bits to a byte, lowest first. The top bit says that more follow."""
    spelled = bytearray()
    for number in numbers:
        while number >= 128:
            spelled.append(number & 127 | 128)
            number >>= 7
        spelled.append(number)
    return bytes(spelled)


def read_varint(file: BinaryIO, most: int = 1 << 62) -> int:
    number = 0
    for shift in range(0, 63, 7):
        byte = read_exactly(file, 1)[0]
        number |= (byte & 127) << shift
        if byte < 128:
            expect(number <= most)
            return number
    raise DamageError


def read_exactly(file: BinaryIO, size: int) -> bytes:
    data = file.read(size)
    expect(len(data) == size)
    return data


def expect(holds: object) -> None:
    if not holds:
        raise DamageError


def length_of(file: BinaryIO) -> int:
    here, length = file.tell(), file.seek(0, os.SEEK_END)
    file.seek(here)
    return length


def write_header(file: BinaryIO, header: Header) -> None:
    file.write(MAGIC + bytes([VERSION, HOLDS.index(header.holds)]) + varint(header.size))
    if header.holds != "nothing":
        file.write(varint(len(header.model)))
        file.write(header.model)


def write_block(file: BinaryIO, block: Block) -> None:
    file.write(varint(block.size, block.size - len(block.payload)) + block.payload)


def write_trailer(file: BinaryIO, digest: bytes) -> None:
    file.write(digest[:DIGEST])
    file.write(_checksum(file, length_of(file)))


def read_header(file: BinaryIO, name: str) -> Header:
    """Checks the whole archive first, so that damage shows before minutes of decoding."""
    length = length_of(file)
    is_whole = length > CRC and _checksum(file, length - CRC) == file.read(CRC)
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
    return Header(holds, size, model)


def read_blocks(file: BinaryIO, size: int) -> Iterator[Block]:
    while size:
        part = read_varint(file, min(size, LARGEST_BLOCK))
        expect(part)
        yield Block(part, read_exactly(file, part - read_varint(file, part)))
        size -= part


def check_trailer(file: BinaryIO, digest: bytes) -> None:
    expect(file.read(DIGEST) == digest[:DIGEST] and len(file.read(CRC + 1)) == CRC)


def _checksum(file: BinaryIO, length: int) -> bytes:
    file.seek(0)
    crc = 0
    for start in range(0, length, 1 << 20):
        crc = zlib.crc32(file.read(min(1 << 20, length - start)), crc)
    return crc.to_bytes(CRC, "little")

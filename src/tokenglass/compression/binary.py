"""Numbers and bytes as an archive spells them, and the error for what cannot be read."""

import os
from typing import BinaryIO


class DamageError(Exception):
    """What was read cannot be what was written."""


def expect(holds: object) -> None:
    if not holds:
        raise DamageError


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


def length_of(file: BinaryIO) -> int:
    here, length = file.tell(), file.seek(0, os.SEEK_END)
    file.seek(here)
    return length

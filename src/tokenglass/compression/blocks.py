"""Takes a file through a coder a block at a time, so that memory does not grow with the file."""

import hashlib
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO, Protocol

from tokenglass.compression import format
from tokenglass.compression.format import Block

Tell = Callable[[int], object]  # how many of the original's bytes are done


class Coder(Protocol):
    """`advance` hears what share of the block is done."""

    block_size: int

    def encode(self, block: bytes, advance: Callable[[float], object]) -> bytes: ...

    def decode(self, coded: bytes, size: int, advance: Callable[[float], object]) -> bytes: ...


def chunks(file: BinaryIO, size: int, tell: Tell) -> Iterator[bytes]:
    file.seek(0)
    for chunk in iter(partial(file.read, size), b""):
        yield chunk
        tell(file.tell())


def encode_blocks(coder: Coder, original: BinaryIO, archive: BinaryIO, tell: Tell) -> int:
    """Writes the blocks and the trailer, and returns how many bytes it read."""
    digest, done = hashlib.sha256(), 0
    for block in chunks(original, coder.block_size, tell):
        coded = block if _is_noise(block) else coder.encode(block, _within(tell, done, len(block)))
        format.write_block(archive, Block(len(block), min(block, coded, key=len)))
        digest.update(block)
        done += len(block)
    format.write_trailer(archive, digest.digest())
    return done


def decode_blocks(
    coder: Coder, archive: BinaryIO, size: int, write: Callable[[bytes], object], tell: Tell
) -> bool:
    """Checks the result against the original's digest. Returns whether any block was coded."""
    digest, done, any_coded = hashlib.sha256(), 0, False
    for length, block in format.read_blocks(archive, size):
        if len(block) < length:
            block, any_coded = coder.decode(block, length, _within(tell, done, length)), True
            format.expect(len(block) == length)
        write(block)
        digest.update(block)
        done += length
        tell(done)
    format.check_trailer(archive, digest.digest())
    return any_coded


def _is_noise(block: bytes) -> bool:
    """What zlib cannot shrink at all is random or already packed, and not worth minutes."""
    return len(block) >= 4096 and len(zlib.compress(block, 1)) >= len(block)


def _within(tell: Tell, start: int, length: int) -> Callable[[float], object]:
    return lambda share: tell(start + int(share * length))

"""Takes a file through a coder a block at a time, so that memory does not grow with the file."""

import hashlib
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO, Protocol

from tokenglass.compression import layout
from tokenglass.compression.binary import expect
from tokenglass.compression.layout import Block

OnBytes = Callable[[int], object]  # hears how many of the original's bytes are done
OnShare = Callable[[float], object]  # hears what share of one block is done


class BlockCoder(Protocol):
    block_size: int

    def encode(self, block: bytes, on_share: OnShare) -> bytes: ...

    def decode(self, coded: bytes, size: int, on_share: OnShare) -> bytes: ...


def chunks(file: BinaryIO, size: int, on_bytes: OnBytes) -> Iterator[bytes]:
    file.seek(0)
    for chunk in iter(partial(file.read, size), b""):
        yield chunk
        on_bytes(file.tell())


def encode_blocks(
    coder: BlockCoder, original: BinaryIO, archive: BinaryIO, on_bytes: OnBytes
) -> int:
    """Writes the blocks and the trailer, and returns how many bytes it read."""
    digest, done = hashlib.sha256(), 0
    for block in chunks(original, coder.block_size, on_bytes):
        on_share = _within(on_bytes, done, len(block))
        coded = block if _is_noise(block) else coder.encode(block, on_share)
        layout.write_block(archive, Block(len(block), min(block, coded, key=len)))
        digest.update(block)
        done += len(block)
    layout.write_trailer(archive, digest.digest())
    return done


def decode_blocks(
    coder: BlockCoder,
    archive: BinaryIO,
    size: int,
    write: Callable[[bytes], object],
    on_bytes: OnBytes,
) -> bool:
    """Checks the result against the original's digest. Returns whether any block was coded."""
    digest, done, any_coded = hashlib.sha256(), 0, False
    for length, block in layout.read_blocks(archive, size):
        if len(block) < length:
            block, any_coded = coder.decode(block, length, _within(on_bytes, done, length)), True
            expect(len(block) == length)
        write(block)
        digest.update(block)
        done += length
        on_bytes(done)
    layout.check_digest(archive, digest.digest())
    return any_coded


def _is_noise(block: bytes) -> bool:
    """What zlib cannot shrink at all is random or already packed, and not worth minutes."""
    return len(block) >= 4096 and len(zlib.compress(block, 1)) >= len(block)


def _within(on_bytes: OnBytes, start: int, length: int) -> OnShare:
    return lambda share: on_bytes(start + int(share * length))

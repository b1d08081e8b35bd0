"""What ordinary compressors make of the same bytes."""

import bz2
import lzma
import math
import zlib
from collections.abc import Callable, Iterable

import brotli
import pyppmd

from tokenglass.results.compression import Rival


def measure_rivals(chunks: Iterable[bytes]) -> list[Rival]:
    """gzip -9, bzip2 -9, xz -6, brotli -q 11, and PPMd of order 12 in 64 MB. Smallest first."""
    gzip, bzip2, xz = zlib.compressobj(9, wbits=31), bz2.BZ2Compressor(), lzma.LZMACompressor()
    google, ppmd = brotli.Compressor(quality=11), pyppmd.PpmdCompressor(12, 64 << 20)
    rivals: dict[str, tuple[Callable[[bytes], bytes], Callable[[], bytes]]] = {
        "gzip": (gzip.compress, gzip.flush),
        "bzip2": (bzip2.compress, bzip2.flush),
        "xz": (xz.compress, xz.flush),
        "brotli": (google.process, google.finish),
        "PPMd": (ppmd.compress, ppmd.flush),
    }
    sizes, total = dict.fromkeys(rivals, 0), 0
    for chunk in chunks:
        total += len(chunk)
        for name, (feed, _) in rivals.items():
            sizes[name] += len(feed(chunk))
    for name, (_, finish) in rivals.items():
        sizes[name] += len(finish())
    ranked = sorted(sizes, key=sizes.__getitem__)
    return [Rival(name, sizes[name], bits_a_byte(sizes[name], total)) for name in ranked]


def bits_a_byte(size: int, original: int) -> float | None:
    return 8 * size / original if original else None


def break_even(original: int, coded: int, model: int, rivals: list[Rival]) -> int | None:
    """The size of text at which the savings over the best rival add up to the model's own size.

    It assumes that more text would cost both of them what this text did.
    """
    saved = rivals[0].bytes - coded if rivals else 0
    return math.ceil(model * original / saved) if model and saved > 0 else None

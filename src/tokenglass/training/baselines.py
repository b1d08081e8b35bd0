"""What the held-out text costs with no model at all."""

import gzip
import math

import brotli

from tokenglass.results.training import Baseline
from tokenglass.text.vocabulary import to_bytes

MOST_AT_BEST = 1_000_000  # bytes. Brotli's best setting needs over a second for each million


def baselines(text: str, tokens: int, symbols: int) -> list[Baseline]:
    data = to_bytes(text)
    name, quality = ("brotli", 11) if len(data) <= MOST_AT_BEST else ("brotli -9", 9)
    sizes = {
        "uniform guessing": tokens * math.log2(symbols),
        "gzip": 8 * len(gzip.compress(data, compresslevel=9)),
        name: 8 * len(brotli.compress(data, quality=quality)),
    }
    return [Baseline(name, bits / len(text), bits / len(data)) for name, bits in sizes.items()]

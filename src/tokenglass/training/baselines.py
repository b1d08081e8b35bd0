"""What the held-out text costs with no model at all."""

import gzip
import math

import brotli

from tokenglass.results.training import Baseline
from tokenglass.text.vocabulary import to_bytes


def baselines(text: str, tokens: int, symbols: int) -> list[Baseline]:
    data = to_bytes(text)
    sizes = {
        "uniform guessing": tokens * math.log2(symbols),
        "gzip": 8 * len(gzip.compress(data, compresslevel=9)),
        "brotli": 8 * len(brotli.compress(data, quality=11)),
    }
    return [Baseline(name, bits / len(text), bits / len(data)) for name, bits in sizes.items()]

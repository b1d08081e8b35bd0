"""A trace's attention patterns, made small enough to travel."""

import math
import re

import numpy as np
from jaxtyping import Float, Real

from tokenglass.results.inspection import Trace
from tokenglass.views.blocks import View
from tokenglass.views.packing import pack

DECIMALS = 4
THUMBNAIL = 32  # cells along a side, at most


def attention_view(trace: Trace) -> View | None:
    """None if the trace holds no pattern."""
    matches = (re.fullmatch(r"blocks\.(\d+)\.pattern", name) for name in trace)
    blocks = sorted(int(match[1]) for match in matches if match)
    if not blocks:
        return None
    patterns, thumbnails = [], []
    for block in blocks:
        for pattern in map(_rounded, trace[f"blocks.{block}.pattern"]):
            patterns.append(pack(pattern))  # each alone, so that the browser unpacks only one
            thumbnails.append(thumbnail(pattern))
    data = {
        "tokens": trace.tokens,
        "blocks": blocks,
        "heads": len(patterns) // len(blocks),
        "decimals": DECIMALS,
        "patterns": patterns,
        "thumbnails": np.stack(thumbnails),
    }
    return View("attention", data)


def _rounded(pattern: Float[np.ndarray, "query key"]) -> Real[np.ndarray, "query key"]:
    """In units of the last decimal shown. Most are then small integers, which pack tightly."""
    units = np.rint(pattern.astype(np.float64) * 10**DECIMALS)
    fits = units.min() >= 0 and units.max() < 2**16  # a probe can put anything in a pattern
    return units.astype(np.uint16) if fits else units


def thumbnail(pattern: Real[np.ndarray, "query key"]) -> Real[np.ndarray, "side side"]:
    """The greatest weight in each patch, since a mean would wash out a thin stripe."""
    starts = np.arange(0, len(pattern), math.ceil(len(pattern) / THUMBNAIL))
    return np.maximum.reduceat(np.maximum.reduceat(pattern, starts, axis=1), starts, axis=0)

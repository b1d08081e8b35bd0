"""Chooses a few places in a text by their content, so that two copies get the same places.

This is winnowing (Schleimer, Wilkerson and Aiken): hash the bytes that follow each place, and of
every `window` places in a row keep the one whose hash is least.
"""

import numpy as np
from jaxtyping import Int

from tokenglass.text.kernels import bare_kernel, inline_kernel
from tokenglass.text.pattern import SEPARATOR
from tokenglass.text.words import Bytes

HASHED = 200  # bytes
FACTOR = 0x2545F4914F6CDD1D
FADED = pow(FACTOR, HASHED, 2**64)  # what a byte has been multiplied by when it leaves the hash

Anchors = Int[np.ndarray, "anchor 3"]  # its place, its hash, and its document's length or 0


def passage_anchors(data: Bytes, window: int) -> Anchors:
    """At least one in any `HASHED + window - 1` bytes."""
    if len(data) < HASHED:
        return np.empty((0, 3), np.int64)
    hashes, places = np.empty((2, len(data) - HASHED + 1), np.int64)
    places = places[: _winnow(data, window, hashes, places)]
    return np.stack([places, hashes[places], np.zeros_like(places)], axis=1)


def document_anchors(data: Bytes, begins_one: bool, shortest: int, longest: int) -> Anchors:
    """One at the start of each whole document whose length in bytes is within the limits."""
    bounds = np.flatnonzero(np.append(begins_one, data == SEPARATOR[0]))
    anchors = np.stack([bounds[:-1], bounds[:-1], np.diff(bounds)], axis=1)
    anchors = anchors[(shortest < anchors[:, 2]) & (anchors[:, 2] <= longest)]
    if len(anchors):
        _hash_documents(data, anchors)
    return anchors


@inline_kernel
def _hash(data: Bytes, start: int, end: int) -> int:
    digest = 0
    for at in range(start, end):
        digest = (digest + data[at]) * FACTOR
    return digest


@bare_kernel
def _hash_documents(data: Bytes, anchors: Anchors) -> None:
    for index in range(len(anchors)):
        place, length = anchors[index, 0], anchors[index, 2]
        anchors[index, 1] = _hash(data, place, place + length)


@bare_kernel
def _winnow(data: Bytes, window: int, hashes: np.ndarray, places: np.ndarray) -> int:
    digest, least, found = _hash(data, 0, HASHED - 1), 0, 0
    for at in range(len(hashes)):
        hashes[at] = digest = (digest + data[at + HASHED - 1]) * FACTOR
        digest -= data[at] * np.int64(FADED)
    for at in range(window - 1, len(hashes)):
        if not found or least <= at - window:
            least = at
            for earlier in range(at - 1, at - window, -1):
                if hashes[earlier] < hashes[least]:
                    least = earlier
        elif hashes[at] < hashes[least]:
            least = at
        else:
            continue
        places[found] = least
        found += 1
    return found

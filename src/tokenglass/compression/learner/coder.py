"""Binary arithmetic coding: each bit narrows an interval by its probability.

It lives in the compiled loop because each probability depends on the bit just decoded, and a call
out to a library for every bit would cost more than the prediction.
"""

from typing import NamedTuple

import numpy as np

from tokenglass.compression.learner.odds import Whole
from tokenglass.text.kernels import inline_kernel

LOW, HIGH, VALUE, PLACE = range(4)
WORD = (1 << 32) - 1


class Coder(NamedTuple):
    coded: Whole  # bytes. Past their end, a decoder reads zeros and an encoder only counts
    state: Whole
    decoding: bool


def new_encoder(room: int) -> Coder:
    return Coder(np.zeros(room, np.uint8), np.array([0, WORD, 0, 0]), False)


def new_decoder(coded: bytes) -> Coder:
    first = int.from_bytes(coded[:4].ljust(4, b"\0"))
    return Coder(np.frombuffer(coded, np.uint8).copy(), np.array([0, WORD, first, 4]), True)


def finish(encoder: Coder) -> bytes:
    """The ends of the interval differ in their first byte, so one more byte lands between them."""
    return encoder.coded[: encoder.state[PLACE]].tobytes() + bytes([encoder.state[HIGH] >> 24])


def has_run_dry(coder: Coder) -> bool:
    """A decoder reads three bytes further than its encoder wrote. More than that is damage."""
    return coder.decoding and coder.state[PLACE] > len(coder.coded) + 3


@inline_kernel
def code_bit(coder: Coder, probability: int, bit: int) -> int:
    """Writes `bit`; or, when decoding, ignores it and returns the one that was written."""
    coded, state = coder.coded, coder.state
    low, high, value, place = state[LOW], state[HIGH], state[VALUE], state[PLACE]
    middle = low + ((high - low) * probability >> 16)
    if coder.decoding:
        bit = 1 if value <= middle else 0
    low, high = (low, middle) if bit else (middle + 1, high)
    while low >> 24 == high >> 24:  # this byte is settled
        value = value << 8 & WORD
        if place < len(coded):
            if coder.decoding:
                value |= coded[place]
            else:
                coded[place] = low >> 24
        low, high, place = low << 8 & WORD, (high << 8 & WORD) | 0xFF, place + 1
    state[LOW], state[HIGH], state[VALUE], state[PLACE] = low, high, value, place
    return bit

"""For each context, how often a 0 and a 1 have followed it, and what such a tally has meant."""

from typing import NamedTuple

import numpy as np

from tokenglass.compression.learner.contexts import COUNTED
from tokenglass.compression.learner.odds import ONE, Whole, hashed, stretch
from tokenglass.text.kernels import inline_kernel

# A tally is 12 bits: zeros and ones, up to 31 of each, and the last two bits seen.
TALLIES, MOST = 1 << 12, 31
PATIENCE = 1023  # a meaning is a running mean of about this many bits


class Counts(NamedTuple):
    slots: Whole  # slot × 16: a check of whose slot it is, and a tally for each start of a nibble
    chosen: Whole  # each context's slot for this nibble
    meanings: Whole  # context × tally × 2: the share of ones after it, and of how many bits
    successors: Whole  # tally × bit


def new_counts(size: int) -> Counts:
    tally = np.arange(TALLIES)
    zeros, ones, recent = tally >> 7, tally >> 2 & MOST, tally & 3
    meanings = np.ones((COUNTED, TALLIES, 2), np.int32)
    meanings[..., 0] = (5 * ones + 2) * (ONE << 8) // (5 * (zeros + ones) + 4)

    def after(same: Whole, other: Whole) -> tuple[Whole, Whole]:  # old evidence fades
        return np.minimum(same + 1, MOST), np.where(other > 4, other - (other + 3) // 8, other)

    outcomes = (after(zeros, ones), after(ones, zeros)[::-1])
    successors = [z << 7 | o << 2 | (recent << 1 & 2) | bit for bit, (z, o) in enumerate(outcomes)]
    slots = np.zeros((1 << min((8 * size + 4096).bit_length(), 23), 16), np.uint16)
    return Counts(slots, np.zeros(COUNTED, np.int64), meanings, np.stack(successors, 1))


@inline_kernel
def find_slots(counts: Counts, contexts: Whole, partial: int) -> None:
    """A context may live in either of two slots. A newcomer takes the one that has seen less."""
    slots = counts.slots
    for index in range(COUNTED):
        key = hashed(contexts[index], index << 8 | partial)
        check, slot = key >> 32, key & len(slots) - 1
        if slots[slot, 0] != check:
            if slots[slot ^ 1, 0] == check or _seen(slots[slot ^ 1, 1]) < _seen(slots[slot, 1]):
                slot ^= 1
            if slots[slot, 0] != check:
                for entry in range(16):
                    slots[slot, entry] = 0
                slots[slot, 0] = check
        counts.chosen[index] = slot


@inline_kernel
def _seen(tally: int) -> int:
    return (tally >> 7) + (tally >> 2 & MOST)


@inline_kernel
def counted_odds(counts: Counts, node: int, opinions: Whole) -> int:
    """Gives two opinions for each context, and returns how many contexts have been here before."""
    known = 0
    for index in range(COUNTED):
        tally = counts.slots[counts.chosen[index], node]
        share = counts.meanings[index, tally, 0] >> 8 if tally else ONE // 2
        opinions[2 * index] = stretch(share)
        opinions[2 * index + 1] = share - ONE // 2 >> 6
        known += tally != 0
    return known


@inline_kernel
def count(counts: Counts, node: int, bit: int) -> None:
    for index in range(COUNTED):
        tally = counts.slots[counts.chosen[index], node]
        counts.slots[counts.chosen[index], node] = counts.successors[tally, bit]
        average_in(counts.meanings[index, tally], bit)


_RATES = ONE // (np.arange(PATIENCE + 1) + 2)


@inline_kernel
def average_in(meaning: Whole, bit: int) -> None:
    meaning[0] += (bit * ((ONE << 8) - 1) - meaning[0]) * _RATES[meaning[1]] >> 16
    meaning[1] = min(meaning[1] + 1, PATIENCE)

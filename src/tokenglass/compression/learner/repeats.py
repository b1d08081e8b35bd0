"""If the latest bytes have occurred before, what followed them then is likely to follow now."""

from typing import NamedTuple

import numpy as np

from tokenglass.compression.learner.counts import average_in
from tokenglass.compression.learner.odds import ONE, Whole, hashed, stretch
from tokenglass.text.kernels import bare_kernel, inline_kernel

CUES = (20, 8)  # how many bytes must agree for a place to be found
LONGEST = 63
NO_REPEAT = 256


class Repeats(NamedTuple):
    places: Whole  # cue × hash: where those bytes last ended
    current: Whole  # the place that is being repeated, and how many bytes have agreed
    meanings: Whole  # length × expected bit × 2, as for counts


def new_repeats(size: int) -> Repeats:
    meanings = np.zeros((LONGEST + 1, 2, 2), np.int32)
    meanings[..., 0] = ONE << 7
    places = np.zeros((len(CUES), 1 << size.bit_length()), np.int32)
    return Repeats(places, np.zeros(2, np.int64), meanings)


@bare_kernel
def repeated_byte(repeats: Repeats, data: Whole, at: int) -> int:
    place, length = repeats.current[0], repeats.current[1]
    if length and data[place] == data[at - 1]:
        place, length = place + 1, min(length + 1, LONGEST)
    else:
        length = 0
    for index, cue in enumerate(CUES):
        if at < cue:
            continue
        key = 0
        for back in range(1, cue + 1):
            key = (key * 773 + np.int64(data[at - back])) & (1 << 48) - 1  # type: ignore[assignment]
        entry = hashed(key, cue) & repeats.places.shape[1] - 1
        rival, agreed = repeats.places[index, entry], 0
        repeats.places[index, entry] = at
        while agreed < min(rival, LONGEST) and data[rival - 1 - agreed] == data[at - 1 - agreed]:
            agreed += 1
        if agreed > length:
            place, length = rival, agreed
    repeats.current[0], repeats.current[1] = place, length
    return np.int64(data[place]) if length else NO_REPEAT  # type: ignore[return-value]


@inline_kernel
def repeat_odds(repeats: Repeats, length: int, expected: int) -> int:
    return stretch(repeats.meanings[length, expected, 0] >> 8) if length else 0


@inline_kernel
def count_repeat(repeats: Repeats, length: int, expected: int, bit: int) -> None:
    average_in(repeats.meanings[length, expected], bit)

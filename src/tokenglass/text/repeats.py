"""Finds the documents and long passages that have already stood earlier in a corpus.

A table remembers where each anchor was. When one comes again, the bytes around the two places are
compared, so a hash never decides what is removed, and only the table has to fit in memory.
"""

import numpy as np
from jaxtyping import Int

from tokenglass.text.anchors import HASHED, Anchors, document_anchors, passage_anchors
from tokenglass.text.joined import Joined, Span, begins_character
from tokenglass.text.kernels import bare_kernel, home_slot, inline_kernel, scatter
from tokenglass.text.pattern import SEPARATOR
from tokenglass.text.words import SEPARATING, Bytes

LONG_PASSAGE = 500  # characters. Refrains and the idioms of a programming language are shorter
LONG_DOCUMENT = 50  # characters. Shorter rows, such as names and replies, repeat by nature
LONG_BYTES = 4 * LONG_PASSAGE  # enough in any script
SLACK = 200  # bytes of a repeat that may stay at each end, so that whole paragraphs or lines go
BREAKS = (SEPARATOR, b"\n\n", b"\n", b" ")  # the best first

MOST_BUCKETS, BUCKET = 1 << 21, 8  # 128 MB
PLACE_BITS = 44  # an entry is a place, under a few more bits of its hash

Repeats = Int[np.ndarray, "repeat 3"]  # its start, its end, and how far back its original is


class RepeatFinder:
    def __init__(self, text: Joined) -> None:
        self.text = text
        buckets = min(MOST_BUCKETS, 1 << (text.size // 128).bit_length())
        self.table = np.zeros((buckets, BUCKET), np.int64)
        # Past a gigabyte the anchors thin out, and a repeat must be longer to be sure of one.
        self.window = max(LONG_PASSAGE - HASHED + 1, 5 * text.size // self.table.size)

    def within(self, start: int, end: int) -> list[Span]:
        """What to remove from this part of the text, which the finder then remembers."""
        repeats, spans = self._scan(start, end, remember=True), []
        for first in range(0, len(repeats), 100):  # with a new view, which frees the last
            view = self.text.view()
            spans += [_trimmed(view, *repeat) for repeat in repeats[first : first + 100].tolist()]
        return [(start, end) for start, end in spans if start < end]

    def shared_with(self, start: int, end: int) -> list[Span]:
        """What this part has in common with the parts that are remembered."""
        return [(start, end) for start, end, _ in self._scan(start, end, remember=False).tolist()]

    def _scan(self, start: int, end: int, remember: bool) -> Repeats:
        overlap = LONG_BYTES + 2 * self.window  # so that no repeat is lost between two steps
        step, found = 100 * overlap, []
        for low in range(start, end, step):
            view, high = self.text.view(), min(end, low + step + overlap)
            begins_document = low == start or view[low - 1] == SEPARATING
            for anchors in (
                document_anchors(view[low:high], begins_document, LONG_DOCUMENT, overlap),
                passage_anchors(view[low:high], self.window),
            ):
                repeats = np.empty_like(anchors)
                count = _match(view, low, high, anchors, self.table, remember, repeats)
                found.append(repeats[:count].copy())
        return _united(np.concatenate(found))


def _united(repeats: Repeats) -> Repeats:
    """In order, and with those that touch made one."""
    repeats = repeats[np.argsort(repeats[:, 0], kind="stable")]
    reach = np.maximum.accumulate(np.append(-1, repeats[:, 1]))
    firsts = np.flatnonzero(repeats[:, 0] > reach[:-1])
    united = repeats[firsts]
    united[:, 1] = reach[np.append(firsts, len(repeats))[1:]]
    return united


def _trimmed(view: Bytes, start: int, end: int, distance: int) -> Span:
    """Draws each end in to a break between documents, or else paragraphs, lines or words."""
    original = start - distance
    if original > 0 and SEPARATING not in (view[original - 1], view[start - 1]):
        ahead = view[start - 2 : start + SLACK].tobytes()  # it may start just after a break
        found = ((ahead.find(gap, 2 - len(gap)), gap) for gap in BREAKS)
        breaks = (start - 2 + at + len(gap) for at, gap in found if at >= 0)
        start = next(breaks, start + int(begins_character(view[start : start + 4]).argmax()))
    if view[end - 1] != SEPARATING and view[end] != SEPARATING:
        low = max(start, end - SLACK)
        behind = view[low:end].tobytes()
        breaks = (low + behind.rindex(gap) + len(gap) for gap in BREAKS if gap in behind)
        end = next(breaks, end - int(begins_character(view[end - 3 : end + 1])[::-1].argmax()))
    return start, end


@bare_kernel
def _match(
    data: Bytes,
    low: int,
    high: int,
    anchors: Anchors,
    table: Int[np.ndarray, "bucket entry"],
    remember: bool,
    repeats: Repeats,
) -> int:
    """Finds the repeats between `low` and `high` around the anchors, and says how many."""
    count, covered = 0, low
    for index in range(len(anchors)):
        place, document = low + anchors[index, 0], anchors[index, 2]
        if place < covered:
            continue
        digest = anchors[index, 1]
        bucket, check = home_slot(table, digest, 0), scatter(0, digest) >> PLACE_BITS | 1
        free = place % BUCKET  # a full bucket forgets one of its entries
        for slot in range(BUCKET):
            earlier = table[bucket, slot] & ((1 << PLACE_BITS) - 1)
            if table[bucket, slot] == 0 or (
                table[bucket, slot] >> PLACE_BITS == check and earlier == place
            ):
                free = slot
                break
            if table[bucket, slot] >> PLACE_BITS == check and earlier < place:
                start, end = _repeat(data, place, place - earlier, document, covered, high)
                if start < end:
                    repeats[count, 0], repeats[count, 1] = start, end
                    repeats[count, 2] = place - earlier
                    count, covered = count + 1, end
                    break
        if remember and place >= covered:
            table[bucket, free] = check << PLACE_BITS | place
    return count


@inline_kernel
def _repeat(
    data: Bytes, place: int, distance: int, document: int, low: int, high: int
) -> tuple[int, int]:
    """The bytes around `place` that equal those `distance` before them, if they are enough."""
    start = end = place
    high = place + document if document else high
    while end < high and data[end] == data[end - distance]:
        end += 1
    if document:
        is_long = end == high and _characters(data, start, end) > LONG_DOCUMENT
        return (place, end) if is_long else (place, place)
    reach = low - LONG_BYTES if low - LONG_BYTES > distance else distance
    while start > reach and data[start - 1] == data[start - 1 - distance]:
        start -= 1
    # A repeat that overlaps its original is a short one many times over. Some of that stays.
    is_long = _characters(data, start, end) >= LONG_PASSAGE <= distance
    return (start if start > low else low, end) if is_long else (place, place)


@inline_kernel
def _characters(data: Bytes, start: int, end: int) -> int:
    """How many there are between two places, counted only until they make a long passage."""
    count = 0
    while start < end and count < LONG_PASSAGE:
        count, start = count + (data[start] & 0xC0 != 0x80), start + 1
    return count

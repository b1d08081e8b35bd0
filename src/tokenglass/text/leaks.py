"""Finds the held-out text's paragraphs and long lines in the training text.

Such repeats are too short to remove everywhere, since refrains and code need theirs. But a file of
short tales may hold each of them twice, and a model must not have read the ones it is tested on.
"""

import re
from collections.abc import Sequence

from tokenglass.text.joined import Joined, Span
from tokenglass.text.pattern import SEPARATOR
from tokenglass.text.vocabulary import to_bytes

SHORTEST = {"\n\n": 50, "\n": 100}  # characters, of a paragraph and of a line
MOST = 0.9  # of the training text; past that it is one phrase over and over, and nothing would stay


def leaks(training: Joined, held_out: Sequence[str]) -> list[Span]:
    found: list[Span] = []
    for gap, shortest in SHORTEST.items():
        parts = (part for passage in held_out for part in passage.split(gap))
        wanted, start = {to_bytes(part) for part in parts if len(part) >= shortest}, 0
        for block in training.blocks(0, training.size) if wanted else ():
            present = block.replace(SEPARATOR, gap.encode()).split(gap.encode())
            for part in wanted.intersection(present):
                copies = re.finditer(re.escape(part) + b"\n*", block)
                found += [(start + copy.start(), start + copy.end()) for copy in copies]
            start += len(block)
    spans = _united(found)
    return spans if sum(end - start for start, end in spans) < MOST * training.size else []


def _united(spans: list[Span]) -> list[Span]:
    united: list[Span] = []
    for start, end in sorted(spans):
        if united and start <= united[-1][1]:
            start, earlier_end = united.pop()
            end = max(end, earlier_end)
        united.append((start, end))
    return united

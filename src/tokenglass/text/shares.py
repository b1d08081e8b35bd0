"""Shares out a long text among the cores."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from tokenglass.hardware import cores

BATCH = 1 << 19  # characters: few enough to stay in the CPU's cache from one pass to the next


def in_shares[Outcome](
    work: Callable[[Sequence[list[str]]], Outcome], texts: Iterable[str]
) -> list[Outcome]:
    """Gathers texts into batches, and has each core work on its share of them, in order."""
    batches: list[list[str]] = []
    filled = BATCH
    for text in texts:
        if filled >= BATCH:
            batches.append([])
            filled = 0
        batches[-1].append(text)
        filled += len(text) + 1
    threads = min(cores(), len(batches) // 2, 8)  # each has to meet the common words for itself
    if threads < 2:
        return [work(batches)]
    cuts = [len(batches) * share // threads for share in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, (batches[start:end] for start, end in pairwise(cuts))))

"""Encodes a whole corpus a few megabytes at a time, into memory or into a mapped file."""

from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from tokenglass.text import cache
from tokenglass.text.joined import Joined
from tokenglass.text.pattern import SEPARATOR
from tokenglass.text.vocabulary import Ids, Vocabulary, from_bytes

STRETCH = 1 << 18  # bytes. A pretrained tokenizer takes a hundred times as much to encode them
AT_ONCE = 16  # stretches


def corpus_tokens(text: Joined, fingerprint: str, tokenizer: Vocabulary) -> Ids:
    """The tokens of every document, each after a start token."""
    dtype = np.dtype("<u2" if tokenizer.vocab_size <= 2**16 else "<i4")
    if not text.is_on_disk:
        return np.concatenate(list(_encoded(text, tokenizer, dtype)))
    name = cache.name_for(fingerprint, tokenizer.identity, suffix=".npy")
    ids = cache.fetch(name, lambda path: np.load(path, mmap_mode="r"))
    if ids is not None:
        return ids
    with cache.drafting() as draft:
        _write(draft.open(), _encoded(text, tokenizer, dtype), dtype)
        return np.load(draft.publish(name), mmap_mode="r")


def _encoded(text: Joined, tokenizer: Vocabulary, dtype: np.dtype) -> Iterator[Ids]:
    start = np.array([tokenizer.start_id], dtype)
    yield start
    stretches = _stretches(text)
    while some := [stretch.split(SEPARATOR) for stretch in islice(stretches, AT_ONCE)]:
        encoded = iter(tokenizer.encode_all([from_bytes(part) for parts in some for part in parts]))
        pieces = []
        for parts in some:  # a start token takes the place of each separator
            pieces += [piece for ids in islice(encoded, len(parts)) for piece in (start, ids)][1:]
        yield np.concatenate(pieces, dtype=dtype, casting="unsafe")


def _stretches(text: Joined) -> Iterator[bytes]:
    start, last = 0, text.size - len(SEPARATOR)  # no document follows the last separator
    while start < last:
        end = min(last, text.word_end(start + STRETCH))
        yield text.read(start, end)
        start = end


def _write(file: BinaryIO, blocks: Iterator[Ids], dtype: np.dtype) -> None:
    """As .npy, whose header has room to be written again once the length is known."""
    header = {"descr": dtype.str, "fortran_order": False, "shape": (0,)}
    npy.write_array_header_1_0(file, header)
    length = sum(file.write(ids.data) for ids in blocks) // dtype.itemsize
    file.seek(0)
    npy.write_array_header_1_0(file, header | {"shape": (length,)})

"""Any bytes at all as a model's tokens, with an escape for each byte that has no token."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tokenglass.text.vocabulary import Ids, Vocabulary

LONGEST_PIECE = 32


class Splitter:
    """Decoding only joins the pieces, so a tokenizer may later split text otherwise."""

    def __init__(self, tokenizer: Vocabulary, pieces: Sequence[bytes], first_escape: int) -> None:
        self.tokenizer, self.pieces, self.first_escape = tokenizer, pieces, first_escape
        special = {tokenizer.start_id, *tokenizer.end_ids}
        self.ids = {piece: token for token, piece in enumerate(pieces) if token not in special}

    def split(self, data: bytes) -> Ids:
        """The tokenizer gets the text that it can express. What lies between is spelled out."""
        text = data.decode(errors="surrogateescape")
        strange = "".join(character for character in set(text) if not self._is_plain(character))
        parts = re.split(f"([{re.escape(strange)}]+)", text) if strange else [text]
        plain, between = parts[::2], [*parts[1::2], ""]
        symbols: list[int] = []
        for run, ids, rest in zip(plain, self.tokenizer.encode_all(plain), between, strict=True):
            symbols += ids.tolist() if self._spells(ids, run) else self._by_lines(run)
            symbols += self._longest_first(rest.encode(errors="surrogateescape"))
        return np.array(symbols, np.int32)

    def _is_plain(self, character: str) -> bool:
        spelling = character.encode(errors="ignore")
        return bool(spelling) and all(bytes([byte]) in self.ids for byte in spelling)

    def _spells(self, ids: Ids, text: str) -> bool:
        return b"".join(self.pieces[token] for token in ids.tolist()) == text.encode()

    def _by_lines(self, text: str) -> Iterator[int]:
        """Some tokenizers rewrite text: they compose accents, or put a space in front.

        Their tokens are kept from both ends of each line for as long as they are true to it.
        """
        lines = text.splitlines(keepends=True)
        for line, ids in zip(lines, self.tokenizer.encode_all(lines), strict=True):
            data, tokens = line.encode(), ids.tolist()
            start, end, first, last = 0, len(data), 0, len(tokens)
            while first < last and data.startswith(piece := self.pieces[tokens[first]], start):
                start, first = start + len(piece), first + 1
            while first < last and data.endswith(
                piece := self.pieces[tokens[last - 1]], start, end
            ):
                end, last = end - len(piece), last - 1
            yield from (*tokens[:first], *self._longest_first(data[start:end]), *tokens[last:])

    def _longest_first(self, data: bytes) -> Iterator[int]:
        start = 0
        while start < len(data):
            ends = range(min(len(data), start + LONGEST_PIECE), start, -1)
            end = next((end for end in ends if data[start:end] in self.ids), start + 1)
            yield self.ids.get(data[start:end], self.first_escape + data[start])
            start = end

"""Our tokenizer: 256 bytes, a start token, the text's characters, and then the merges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike, require_new, write_text
from tokenglass.results.base import Notice
from tokenglass.results.labels import piece_text
from tokenglass.results.tokens import Merge, MergeHistory, MergeTree, MergeTrees
from tokenglass.text import tokenizer_json
from tokenglass.text.tokenizer_json import START_ID, START_TEXT
from tokenglass.text.vocabulary import Ids, Vocabulary, to_bytes

Pair = tuple[int, int]


@dataclass(frozen=True, repr=False)
class Tokenizer(Vocabulary):
    """Byte-level BPE. Each pair makes the next id, so a shorter history is a smaller tokenizer."""

    pairs: tuple[Pair, ...]  # first those that assemble characters, then the merges
    counts: tuple[int, ...]  # for each merge, how often its pair occurred
    ratios: tuple[float, ...]  # characters a token, before any merge and after each
    alphabet: int  # how many characters, or bytes of rare ones, the text had

    start_id = START_ID
    end_ids = (START_ID,)

    @classmethod
    def train(cls, text: str | Sequence[str], merges: int = 300) -> Self:
        """Learns from a text, or from several. Makes fewer merges if the pairs run out."""
        documents = _documents(text)
        characters = "".join(documents)
        pairs, tokens, alphabet = _assemble_characters(characters)
        return cls(pairs, (), (len(characters) / tokens,), alphabet).merge_further(
            documents, merges
        )

    def merge_further(self, text: str | Sequence[str], merges: int) -> Self:
        """This tokenizer with `merges` more. Every token keeps its id."""
        from tokenglass.text import bpe, words  # Numba is slow to import

        require(merges >= 0, f"--merges is {merges}: use 0 or more.")
        documents = _documents(text)
        split = words.split_words([to_bytes(document) for document in documents])
        left, right, counts, tokens = bpe.elect(split, self._pair_array, merges).T
        return replace(
            self,
            pairs=(*self.pairs, *zip(left.tolist(), right.tolist(), strict=True)),
            counts=(*self.counts, *counts.tolist()),
            ratios=(*self.ratios, *(sum(map(len, documents)) / tokens).tolist()),
        )

    def ran_out(self, wanted: int) -> list[Notice]:
        """Says so, if there are fewer merges than were wanted."""
        made = len(self.counts)
        notice = Notice(
            f"Pairs ran out after {made:,} of {wanted:,} merges: each word is one token."
        )
        return [notice] if made < wanted else []

    def as_of(self, merges: int) -> Self:
        """The tokenizer as it stood after its first `merges` merges."""
        require(
            0 <= merges <= len(self.counts),
            f"This tokenizer has {len(self.counts)} merges: ask for 0 to {len(self.counts)}.",
        )
        return replace(
            self,
            pairs=self.pairs[: self._assembled + merges],
            counts=self.counts[:merges],
            ratios=self.ratios[: merges + 1],
        )

    def encode(self, text: str, merges: int | None = None) -> Ids:
        """The ids of `text`; with `merges`, as they were that far into the history."""
        return (self if merges is None else self.as_of(merges)).encode_all([text])[0]

    def encode_all(self, texts: Sequence[str]) -> list[Ids]:
        if not any(texts):
            return [np.zeros(0, np.int32) for _ in texts]
        from tokenglass.text import bpe, words

        documents = [to_bytes(text) for text in texts]
        ids = bpe.encode(words.split_words(documents), self._pair_array)
        if len(documents) == 1:
            return [ids]
        reached = np.cumsum(np.array([len(piece) for piece in self.pieces])[ids])
        ends = np.cumsum([len(document) for document in documents[:-1]])
        return np.split(ids, np.searchsorted(reached, ends, side="right"))

    @cached_property
    def pieces(self) -> list[bytes]:
        pieces = [*(bytes([byte]) for byte in range(256)), START_TEXT.encode()]
        for left, right in self.pairs:
            pieces.append(pieces[left] + pieces[right])
        return pieces

    def piece(self, token: int) -> bytes:
        return self.pieces[token]

    @property
    def vocab_size(self) -> int:
        return len(self.pieces)

    @property
    def symbols(self) -> int:
        """The tokens that the text gave rise to, without the bytes that it never used."""
        return self.alphabet + len(self.counts)

    @property
    def chars_per_token(self) -> float:
        return self.ratios[-1]

    @cached_property
    def merges(self) -> list[Merge]:
        tokens = range(self.vocab_size - len(self.counts), self.vocab_size)
        history = zip(
            tokens, self.pairs[self._assembled :], self.counts, self.ratios[1:], strict=True
        )
        return [
            Merge(token, piece_text(self.pieces[token]), pair, count, ratio)
            for token, pair, count, ratio in history
        ]

    @property
    def history(self) -> MergeHistory:
        return MergeHistory(self.merges, self.vocab_size, self.symbols, self.chars_per_token)

    def merge_tree(self, token: int) -> MergeTree:
        """How a token was built, down to its characters."""
        self.decode([token])  # refuses an id that is not ours
        piece, rank = self.pieces[token], token - (self.vocab_size - len(self.counts))
        if rank < 0:
            return MergeTree(token, piece_text(piece), piece, None, None, [])
        parts = [self.merge_tree(part) for part in self.merges[rank].pair]
        return MergeTree(token, piece_text(piece), piece, rank + 1, self.counts[rank], parts)

    def explain(self, text: str) -> MergeTrees:
        return MergeTrees(text, [self.merge_tree(token) for token in self.encode(text).tolist()])

    def save(self, path: PathLike) -> None:
        """Writes a tokenizer.json that `tokenizers` also reads: at `path`, or in that folder."""
        file = tokenizer_json.file_at(path)
        require_new(file)
        history = {"counts": self.counts, "ratios": self.ratios, "alphabet": self.alphabet}
        write_text(file, tokenizer_json.dumps(self.pieces, self.pairs, history))

    def save_beside_model(self, folder: Path, context: int) -> None:
        self.save(folder / "tokenizer.json")
        write_text(folder / "tokenizer_config.json", tokenizer_json.settings(context))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Opens what `save` wrote, or the tokenizer of a run."""
        file = tokenizer_json.file_at(path)
        require(file.is_file(), f"{path} is no tokenizer: give a run, or what `bpe train` wrote.")
        try:
            pairs, history = tokenizer_json.loads(file)
            return cls(
                pairs, tuple(history["counts"]), tuple(history["ratios"]), history["alphabet"]
            )
        except TokenglassError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise TokenglassError(
                f"{file} is damaged ({error}): restore it or train again."
            ) from None

    @cached_property
    def _pair_array(self) -> np.ndarray:
        return np.array(self.pairs, np.int32).reshape(-1, 2)

    @property
    def _assembled(self) -> int:
        return len(self.pairs) - len(self.counts)

    def __repr__(self) -> str:
        return (
            f"Tokenizer({len(self.counts)} merges, {self.chars_per_token:.2f} characters a token)"
        )


def _documents(text: str | Sequence[str]) -> Sequence[str]:
    documents = [text] if isinstance(text, str) else text
    require(
        isinstance(documents, Sequence) and all(isinstance(item, str) for item in documents),
        "A tokenizer learns from text, not from a path or bytes: pass a str.",
    )
    require(any(documents), "The text is empty: a tokenizer needs something to learn from.")
    return documents


def _assemble_characters(text: str) -> tuple[tuple[Pair, ...], int, int]:
    """The pairs that make one token of each common character that UTF-8 spells in several bytes.

    Also says how many tokens the text then has, and how many different ones.
    """
    counts = np.zeros(0x80 if text.isascii() else 0x110000, np.int64)
    for start in range(0, len(text), 1 << 20):
        codes = np.frombuffer(
            text[start : start + (1 << 20)].encode("utf-32-le", "surrogatepass"), "<u4"
        )
        seen = np.bincount(codes)
        counts[: len(seen)] += seen
    common = max(2, len(text) // 200_000)  # a rarer character is not worth a row of the model

    ids: dict[Pair, int] = {}
    tokens, alphabet = 0, set()
    for code in sorted(np.flatnonzero(counts).tolist(), key=lambda code: -counts[code]):
        spelling = list(to_bytes(chr(code)))
        while len(spelling) > 1 and (counts[code] >= common or tuple(spelling[:2]) in ids):
            spelling[:2] = [ids.setdefault((spelling[0], spelling[1]), START_ID + 1 + len(ids))]
        tokens += int(counts[code]) * len(spelling)
        alphabet.update(spelling)
    return tuple(ids), tokens, len(alphabet)

"""Our tokenizer: 256 bytes, a start token, the text's characters, and then the merges."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from tokenglass.errors import require
from tokenglass.files import PathLike, require_new, write_text
from tokenglass.results.base import Notice
from tokenglass.results.tokens import Merge, MergeHistory, MergeTree, MergeTrees
from tokenglass.text import tokenizer_json
from tokenglass.text.pattern import WORD
from tokenglass.text.tokenizer_json import FIRST_PIECES, START_ID, Pair
from tokenglass.text.vocabulary import Ids, Vocabulary, require_text

# Numba is slow to import, so the modules that use it wait until there is work for them.
if TYPE_CHECKING:
    import tokenizers

    from tokenglass.text.counting import Words
    from tokenglass.text.merging import Merges

PROMPT = 20_000  # characters, which `tokenizers` encodes in less time than our loops take to load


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
        from tokenglass.text.alphabet import assemble_characters

        words = _words_of(text)
        pairs, alphabet, ratio = assemble_characters(words)
        return cls(pairs, (), (ratio,), alphabet)._grown(words, merges)

    def merge_further(self, text: str | Sequence[str], merges: int) -> Self:
        """This tokenizer with `merges` more. Every token keeps its id."""
        return self._grown(_words_of(text), merges)

    def _grown(self, words: "Words", merges: int) -> Self:
        from tokenglass.text.bpe import elect

        require(merges >= 0, f"--merges is {merges}: use 0 or more.")
        left, right, counts, tokens = elect(words, self._ranked, merges).T
        return replace(
            self,
            pairs=(*self.pairs, *zip(left.tolist(), right.tolist(), strict=True)),
            counts=(*self.counts, *counts.tolist()),
            ratios=(*self.ratios, *(words.characters / tokens).tolist()),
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
        for text in texts:
            require_text(text)
        if "tokenglass.text.encoder" not in sys.modules and sum(map(len, texts)) < PROMPT:
            with suppress(TypeError, UnicodeError):  # the library refuses lone surrogates
                return [np.array(self._library.encode(text).ids, np.int32) for text in texts]
        from tokenglass.text.encoder import encode

        return encode(texts, self._ranked)

    @cached_property
    def pieces(self) -> list[bytes]:
        pieces = list(FIRST_PIECES)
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
            Merge(token, self.token_text(token), pair, count, ratio)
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
            return MergeTree(token, self.token_text(token), piece, None, None, [])
        parts = [self.merge_tree(part) for part in self.merges[rank].pair]
        return MergeTree(token, self.token_text(token), piece, rank + 1, self.counts[rank], parts)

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
        return cls(*tokenizer_json.read(file))

    @property
    def identity(self) -> str:
        return f"{WORD} {self.pairs}"

    @cached_property
    def _ranked(self) -> "Merges":
        from tokenglass.text.merging import Merges

        return Merges.of(self.pairs)

    @cached_property
    def _library(self) -> "tokenizers.Tokenizer":
        import tokenizers

        return tokenizers.Tokenizer.from_str(tokenizer_json.dumps(self.pieces, self.pairs, {}))

    @property
    def _assembled(self) -> int:
        return len(self.pairs) - len(self.counts)

    def __repr__(self) -> str:
        return (
            f"Tokenizer({len(self.counts)} merges, {self.chars_per_token:.2f} characters a token)"
        )


def _words_of(text: str | Sequence[str]) -> "Words":
    from tokenglass.text.counting import count_words

    documents = [text] if isinstance(text, str) else text
    require(
        isinstance(documents, Sequence) and all(isinstance(item, str) for item in documents),
        "A tokenizer learns from text, not from a path or bytes: pass a str.",
    )
    require(any(documents), "The text is empty: a tokenizer needs something to learn from.")
    return count_words(documents)

"""What a model needs from a tokenizer, whether it is ours or came with a pretrained model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Int

from tokenglass.errors import TokenglassError, require
from tokenglass.results.labels import piece_text
from tokenglass.results.tokens import Token, Tokens

Ids = Int[np.ndarray, " token"]


def require_text(text: object) -> None:
    require(isinstance(text, str), f"Text must be a str, but this is a {type(text).__name__}.")


def to_bytes(text: str) -> bytes:
    require_text(text)
    return text.encode("utf-8", "surrogatepass")


def from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


class Vocabulary(ABC):
    start_id: int  # goes before every text
    end_ids: tuple[int, ...]  # a model writes one of these to say that it has finished

    @property
    @abstractmethod
    def vocab_size(self) -> int: ...

    @abstractmethod
    def piece(self, token: int) -> bytes:
        """The bytes that a token stands for."""

    @abstractmethod
    def encode_all(self, texts: Sequence[str]) -> list[Ids]:
        """The tokens of each text. A special token is never among them, however it is spelled."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """The same for two tokenizers only if they give every text the same ids."""

    @abstractmethod
    def save_beside_model(self, folder: Path, context: int) -> None:
        """Writes tokenizer.json and tokenizer_config.json."""

    @property
    def symbols(self) -> int:
        """How many tokens uniform guessing chooses among."""
        return self.vocab_size

    def token_text(self, token: int | np.integer) -> str:
        """A token's text. Part of a character has none, and is written as its hex: <E4>."""
        return piece_text(self.piece(int(token)))

    def ordinary_ids(self) -> Ids:
        """The tokens that are printable text."""
        texts = (self.piece(token).decode(errors="replace") for token in range(self.vocab_size))
        plain = [text.isprintable() and "\ufffd" not in text and text != "" for text in texts]
        return np.setdiff1d(np.flatnonzero(plain), [self.start_id, *self.end_ids])

    def encode(self, text: str) -> Ids:
        return self.encode_all([text])[0]

    def decode(self, ids: Iterable[int]) -> str:
        ids = np.asarray(ids if isinstance(ids, np.ndarray) else list(ids), np.int64)
        strangers = ids[(ids < 0) | (ids >= self.vocab_size)]
        if len(strangers):
            last = self.vocab_size - 1
            raise TokenglassError(f"There is no token {strangers[0]}: ids run from 0 to {last}.")
        data = self.decode_bytes(ids.tolist())
        try:
            return from_bytes(data)
        except UnicodeDecodeError:  # ids that no text encodes to
            return data.decode("utf-8", "replace")

    def decode_bytes(self, ids: list[int]) -> bytes:
        return b"".join(map(self.piece, ids))

    def byte_ends(self, text: str, ids: Ids) -> Int[np.ndarray, " token"]:
        """How far into the text's bytes each of its tokens reaches."""
        return np.cumsum([len(self.piece(token)) for token in ids.tolist()], dtype=np.int64)

    def locate(self, text: str, ids: Ids) -> list[Token]:
        """The tokens of `text`, each with its place in characters."""
        data = np.frombuffer(to_bytes(text), np.uint8)
        begins_character = np.append(data >> 6 != 0b10, True)
        character_at = np.cumsum(begins_character) - 1
        ends = self.byte_ends(text, ids)
        completed = character_at[ends].tolist()
        touched = (character_at[ends] + ~begins_character[ends]).tolist()
        return [
            Token(token, text[start:done], self.piece(token), start, end)
            for token, start, done, end in zip(
                ids.tolist(), [0, *completed], completed, touched, strict=False
            )
        ]

    def split(self, text: str) -> Tokens:
        """`text` as tokens that can be looked at."""
        ids = self.encode(text)
        return Tokens(text, ids.tolist(), self.locate(text, ids), len(text) / max(len(ids), 1))

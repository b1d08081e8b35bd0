"""Another model's tokenizer, run by the `tokenizers` library."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tokenizers
from jaxtyping import Int

from tokenglass.errors import TokenglassError, require
from tokenglass.files import write_text
from tokenglass.text.tokenizer_json import spell, unspell
from tokenglass.text.vocabulary import Ids, Vocabulary, to_bytes

BYTE_TOKEN = re.compile("<0x([0-9A-F]{2})>")


class PretrainedTokenizer(Vocabulary):
    def __init__(self, folder: Path, start: int | None, ends: int | list[int] | None) -> None:
        self._files = {
            file.name: file.read_text("utf-8")
            for file in (folder / "tokenizer.json", folder / "tokenizer_config.json")
            if file.is_file()
        }
        try:
            self._library = tokenizers.Tokenizer.from_str(self._files["tokenizer.json"])
        except Exception as error:  # the library raises nothing narrower
            raise TokenglassError(
                f"{folder / 'tokenizer.json'} is damaged ({error}): fetch it again."
            ) from None
        self._library.encode_special_tokens = True  # a typed <|endoftext|> stays text
        self._library.no_truncation()
        self._library.no_padding()
        self._added = self._library.get_added_tokens_decoder()
        self.end_ids = tuple(np.ravel([] if ends is None else ends).tolist())
        require(
            start is not None or self.end_ids,
            f"{folder} names no token to start a text with: add bos_token_id to its config.json.",
        )
        self.start_id = self.end_ids[0] if start is None else start

        decoder = self._library.decoder
        self._byte_level = decoder is not None and "ByteLevel" in repr(decoder)
        # The library drops a byte that it has no token for, without a word.
        self._lacks = bytes(
            byte
            for byte in range(256)
            if self._byte_level and self._library.token_to_id(spell(bytes([byte]))) is None
        )

    @property
    def vocab_size(self) -> int:
        return self._library.get_vocab_size()

    @property
    def identity(self) -> str:
        return f"{self.start_id} {tokenizers.__version__} {self._files['tokenizer.json']}"

    def piece(self, token: int) -> bytes:
        name = self._library.id_to_token(token) or ""  # some models have spare rows
        if token in self._added:
            return name.encode()
        if self._byte_level:
            return unspell(name)
        byte = BYTE_TOKEN.fullmatch(name)
        return bytes.fromhex(byte[1]) if byte else name.replace("▁", " ").encode()

    def encode_all(self, texts: Sequence[str]) -> list[Ids]:
        for text in texts:
            self._require_expressible(text)
        encoded = self._library.encode_batch_fast(list(texts), add_special_tokens=False)
        return [np.array(encoding.ids, np.int32) for encoding in encoded]

    def decode_bytes(self, ids: list[int]) -> bytes:
        if self._byte_level:
            return super().decode_bytes(ids)
        return self._library.decode(ids, skip_special_tokens=False).encode()

    def byte_ends(self, text: str, ids: Ids) -> Int[np.ndarray, " token"]:
        if super().decode_bytes(ids.tolist()) == to_bytes(text):
            return super().byte_ends(text, ids)
        # This tokenizer rewrites text before it splits it, so only it knows what went where.
        offsets = self._library.encode(text, add_special_tokens=False).offsets
        bytes_before = np.cumsum([0, *(len(character.encode()) for character in text)])
        return bytes_before[[*(start for start, _ in offsets[1:]), len(text)][: len(ids)]]

    def save_beside_model(self, folder: Path, context: int) -> None:
        settings = json.dumps({"tokenizer_class": "PreTrainedTokenizerFast"})
        for name, content in ({"tokenizer_config.json": settings} | self._files).items():
            write_text(folder / name, content)

    def _require_expressible(self, text: str) -> None:
        to_bytes(text)
        for character in sorted(set(text)):
            spelling = character.encode(errors="ignore")
            if not spelling or any(byte in self._lacks for byte in spelling):
                raise TokenglassError(
                    f"This model's tokenizer has no token for U+{ord(character):04X}, at character "
                    f"{text.index(character)}: remove it from the text, or use another model."
                )

    def __repr__(self) -> str:
        return f"PretrainedTokenizer({self.vocab_size:,} tokens)"

"""Our tokenizer in the file format of the `tokenizers` library, with its history inside."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tokenglass.errors import require
from tokenglass.files import PathLike
from tokenglass.text.pattern import WORD

FORMAT = 1
START_ID, START_TEXT = 256, "<|endoftext|>"

# The format spells each byte as a printable character: itself if it is one, else from U+0100 on.
_UNPRINTABLE = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_STAND_INS = {byte: 0x100 + index for index, byte in enumerate(_UNPRINTABLE)}
_STOOD_FOR = {stand_in: byte for byte, stand_in in _STAND_INS.items()}


def spell(piece: bytes) -> str:
    return piece.decode("latin-1").translate(_STAND_INS)


def unspell(spelling: str) -> bytes:
    return spelling.translate(_STOOD_FOR).encode("latin-1")


def file_at(path: PathLike) -> Path:
    path = Path(path)
    is_file = path.is_file() or (path.suffix.lower() == ".json" and not path.is_dir())
    return path if is_file else path / "tokenizer.json"


def dumps(
    pieces: Sequence[bytes], pairs: Sequence[tuple[int, int]], history: dict[str, Any]
) -> str:
    names = [spell(piece) for piece in pieces]
    split = {"type": "Split", "pattern": {"Regex": WORD}, "behavior": "Isolated", "invert": False}
    as_bytes = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": False,
        "use_regex": False,
    }
    document: dict[str, Any] = {
        "version": "1.0",
        "added_tokens": [],  # were the start token here, typing its name would produce it
        "normalizer": None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, as_bytes]},
        "post_processor": None,
        "decoder": as_bytes,
        "model": {
            "type": "BPE",
            "vocab": {name: token for token, name in enumerate(names)},
            "merges": [[names[left], names[right]] for left, right in pairs],
            "tokenglass": {"format": FORMAT, **history},
        },
    }
    return json.dumps(document, ensure_ascii=False)


def is_ours(file: Path) -> bool:
    return file.is_file() and b'"tokenglass": {' in file.read_bytes()


def loads(file: Path) -> tuple[tuple[tuple[int, int], ...], dict[str, Any]]:
    """The pairs and the history."""
    model = json.loads(file.read_bytes())["model"]
    require(
        "tokenglass" in model,
        f"{file} has no history of merges: use a tokenizer that tokenglass trained.",
    )
    history, vocab = model["tokenglass"], model["vocab"]
    require(history["format"] <= FORMAT, f"{file} is from a newer tokenglass: upgrade to open it.")
    pairs = tuple((vocab[left], vocab[right]) for left, right in model["merges"])
    # The merging loop trusts these ids as places in its arrays.
    for token, pair in enumerate(pairs, START_ID + 1):
        if not all(0 <= part < token and part != START_ID for part in pair):
            raise ValueError(f"token {token} is made of tokens that do not come before it")
    if not len(history["ratios"]) - 1 == len(history["counts"]) <= len(pairs):
        raise ValueError("its history does not match its merges")
    return pairs, history


def settings(context: int) -> str:
    """tokenizer_config.json, which tells `transformers` to take our file as it is."""
    return json.dumps(
        {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "bos_token": START_TEXT,
            "eos_token": START_TEXT,
            "split_special_tokens": True,
            "clean_up_tokenization_spaces": False,
            "model_max_length": context,
        },
        indent=2,
    )

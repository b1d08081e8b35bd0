"""Our tokenizer in the file format of the `tokenizers` library, with its history inside."""

import json
import math
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike
from tokenglass.text.pattern import WORD

FORMAT = 1
START_ID, START_TEXT = 256, "<|endoftext|>"
FIRST_PIECES = (*(bytes([byte]) for byte in range(256)), START_TEXT.encode())
FIRST_MERGED = len(FIRST_PIECES)

Pair = tuple[int, int]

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


def dumps(pieces: Sequence[bytes], pairs: Sequence[Pair], history: dict[str, Any]) -> str:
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
    """Also true of a file of ours that is too damaged to parse, so that it is named as such."""
    return file.is_file() and re.search(rb'"tokenglass"\s*:', file.read_bytes()) is not None


def read(file: Path) -> tuple[tuple[Pair, ...], tuple[int, ...], tuple[float, ...], int]:
    """The pairs, and the history: counts, ratios and the size of the alphabet."""
    try:
        model = json.loads(file.read_bytes())["model"]
        require(
            "tokenglass" in model,
            f"{file} has no history of merges: use a tokenizer that tokenglass trained.",
        )
        require(
            model["tokenglass"]["format"] <= FORMAT,
            f"{file} is from a newer tokenglass: upgrade to open it.",
        )
        pairs = _pairs(model["vocab"], model["merges"])
        return pairs, *_history(model["tokenglass"], len(pairs))
    except TokenglassError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise TokenglassError(f"{file} is damaged ({reason}): restore it or train again.") from None


def _pairs(vocab: dict[str, int], merges: list[list[str]]) -> tuple[Pair, ...]:
    """The vocabulary follows from the merges, so damage to either shows as a difference."""
    ids = {spell(piece): token for token, piece in enumerate(FIRST_PIECES)}
    pairs = []
    for token, (left, right) in enumerate(merges, FIRST_MERGED):
        pairs.append((ids[left], ids[right]))
        ids[left + right] = token
    if ids != vocab or len(ids) != FIRST_MERGED + len(pairs) or START_ID in chain(*pairs):
        raise ValueError("its vocabulary does not match its merges")
    return tuple(pairs)


def _history(history: dict[str, Any], pairs: int) -> tuple[tuple[int, ...], tuple[float, ...], int]:
    counts, ratios, alphabet = history["counts"], history["ratios"], history["alphabet"]
    if not (
        len(ratios) - 1 == len(counts) <= pairs
        and all(type(count) is int and count > 0 for count in (*counts, alphabet))
        and all(0 < ratio < math.inf for ratio in ratios)
    ):
        raise ValueError("its history does not match its merges")
    return tuple(counts), tuple(ratios), alphabet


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

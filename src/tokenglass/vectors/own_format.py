"""Our own file of vectors: safetensors, with the contexts, the counts and the record as well."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from tokenglass.errors import TokenglassError, require
from tokenglass.files import write_tensors
from tokenglass.results.vectors import VectorTraining
from tokenglass.vectors.settings import Settings
from tokenglass.vectors.space import Space
from tokenglass.vectors.trained import Trained

FORMAT, VERSION = "vectors", 1
# What the libraries raise at a file that makes no sense.
_NONSENSE = (SafetensorError, ValueError, LookupError, TypeError, AttributeError, RecursionError)

Tensors = dict[str, np.ndarray]


def write(trained: Trained, path: Path) -> None:
    space = trained.space
    # The words are a tensor, since the header has room for only so much.
    words = json.dumps(list(space.census) or space.words).encode()
    tensors = {"vectors": space.table, "words": np.frombuffer(words, np.uint8)}
    notes: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    if trained.training and trained.contexts is not None:
        tensors["contexts"] = trained.contexts
        tensors["counts"] = np.array(list(space.census.values()), np.int64)
        notes["training"] = trained.training.to_json()
    write_tensors(path, tensors, notes | {"checksum": _checksum(tensors, notes)})


def read(path: Path) -> Trained:
    with _naming_damage(path), safe_open(path, "numpy") as file:
        names, notes = file.keys(), json.loads((file.metadata() or {}).get("tokenglass", "{}"))
        is_ours = notes.get("format") == FORMAT
        _expect(is_ours or not {"vectors", "words"} <= set(names), "it does not name its format")
        if is_ours and notes["version"] <= VERSION:
            return _assemble({name: file.get_tensor(name) for name in names}, notes)
    require(
        is_ours,
        f"{path} holds no word vectors: give what `vectors train` saved, or for a model's "
        "embeddings, the model's folder.",
    )
    raise TokenglassError(
        f"{path} has the newer format {notes['version']}: upgrade tokenglass to open it."
    )


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except _NONSENSE as error:
        cause = " ".join(str(error).split())[:200]
        raise TokenglassError(f"{path} is damaged ({cause}): fetch or save it again.") from None


def _checksum(tensors: Tensors, notes: dict[str, Any]) -> int:
    """safetensors has none of its own, so a changed byte would pass for another number."""
    shapes = {name: tensor.shape for name, tensor in tensors.items()}
    crc = zlib.crc32(json.dumps([notes, shapes], sort_keys=True).encode())
    for name in sorted(tensors):
        crc = zlib.crc32(np.ascontiguousarray(tensors[name]).data, crc)
    return crc


def _assemble(tensors: Tensors, notes: dict[str, Any]) -> Trained:
    if "checksum" in notes:
        _expect(notes.pop("checksum") == _checksum(tensors, notes), "its checksum does not match")
    table, words = tensors["vectors"], json.loads(tensors["words"].tobytes())
    are_words = isinstance(words, list) and all(isinstance(word, str) for word in words)
    _expect(
        are_words and _is_table(table) and len(table) <= len(words),
        "its words do not match its vectors",
    )
    if "training" not in notes:
        return Trained(Space(words[: len(table)], table))

    contexts, counts = tensors["contexts"], tensors["counts"]
    _expect(
        _is_table(contexts) and contexts.shape == table.shape and np.isfinite(contexts).all(),
        "its contexts do not match its vectors",
    )
    _expect(
        counts.dtype == np.int64 and counts.shape == (len(words),) and counts.min() > 0,
        "its counts do not match its words",
    )
    training = VectorTraining.from_json(notes["training"])
    Settings(**training.settings)  # which checks them
    census = dict(zip(words, counts.tolist(), strict=True))
    return Trained(Space(words[: len(table)], table, census), contexts, training)


def _is_table(array: np.ndarray) -> bool:
    return array.dtype == np.float32 and array.ndim == 2 and array.size > 0


def _expect(holds: object, cause: str) -> None:
    if not holds:
        raise ValueError(cause)

"""Saving and loading. A file's extension picks its format, and .safetensors is ours."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike, atomically, require_new, write_tensors
from tokenglass.results.base import Notice
from tokenglass.results.labels import label
from tokenglass.results.vectors import VectorTraining
from tokenglass.text.tables import suffix
from tokenglass.vectors import word2vec
from tokenglass.vectors.settings import Settings
from tokenglass.vectors.space import Space
from tokenglass.vectors.trained import Trained

FORMAT, VERSION = "vectors", 1
OURS = ".safetensors"
WRITERS = {
    ".txt": [word2vec.write_plain],
    ".vec": [word2vec.write_plain],
    ".bin": [word2vec.write_binary],
    ".tsv": [word2vec.write_projector_vectors, word2vec.write_projector_words],
}


def new_files(path: PathLike) -> list[Path]:
    """What saving at `path` would write. It refuses what it could not, so ask before training."""
    path = Path(path)
    require(
        path.suffix.lower() in (OURS, *WRITERS) and not path.is_dir(),
        f"Cannot save vectors as {path}: name a file that ends in .safetensors (which keeps "
        "everything), .txt or .bin (word2vec), or .tsv (Embedding Projector).",
    )
    files = [path, path.with_suffix(".words.tsv")] if path.suffix.lower() == ".tsv" else [path]
    for file in files:
        require_new(file)
    return files


def save(trained: Trained, path: PathLike) -> list[Path]:
    files = new_files(path)
    if suffix(path) == OURS:
        _write_ours(trained, files[0])
        return files
    with ExitStack() as drafts:  # no file takes its name until all are whole
        for write, file in zip(WRITERS[suffix(path)], files, strict=True):
            write(trained.space, drafts.enter_context(atomically(file)))
    return files


def load(path: PathLike, encoding: str | None = None) -> Trained:
    path = Path(path)
    require(path.exists(), f"{path} does not exist: check the name and the folder.")
    require(not path.is_dir(), f"{path} is a folder: give a file of vectors.")
    require(
        suffix(path) != ".tsv",
        f"{path} is for the Embedding Projector, and does not load: give a .safetensors, .txt or "
        ".bin file.",
    )
    if suffix(path) == OURS:
        trained = _read_ours(path)
    else:
        is_binary = suffix(path) == ".bin"
        space = word2vec.read_binary(path) if is_binary else word2vec.read_plain(path, encoding)
        repeats = len(space.words) - len(set(space.words))
        notice = Notice(f"{path} repeats a word on {repeats:,} rows: a word names its first row.")
        trained = Trained(space, notices=[notice] if repeats else [])

    finite = np.isfinite(trained.space.table).all(axis=1)
    require(
        finite.all(),
        f'{path} is damaged (the vector of "{label(trained.space.words[finite.argmin()])}" is not '
        "finite): fetch or save it again.",
    )
    return trained


def _write_ours(trained: Trained, path: Path) -> None:
    space = trained.space
    # The words are a tensor, since the header has room for only so much.
    words = json.dumps(list(space.census) or space.words).encode()
    tensors = {"vectors": space.table, "words": np.frombuffer(words, np.uint8)}
    notes: dict[str, object] = {"format": FORMAT, "version": VERSION}
    if trained.training and trained.contexts is not None:
        tensors["contexts"] = trained.contexts
        tensors["counts"] = np.array(list(space.census.values()), np.int64)
        notes["training"] = trained.training.to_json()
    write_tensors(path, tensors, notes)


def _read_ours(path: Path) -> Trained:
    try:
        with safe_open(path, "numpy") as file:
            notes = json.loads((file.metadata() or {}).get("tokenglass", "{}"))
            require(
                notes.get("format") == FORMAT,
                f"{path} holds no word vectors: give what `vectors train` saved, or for a "
                "model's embeddings, the model's folder.",
            )
            require(
                notes["version"] <= VERSION,
                f"{path} is in version {notes['version']} of the format, and this tokenglass "
                f"reads up to {VERSION}: upgrade tokenglass.",
            )
            return _assemble({name: file.get_tensor(name) for name in file.keys()}, notes)  # noqa: SIM118
    except TokenglassError:
        raise
    except (SafetensorError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise TokenglassError(f"{path} is damaged ({error}): fetch or save it again.") from None


def _assemble(tensors: dict[str, np.ndarray], notes: dict) -> Trained:
    table, words = tensors["vectors"].astype(np.float32), json.loads(tensors["words"].tobytes())
    contexts, counts = tensors.get("contexts", table), tensors.get("counts", np.ones(1))
    are_words = isinstance(words, list) and all(isinstance(word, str) for word in words)
    if not (are_words and table.ndim == 2 and table.size and len(table) <= len(words)):
        raise ValueError("its words do not match its vectors")
    if not (contexts.shape == table.shape and np.isfinite(contexts).all() and counts.min() > 0):
        raise ValueError("its contexts or counts are not whole")
    if "training" not in notes:
        return Trained(Space(words[: len(table)], table))
    training = VectorTraining.from_json(notes["training"])
    Settings(**training.settings)  # which checks them
    census = dict(zip(words, tensors["counts"].tolist(), strict=True))
    return Trained(Space(words[: len(table)], table, census), tensors["contexts"], training)

"""Saving and loading. A file's extension picks its format, and .safetensors is ours."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from tokenglass.errors import require
from tokenglass.files import PathLike, atomically, require_new_file
from tokenglass.results.base import Notice
from tokenglass.results.labels import label
from tokenglass.text.sources import find_file
from tokenglass.vectors import own_format, projector, word2vec
from tokenglass.vectors.trained import Trained

OURS = ".safetensors"
WRITERS = {
    ".txt": [word2vec.write_plain],
    ".vec": [word2vec.write_plain],
    ".bin": [word2vec.write_binary],
    ".tsv": [projector.write_vectors, projector.write_words],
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
        require_new_file(file)
    return files


def save(trained: Trained, path: PathLike) -> list[Path]:
    files, suffix = new_files(path), Path(path).suffix.lower()
    if suffix == OURS:
        own_format.write(trained, files[0])
        return files
    with ExitStack() as drafts:  # no file takes its name until all are whole
        for write, file in zip(WRITERS[suffix], files, strict=True):
            write(trained.space, drafts.enter_context(atomically(file)))
    return files


def load(path: PathLike, encoding: str | None = None) -> Trained:
    path, suffix = Path(path), find_file(path).suffix
    require(
        suffix != ".tsv",
        f"{path} is for the Embedding Projector, and does not load: give a .safetensors, .txt or "
        ".bin file.",
    )
    if suffix == OURS:
        require(path.suffix.lower() == OURS, f"{path} is packed: unpack it first, as with gunzip.")
        trained = own_format.read(path)
    else:
        read = word2vec.read_binary if suffix == ".bin" else word2vec.read_plain
        space = read(path, encoding)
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

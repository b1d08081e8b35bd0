"""The two tables that TensorFlow's Embedding Projector opens."""

from pathlib import Path

from tokenglass.results.labels import label
from tokenglass.text.tables import format_table
from tokenglass.vectors.space import Space
from tokenglass.vectors.word2vec import decimal_rows


def write_vectors(space: Space, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"{numbers}\n" for numbers in decimal_rows(space, "\t"))


def write_words(space: Space, path: Path) -> None:
    rows = [
        {"word": label(word), "id": id} | ({"count": space.census[word]} if space.census else {})
        for id, word in enumerate(space.words)
    ]
    path.write_text(format_table(rows, ".tsv"), encoding="utf-8", newline="")

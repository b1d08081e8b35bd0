"""Many texts' scores as a table, with a row for each token, word or text."""

import re
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from jaxtyping import Float

from tokenglass.errors import require
from tokenglass.inference.scoring import CANDIDATES, encode_texts, measure_texts, rates
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.probes import Probe, no_probe
from tokenglass.results.inference import ScoreTable, bits
from tokenglass.results.tokens import Token
from tokenglass.text.tables import Table
from tokenglass.text.vocabulary import Ids

RowUnit = Literal["token", "word", "row"]
Row = dict[str, Any]
PerToken = Float[np.ndarray, " token"]

BYTES_A_TOKEN = {"token": 1500, "word": 800, "row": 50}  # as Python holds the table, and its text
EMPTY_ROW = {"text": "", "start": None, "end": None, "tokens": 0} | dict.fromkeys(
    ("nats", "bits", "bits_per_char", "bits_per_byte")
)


def score_table(
    model: LanguageModel,
    table: Table,
    by: RowUnit,
    stride: int | None = None,
    probe: Probe = no_probe,
) -> ScoreTable:
    """Each text is scored by itself. Its other columns are carried over to its rows."""
    require(by in BYTES_A_TOKEN, f"--by is {by!r}: use token, word or row.")
    texts = [text for text in table.texts if text]
    encoded = encode_texts(model, texts, BYTES_A_TOKEN[by])
    measured = measure_texts(model, encoded, stride, CANDIDATES if by == "token" else 0, probe)

    def rows_of(text: str, ids: Ids, columns: tuple[np.ndarray, ...]) -> list[Row]:
        if by == "row":
            return [_whole_row(text, columns[0])]
        tokens = model.tokenizer.locate(text, ids)
        if by == "word":
            return list(_word_rows(text, tokens, columns[0]))
        return list(_token_rows(tokens, columns[0], columns[1]))

    scored = map(rows_of, texts, encoded, measured, strict=True)
    # An empty cell has no tokens or words, but keeps its row so that rows still line up.
    blank: list[Any] = [EMPTY_ROW] if by == "row" else []
    rows = []
    for number, (text, others) in enumerate(zip(table.texts, table.others, strict=True), 1):
        for ours in next(scored) if text else blank:
            theirs = {f"input_{k}" if k in ours or k == "row" else k: v for k, v in others.items()}
            rows.append({"row": number} | theirs | ours)
    total = sum(float(columns[0].sum(dtype=np.float64)) for columns in measured)
    return ScoreTable(by, **rates(total, "".join(texts)), rows=rows)


def _cost(nats: float) -> Row:
    return {"nats": nats, "bits": bits(nats)}


def _token_rows(tokens: list[Token], nats: PerToken, entropy: PerToken) -> Iterator[Row]:
    for token, cost, doubt in zip(tokens, nats.tolist(), entropy.tolist(), strict=True):
        place = {"text": token.text, "start": token.start, "end": token.end, "id": token.id}
        yield place | _cost(cost) | {"entropy": doubt}


def _word_rows(text: str, tokens: list[Token], nats: PerToken) -> Iterator[Row]:
    """A word is what stands between blanks. It pays for the blanks before it, as tokens do."""
    words = list(re.finditer(r"\S+", text)) or list(re.finditer(r"\s+", text))
    starts = [token.start for token in tokens]
    owners = np.searchsorted([word.end() for word in words[:-1]], starts, side="right")
    counts = np.bincount(owners, minlength=len(words)).tolist()
    costs = np.bincount(owners, nats, minlength=len(words)).tolist()
    for word, count, cost in zip(words, counts, costs, strict=True):
        place = {"text": word[0], "start": word.start(), "end": word.end(), "tokens": count}
        yield place | _cost(cost)


def _whole_row(text: str, nats: PerToken) -> Row:
    total = float(nats.sum(dtype=np.float64))
    place = {"text": text, "start": 0, "end": len(text), "tokens": len(nats)}
    return place | _cost(total) | rates(total, text)

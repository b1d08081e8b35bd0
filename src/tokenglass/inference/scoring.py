"""The surprise meter, for one text or for a table of them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from tokenglass.errors import require
from tokenglass.inference.surprise import cut_windows, longest_window, measure
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.probes import Probe, no_probe
from tokenglass.results.inference import Score, ScoreTable, bits, perplexity
from tokenglass.results.labels import piece_text
from tokenglass.text.tables import Table
from tokenglass.text.vocabulary import to_bytes

CANDIDATES = 5
Unit = Literal["token", "word", "row"]
Row = dict[str, Any]


def score_texts(
    model: LanguageModel, texts: Sequence[str], stride: int | None = None, probe: Probe = no_probe
) -> list[Score]:
    """Past the context, windows move on by `stride`: by default half, so no token is read cold."""
    longest = longest_window(model.config)
    stride = longest // 2 if stride is None else stride
    require(
        1 <= stride <= longest, f"--stride is {stride}: use 1 to {longest}, the window's length."
    )
    require(texts and all(texts), "The text is empty: give something to score.")
    tokenizer = model.tokenizer
    encoded = tokenizer.encode_all(texts)
    columns = measure(model, cut_windows(model, encoded, stride), CANDIDATES, probe)
    names = {token: piece_text(tokenizer.piece(token)) for token in np.unique(columns[2]).tolist()}

    scores, end = [], 0
    for text, ids in zip(texts, encoded, strict=True):
        start, end = end, end + len(ids)
        nats, entropy, top_ids, top_probabilities = (column[start:end] for column in columns)
        total = float(nats.sum(dtype=np.float64))
        scores.append(
            Score(
                text=text,
                log_probability=-total,
                nats_per_token=total / len(ids),
                perplexity=perplexity(total / len(ids)),
                bits_per_char=bits(total) / len(text),
                bits_per_byte=bits(total) / len(to_bytes(text)),
                nats=nats,
                entropy=entropy,
                top_ids=top_ids,
                top_probabilities=top_probabilities,
                located=tokenizer.locate(text, ids),
                names=names,
            )
        )
    return scores


def score_table(
    model: LanguageModel, table: Table, by: Unit, stride: int | None = None, probe: Probe = no_probe
) -> ScoreTable:
    """Each text is scored by itself. Its other columns are carried over to its rows."""
    units = {"token": _token_rows, "word": _word_rows, "row": _whole_row}
    require(by in units, f"--by is {by!r}: use token, word or row.")
    texts = [text for text in table.texts if text]
    scores = score_texts(model, texts, stride, probe)
    remaining = iter(scores)
    rows = []
    for number, (text, others) in enumerate(zip(table.texts, table.others, strict=True), 1):
        # An empty cell has no tokens or words, but keeps its row so that rows still line up.
        blank = [dict.fromkeys(_WHOLE_ROW) | {"text": "", "tokens": 0}] if by == "row" else []
        for ours in units[by](next(remaining)) if text else blank:
            theirs = {f"input_{k}" if k in (*ours, "row") else k: v for k, v in others.items()}
            rows.append({"row": number} | theirs | ours)
    total, joined = -bits(sum(score.log_probability for score in scores)), "".join(texts)
    return ScoreTable(by, total / len(joined), total / len(to_bytes(joined)), rows)


def _cost(nats: float) -> Row:
    return {"nats": nats, "bits": bits(nats)}


def _token_rows(score: Score) -> Iterator[Row]:
    for token, nats, entropy in zip(
        score.located, score.nats.tolist(), score.entropy.tolist(), strict=True
    ):
        place = {"text": token.text, "start": token.start, "end": token.end, "id": token.id}
        yield place | _cost(nats) | {"entropy": entropy}


def _word_rows(score: Score) -> Iterator[Row]:
    """A word is what stands between blanks. It pays for the blanks before it, as tokens do."""
    words = list(re.finditer(r"\S+", score.text)) or list(re.finditer(r"\s+", score.text))
    starts = [token.start for token in score.located]
    owners = np.searchsorted([word.end() for word in words[:-1]], starts, side="right")
    counts = np.bincount(owners, minlength=len(words)).tolist()
    costs = np.bincount(owners, score.nats, minlength=len(words)).tolist()
    for word, count, nats in zip(words, counts, costs, strict=True):
        yield {"text": word[0], "start": word.start(), "end": word.end(), "tokens": count} | _cost(
            nats
        )


_WHOLE_ROW = ("text", "start", "end", "tokens", "nats", "bits", "bits_per_char", "bits_per_byte")


def _whole_row(score: Score) -> Iterator[Row]:
    nats = -score.log_probability
    place = (score.text, 0, len(score.text), len(score.nats))
    values = (*place, nats, bits(nats), score.bits_per_char, score.bits_per_byte)
    yield dict(zip(_WHOLE_ROW, values, strict=True))

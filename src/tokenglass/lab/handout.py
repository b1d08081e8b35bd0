"""The class handout: the same page in one file, with its questions answered beforehand."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, get_args

import numpy as np

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike, write_text
from tokenglass.inspection.prompt import read_prompt
from tokenglass.lab import assets
from tokenglass.lab.bench import Bench
from tokenglass.lab.screens import inside, surprise, tokens, train
from tokenglass.lab.screens.inside_weights import Stage, weights
from tokenglass.model.weights import count_weights
from tokenglass.views import document, packing
from tokenglass.views.blocks import View

ENTRY = "/page/handout.js"
MOST_TOKENS = 64  # in a sentence: every activation of every head goes into the file
MOST_WEIGHTS = 10_000_000  # in a model whose matrices go in too


def export(model: str, sentences: list[str], file: PathLike) -> list[str]:
    """Returns the sentences that it used."""
    bench = Bench(model)
    bench.closing.set()  # no one will type, so nothing need be warmed up
    sentences = list(dict.fromkeys(sentences)) or [bench.sentence()]
    core = bench.open(model).core
    for sentence in sentences:
        count = len(read_prompt(core, sentence).ids) - 1
        require(
            count <= MOST_TOKENS,
            f"A sentence in a handout may have {MOST_TOKENS} tokens, and {sentence[:30]!r}… has "
            f"{count}: shorten it.",
        )
    # The teacher's folders are not the class's business.
    title = Path(model).resolve().name if Path(model).exists() else model
    sheet = AnswerSheet(bench, model)
    _answer_all(sheet, sentences)
    if record := sheet.answers[0]["answer"]:
        record["run"] = title

    data = {"model": title, "sentences": sentences, "answers": sheet.answers}
    view = View(assets.flat_name(ENTRY).removesuffix(".js"), data | {"arrays": sheet.arrays})
    modules = assets.with_imports(ENTRY)
    sources = {assets.flat_name(address): source for address, source in modules.items()}
    style = assets.styles(list(modules))
    write_text(file, document.sealed(title, "handout", view.html(), sources, style))
    return sentences


class AnswerSheet:
    """Many answers hold the same array, which is stored once."""

    def __init__(self, bench: Bench, model: str) -> None:
        self.bench, self.model = bench, model
        self.answers: list[dict[str, Any]] = []
        self.arrays: dict[str, np.ndarray] = {}

    def ask(self, question: Callable[..., Any], **details: Any) -> Any:
        answer = question(self.bench, self.model, **details)
        stored = packing.with_arrays(answer, self._stored)
        self.answers.append({"question": question.__name__, "details": details, "answer": stored})
        return answer

    def _stored(self, array: np.ndarray) -> dict[str, str]:
        name = hashlib.sha256(f"{array.shape}".encode() + array.tobytes()).hexdigest()[:16]
        self.arrays.setdefault(name, array.copy())
        return {"stored": name}


def _answer_all(sheet: AnswerSheet, sentences: list[str]) -> None:
    config = sheet.bench.open(sheet.model).core.config
    heads = list(product(range(config.layers), range(config.heads)))
    places = [
        {"stage": stage, "block": block, "head": head}
        for (block, head), stage in product(heads, get_args(Stage))
    ]
    parts = [f"{block}.{head}" for block, head in heads]
    parts += [f"{block}{kind}" for block in range(config.layers) for kind in ("", ".mlp")]

    sheet.ask(train.record)
    sheet.ask(tokens.history)
    for place in places:
        if count_weights(config) <= MOST_WEIGHTS or place["stage"] in ("embed", "logits"):
            sheet.ask(weights, **place)
    for text in sentences:
        for question in (tokens.trees, surprise.score, train.one_step):
            sheet.ask(question, text=text)
        length = len(sheet.ask(inside.tour, text=text)["tokens"])
        for position in range(length):
            sheet.ask(inside.follow, text=text, position=position)
            sheet.ask(inside.guesses, text=text, position=position)
        for place in places:
            sheet.ask(inside.activations, text=text, **place)
        for part in parts:
            sheet.ask(inside.guesses, text=text, position=length - 1, off=(part,))
        for second in sentences:
            with suppress(TokenglassError):  # they have no word in common
                sheet.ask(inside.drift, text=text, second=second)

"""The API, in one process: each call on a usual input and on ten times as much.

The folder must hold shakespeare.txt. A first call includes compiling, and a second does not. A
third, with a slightly shorter input, should compile nothing.
"""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import jax
from runs import fresh, train
from timing import timed
from wide import CHARACTERS, TOKENS, model, prompt

import tokenglass as tg


@contextmanager
def compilations() -> Iterator[list[logging.LogRecord]]:
    seen, handler = [], logging.Handler()
    handler.emit = lambda record: "XLA compilation" in record.getMessage() and seen.append(record)
    logger = logging.getLogger("jax")
    handlers, logger.handlers, logger.propagate = logger.handlers, [handler], False
    jax.config.update("jax_log_compiles", True)
    yield seen
    jax.config.update("jax_log_compiles", False)
    logger.handlers = handlers


def calls(data: Path) -> None:
    os.environ["TOKENGLASS_CACHE"] = str(next(fresh))
    text, small = (data / "shakespeare.txt").read_text("utf-8"), tg.load(model(data, 2))
    cases: dict[str, tuple[int, Callable[[int], object]]] = {
        "generate, tokens": (2000, lambda n: small.generate(prompt(3), tokens=n, temperature=0)),
        "score, characters": (CHARACTERS, lambda n: small.score(text[:n])),
        "trace, tokens": (TOKENS, lambda n: small.trace(prompt(n))),
        "trace as a page, tokens": (TOKENS, lambda n: small.trace(prompt(n))._repr_html_()),
        "lens, tokens": (TOKENS, lambda n: small.lens(prompt(n))),
        "attribute, tokens": (TOKENS, lambda n: small.attribute(prompt(n))),
        "ablate, tokens": (TOKENS, lambda n: small.ablate(prompt(n))),
        "patch, tokens": (TOKENS, lambda n: small.patch(prompt(n), prompt(n, " me"))),
        "Tokenizer.train, characters": (CHARACTERS, lambda n: tg.Tokenizer.train(text[:n], 1000)),
        "Vectors.train, characters": (CHARACTERS, lambda n: tg.Vectors.train(text[:n], epochs=5)),
    }
    for title, (usual, call) in cases.items():
        figures = []
        for size in (usual, 10 * usual):
            first, second = (timed(partial(call, size)) for _ in range(2))
            with compilations() as seen:
                call(size - 1)
            figures.append(f"{size:,}: {first:.3f} s, then {second:.3f} s, {len(seen)} recompiled")
        print(f"{title}: {'; '.join(figures)}", flush=True)


def training(data: Path) -> None:
    """An import may not change how the process gets its memory, as the command does."""
    flags = {"width": 128, "layers": 4, "context": 512, "batch": 4, "merges": 4000, "steps": 80}
    file = data / "shakespeare.txt"
    called = tg.train(file, out=next(fresh), **flags).tokens_per_second
    words = (f"--{name}={value}" for name, value in flags.items())
    typed = train(file, *words).json["tokens_per_second"]
    print(f"Training: {called:,.0f} tokens a second by the API, {typed:,.0f} by the command")


ROWS: dict[str, Callable[[Path], None]] = {"api-calls": calls, "api-training": training}

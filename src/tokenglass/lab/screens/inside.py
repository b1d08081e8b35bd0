"""The Inside screen. Each part of an answer is a slice of one tour of the model."""

import threading
from functools import lru_cache

import numpy as np
from jaxtyping import Float
from pydantic import NonNegativeInt

from tokenglass.inspection.prompt import candidates, read_prompt
from tokenglass.inspection.stream import contrast
from tokenglass.inspection.tour import Tour, compile_tour
from tokenglass.inspection.tracing import Activations
from tokenglass.lab.bench import Bench
from tokenglass.lab.questions import Answer, question, stop_if_abandoned
from tokenglass.lab.screens.inside_weights import Stage, heads_of
from tokenglass.lab.shelf import Edition
from tokenglass.model.probes import axes_of
from tokenglass.views.attention import thumbnail
from tokenglass.views.inspection import contrast_view

Parts = tuple[str, ...]

TURNED = ("q", "k", "v", "q_norm", "k_norm", "rot_q", "rot_k")
SHOWN: dict[Stage, tuple[str, ...]] = {  # of these, whichever the model has
    "embed": (),
    "qkv": ("resid_pre", "attn_norm", *TURNED),
    "attention": (*TURNED, "raw_scores", "scores", "z", "result", "resid_pre", "attn_out",
                  "resid_mid"),
    "mlp": ("resid_mid", "mlp_norm", "mlp_pre", "mlp_gate", "mlp_post", "mlp_out", "resid_post"),
    "logits": (),
}  # fmt: skip
GUESSES, TILE = 8, (16, 96)
_touring = threading.Lock()


@question
def look(
    bench: Bench,
    model: str,
    text: str,
    stage: Stage = "attention",
    block: NonNegativeInt | None = None,
    head: NonNegativeInt | None = None,
    position: NonNegativeInt | None = None,
    step: int | None = None,
    off: Parts = (),
) -> Answer:
    """All that a keystroke changes, in one trip. A place past the end is taken as the last."""
    whole = tour(bench, model, text, step, off)
    config, step, last = whole["config"], whole["step"], len(whole["tokens"]) - 1
    block = whole["liveliest"]["block"] if block is None else min(block, config["layers"] - 1)
    head = whole["liveliest"]["head"] if head is None else min(head, config["heads"] - 1)
    position = last if position is None else min(position, last)
    return {
        "tour": whole,
        "block": block,
        "head": head,
        "position": position,
        "followed": follow(bench, model, text, position, step, off),
        "guesses": guesses(bench, model, text, position, step, off),
        "activations": activations(bench, model, text, stage, block, head, step, off),
    }


def tour(bench: Bench, model: str, text: str, step: int | None = None, off: Parts = ()) -> Answer:
    """The map: every head's pattern, and a tile of each stage's numbers."""
    edition = bench.open(model, step)
    taken, tiles = _tour(edition, text, off)
    bench.warm_up(edition.core, compile_tour, longest=512)
    return {
        "step": edition.step,
        "config": vars(edition.core.config),
        "tokens": taken.tokens,
        "ids": taken.ids.tolist(),
        "embedded": _tile(taken.blocks[0]["resid_pre"]),
        "blocks": tiles,
        "liveliest": _liveliest(np.stack([tile["heads"] for tile in tiles])),
    }


def follow(
    bench: Bench, model: str, text: str, position: int, step: int | None = None, off: Parts = ()
) -> Answer:
    """One token's way down the stream, and the logits that it ends as."""
    taken, _ = _tour(bench.open(model, step), text, off)
    core, read = taken.model, taken.read_out(position)
    stream, logits = taken.stream(position), read["logits"][-1]
    best = candidates(core, logits, GUESSES)
    ids = [guess.id for guess in best]
    table = np.asarray(core.weights[core.config.output_table])
    return {
        "stream": stream,
        "sizes": np.linalg.norm(stream, axis=-1),
        "lens": [candidates(core, at_depth, 1)[0] for at_depth in read["logits"]],
        "attribution": taken.attribution(position, logits),
        "final": read.get("final_norm", stream)[-1:],
        "tile": _tile(logits[None] - logits.mean()),  # the softmax heeds only their differences
        "best": best,
        "rows": table[ids],
        "logits": logits[ids, None],
        "log_total": _log_total(logits),
    }


def guesses(
    bench: Bench, model: str, text: str, position: int, step: int | None = None, off: Parts = ()
) -> list[Answer]:
    """The best five, in the untouched model's order, so that only the bars move."""
    edition = bench.open(model, step)

    def odds(parts: Parts) -> Float[np.ndarray, " vocab"]:
        taken, _ = _tour(edition, text, parts)
        logits = taken.read_out(position)["logits"][-1]
        return np.exp(logits - _log_total(logits))

    before, name = odds(()), edition.core.tokenizer.token_text
    now = odds(off) if off else before
    ids = {int(now.argmax())}
    for token in np.argsort(-before)[:5].tolist():
        ids |= {token} if len(ids) < 5 else set()
    return [
        {"text": name(id), "probability": now[id], "before": before[id]}
        for id in sorted(ids, key=lambda id: -before[id])
    ]


def activations(
    bench: Bench,
    model: str,
    text: str,
    stage: Stage,
    block: int,
    head: int,
    step: int | None = None,
    off: Parts = (),
) -> Activations:
    """The activations of one stage, cut down to one head."""
    taken, _ = _tour(bench.open(model, step), text, off)
    heads, seen = heads_of(taken.model.config, block, head), _opened(taken, block)
    shown = {name: seen[name] for name in (*SHOWN[stage], "pattern") if name in seen}
    if stage == "embed":
        shown |= taken.embedding | {"resid_pre": taken.blocks[0]["resid_pre"]}
    return {name: array[heads.get(axes_of(name)[0], ...)] for name, array in shown.items()}


@question
def drift(bench: Bench, model: str, text: str, second: str, step: int | None = None) -> Answer:
    result = contrast(bench.open(model, step).core, text, second)
    curves = {"words": result.words, "depths": result.depths, "cosines": result.cosines.tolist()}
    return curves | {"view": contrast_view(result).data}


def _tour(edition: Edition, text: str, off: Parts) -> tuple[Tour, list[Activations]]:
    with _touring:
        return _latest_tours(edition, text, off)


@lru_cache(2)  # one with parts off, and the untouched one beside it
def _latest_tours(edition: Edition, text: str, off: Parts) -> tuple[Tour, list[Activations]]:
    tiles = []

    def on_block(seen: Activations) -> None:
        stop_if_abandoned()
        small = {name: _tile(np.hstack(list(seen[name]))) for name in "qkv"}
        small["mlp"] = _tile(seen["mlp_post"])
        tiles.append(small | {"heads": np.stack([thumbnail(one) for one in seen["pattern"]])})

    return Tour(edition.core, read_prompt(edition.core, text).ids, off, on_block), tiles


@lru_cache(1)
def _opened(taken: Tour, block: int) -> Activations:
    return taken.block(block)


def _liveliest(patterns: Float[np.ndarray, "block head query key"]) -> dict[str, int]:
    """A head to begin with: the one whose last token looks hardest at some earlier word."""
    shares = patterns[..., -1, 1:-1].max(-1, initial=0)
    block, head = np.unravel_index(shares.argmax(), shares.shape)
    return {"block": int(block), "head": int(head)}


def _tile(array: Float[np.ndarray, "row column"]) -> Float[np.ndarray, "few_rows few_columns"]:
    """Real values at even strides. Means would all come out near zero."""
    rows, columns = (-(-length // most) for length, most in zip(array.shape, TILE, strict=True))
    return array[::rows, ::columns].copy()


def _log_total(logits: Float[np.ndarray, " vocab"]) -> float:
    """ln Σ exp: the softmax's denominator, which itself can overflow."""
    return float(logits.max() + np.log(np.exp(logits - logits.max()).sum(dtype=np.float64)))

"""The Inside screen. Its questions share one tour of the model, so each takes only a slice."""

import threading
from functools import lru_cache
from typing import Literal

import numpy as np
from jaxtyping import Float

from tokenglass.inspection.prompt import candidates, read_prompt, require_index, token_text
from tokenglass.inspection.stream import contrast
from tokenglass.inspection.tour import Tour, compile_tour
from tokenglass.inspection.tracing import Activations
from tokenglass.lab.bench import Bench
from tokenglass.lab.questions import Answer, question, stop_if_abandoned
from tokenglass.lab.shelf import Edition
from tokenglass.model.attention import rotation_speeds
from tokenglass.model.config import Config
from tokenglass.model.probes import axes_of
from tokenglass.views.attention import thumbnail
from tokenglass.views.inspection import contrast_view

Stage = Literal["embed", "qkv", "attention", "mlp", "logits"]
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
    }


@question
def follow(
    bench: Bench, model: str, text: str, position: int, step: int | None = None, off: Parts = ()
) -> Answer:
    """One token's way down the stream, and the logits that it ends as."""
    taken, _ = _tour(bench.open(model, step), text, off)
    require_index("position", position, len(taken.ids))
    core, read = taken.model, taken.read_out(position)
    stream, logits = taken.stream(position), read["logits"][-1]
    best = candidates(core, logits, GUESSES)
    ids = [guess.id for guess in best]
    table = np.asarray(core.weights["embed" if core.config.tied else "unembed"])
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


@question
def guesses(
    bench: Bench, model: str, text: str, position: int, step: int | None = None, off: Parts = ()
) -> list[Answer]:
    """The best five, in the untouched model's order, so that only the bars move."""
    edition = bench.open(model, step)

    def odds(parts: Parts) -> Float[np.ndarray, " vocab"]:
        taken, _ = _tour(edition, text, parts)
        require_index("position", position, len(taken.ids))
        logits = taken.read_out(position)["logits"][-1]
        return np.exp(logits - _log_total(logits))

    before = odds(())
    now = odds(off) if off else before
    ids = {int(now.argmax())}
    for token in np.argsort(-before)[:5].tolist():
        ids |= {token} if len(ids) < 5 else set()
    return [
        {"text": token_text(edition.core, id), "probability": now[id], "before": before[id]}
        for id in sorted(ids, key=lambda id: -before[id])
    ]


@question
def stage(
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
    heads, seen = _heads(taken.model.config, block, head), _opened(taken, block)
    shown = {name: seen[name] for name in (*SHOWN[stage], "pattern") if name in seen}
    if stage == "embed":
        shown |= taken.embedding | {"resid_pre": taken.blocks[0]["resid_pre"]}
    return {name: array[heads.get(axes_of(name)[0], ...)] for name, array in shown.items()}


@question
def weights(
    bench: Bench, model: str, stage: Stage, block: int, head: int, step: int | None = None
) -> Answer:
    """The weights of one stage, cut down to one head."""
    core = bench.open(model, step).core
    config, heads = core.config, _heads(core.config, block, head)
    layer = core.weights["blocks"][block]

    def arrays(part: dict, cut: tuple = ()) -> Activations:
        return {name: np.asarray(array)[cut] for name, array in part.items()}

    def span(axis: str) -> slice:
        return slice(heads[axis] * config.head_width, (heads[axis] + 1) * config.head_width)

    if stage in ("embed", "logits"):
        return {
            "norm": arrays(core.weights.get("embed_norm" if stage == "embed" else "final_norm", {}))
        }
    if stage == "mlp":
        return {
            name: arrays(part)
            for name, part in (layer["mlp"] | {"norm": layer["mlp_norm"]}).items()
        }
    attn, norm = layer["attn"], arrays(layer["attn_norm"])
    if stage == "attention":
        rows = np.asarray(attn["output"]["matrix"])[span("head")]
        return {"norm": norm, "output": {"matrix": rows}}
    owners = {"query": "head", "key": "kv_head", "value": "kv_head"}
    return {name: arrays(attn[name], (..., span(axis))) for name, axis in owners.items()} | {
        "norm": norm,
        "query_norm": arrays(attn.get("query_norm", {})),
        "key_norm": arrays(attn.get("key_norm", {})),
        "speeds": rotation_speeds(config),
    }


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


def _heads(config: Config, block: int, head: int) -> dict[str, int]:
    """A head, and the key/value head that its group shares."""
    require_index("block", block, config.layers)
    require_index("head", head, config.heads)
    return {"head": head, "kv_head": head // (config.heads // config.kv_heads)}


def _tile(array: Float[np.ndarray, "row column"]) -> Float[np.ndarray, "few_rows few_columns"]:
    """Real values at even strides. Means would all come out near zero."""
    rows, columns = (-(-length // most) for length, most in zip(array.shape, TILE, strict=True))
    return array[::rows, ::columns].copy()


def _log_total(logits: Float[np.ndarray, " vocab"]) -> float:
    """ln Σ exp: the softmax's denominator, which itself can overflow."""
    return float(logits.max() + np.log(np.exp(logits - logits.max()).sum(dtype=np.float64)))

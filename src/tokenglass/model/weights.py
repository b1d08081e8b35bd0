"""Which weights a model has, and the values that they start from."""

import math
from typing import Any

import jax
import numpy as np

from tokenglass.model.config import Config

# Nested as the forward pass reads them: weights["blocks"][0]["attn"]["query"]["matrix"].
Weights = dict[str, Any]


def blueprint(config: Config) -> Weights:
    """The model's weights, each as a shape with no numbers in it. A matrix is input × output."""

    def array(*shape: int) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct(shape, np.float32)

    def linear(inputs: int, outputs: int, *biased_under: str) -> Weights:
        bias = {"bias": array(outputs)} if config.biases in (*biased_under, "all") else {}
        return {"matrix": array(inputs, outputs)} | bias

    def norm(width: int) -> Weights:
        gain = {"gain": array(width)}
        bias = {"bias": array(width)} if config.norm == "layer" else {}
        return gain | bias if config.norm_gains else {}

    def block() -> Weights:
        width, wide = config.width, config.mlp_width
        queries, keys = config.heads * config.head_width, config.kv_heads * config.head_width
        attn = {
            "query": linear(width, queries, "qkv", "attention"),
            "key": linear(width, keys, "qkv", "attention"),
            "value": linear(width, keys, "qkv", "attention"),
            "output": linear(queries, width, "attention"),
        }
        if config.qk_norm:
            attn |= {"query_norm": norm(config.head_width), "key_norm": norm(config.head_width)}
        mlp = {"widen": linear(width, wide, "mlp"), "narrow": linear(wide, width, "mlp")}
        if config.mlp == "gated":
            mlp["gate"] = linear(width, wide, "mlp")
        return {"attn_norm": norm(width), "attn": attn, "mlp_norm": norm(width), "mlp": mlp}

    weights = {
        "embed": array(config.vocab_size, config.width),
        "blocks": [block() for _ in range(config.layers)],
    }
    if config.positions == "learned":
        weights["pos_embed"] = array(config.context, config.width)
    if config.embed_norm:
        weights["embed_norm"] = norm(config.width)
    if config.norm_place == "before":
        weights["final_norm"] = norm(config.width)
    if not config.tied:
        weights["unembed"] = array(config.vocab_size, config.width)
    return weights


def dotted(path: jax.tree_util.KeyPath) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")


def by_name(tree: Any) -> dict[str, Any]:
    """The arrays of a nest under names such as `blocks.0.attn.query.matrix`."""
    return {dotted(path): leaf for path, leaf in jax.tree.leaves_with_path(tree)}


def nested_like(tree: Any, named: dict[str, Any]) -> Any:
    """The inverse of `by_name`."""
    return jax.tree.map_with_path(lambda path, _: named[dotted(path)], tree)


def count_weights(config: Config) -> int:
    return sum(weight.size for weight in jax.tree.leaves(blueprint(config)))


def initial_weights(config: Config, seed: int, silent_blocks: bool = True) -> Weights:
    """Small random weights, under which every next token is about as likely as any other.

    A silent block starts by writing nothing to the stream, and so cannot get in the way.
    """
    random = np.random.default_rng(seed)

    def initial(name: str, shape: tuple[int, ...]) -> np.ndarray:
        if name.endswith("gain"):
            return np.ones(shape, np.float32)
        writes = name.endswith(("output.matrix", "narrow.matrix"))
        if name.endswith("bias") or (writes and silent_blocks):
            return np.zeros(shape, np.float32)
        # A matrix keeps the size of its input; a table keeps the first logits close to zero.
        spread = 1 / math.sqrt(shape[0]) if name.endswith("matrix") else 2 / config.width
        return spread * random.standard_normal(shape, np.float32)

    return jax.tree.map_with_path(lambda path, w: initial(dotted(path), w.shape), blueprint(config))

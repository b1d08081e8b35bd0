"""The forward pass. Training, writing, scoring and tracing all run this one function.

It reads one sequence; `jax.vmap` makes a batch of it.
"""

import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tokenglass.model.attention import Places, attention
from tokenglass.model.cache import Cache
from tokenglass.model.config import Config
from tokenglass.model.machine import in_float32
from tokenglass.model.numerics import bend, linear, match, normalise
from tokenglass.model.probes import Probe, in_block, no_probe
from tokenglass.model.weights import Weights


def forward(
    config: Config, weights: Weights, ids: Int[Array, " pos"], probe: Probe = no_probe
) -> Float[Array, "pos vocab"]:
    """At each position, a score for every token that could come next."""
    resid, _ = read(config, weights, ids, probe)
    return unembed(config, weights, resid, probe)


def read(
    config: Config,
    weights: Weights,
    ids: Int[Array, " pos"],
    probe: Probe = no_probe,
    caches: list[Cache] | None = None,
    start: Int[Array, ""] | int = 0,
) -> tuple[Float[Array, "pos width"], list]:
    """The residual stream after the last block. `caches` holds the tokens before `start`."""
    positions = start + np.arange(len(ids), dtype=np.int32)
    resid = embed(config, weights, ids, positions, probe)
    updated = []
    for layer, block_weights in enumerate(weights["blocks"]):
        cache = caches[layer] if caches else None
        resid, cache = block(config, block_weights, resid, positions, cache, in_block(layer, probe))
        updated.append(cache)
    return resid, updated


def embed(
    config: Config,
    weights: Weights,
    ids: Int[Array, " pos"],
    positions: Places,
    probe: Probe,
) -> Float[Array, "pos width"]:
    resid = probe("embed", weights["embed"][ids])
    if config.positions == "learned":
        resid = resid + probe("pos_embed", weights["pos_embed"][positions])
    if config.embed_norm:
        resid = probe("embed_norm", normalise(config, weights["embed_norm"], resid))
    return resid


@in_float32
def block(
    config: Config,
    weights: Weights,
    resid: Float[Array, "pos width"],
    positions: Places,
    cache: Cache | None,
    probe: Probe,
) -> tuple[Float[Array, "pos width"], Cache | None]:
    """Attention and then the MLP each read the stream, and add what they found to it."""

    def norm(place: str, name: str, x: Array) -> Array:
        return probe(name, normalise(config, weights[name], x)) if config.norm_place == place else x

    resid = probe("resid_pre", resid)
    copy = norm("before", "attn_norm", resid)
    attn_out, cache = attention(config, weights["attn"], copy, positions, cache, probe)
    resid = norm("after", "attn_norm", resid + probe("attn_out", attn_out))

    resid = probe("resid_mid", resid)
    copy = norm("before", "mlp_norm", resid)
    mlp_out = mlp(config, weights["mlp"], copy, probe)
    resid = norm("after", "mlp_norm", resid + probe("mlp_out", mlp_out))
    return probe("resid_post", resid), cache


def mlp(
    config: Config, weights: Weights, x: Float[Array, "pos width"], probe: Probe
) -> Float[Array, "pos width"]:
    """Each token thinks alone: its vector is widened, bent and squeezed back to size."""
    wide = probe("mlp_pre", linear(weights["widen"], x))
    if config.mlp == "gated":
        wide = wide * bend(config.mlp, probe("mlp_gate", linear(weights["gate"], x)))
    else:
        wide = bend(config.mlp, wide)
    return linear(weights["narrow"], probe("mlp_post", wide))


@in_float32
def unembed(
    config: Config, weights: Weights, resid: Float[Array, "pos width"], probe: Probe = no_probe
) -> Float[Array, "pos vocab"]:
    resid = final_norm(config, weights, resid, probe)
    return probe("logits", match(resid, weights[config.output_table]))


def final_norm(
    config: Config, weights: Weights, resid: Float[Array, "pos width"], probe: Probe
) -> Float[Array, "pos width"]:
    if config.norm_place == "after":  # the last block has already ended with one
        return resid
    return probe("final_norm", normalise(config, weights["final_norm"], resid))

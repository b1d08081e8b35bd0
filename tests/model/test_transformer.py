import math
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tokenglass.inference.decoding import next_logits
from tokenglass.model.cache import Cache
from tokenglass.model.probes import no_probe
from tokenglass.model.transformer import forward

IDS = np.random.default_rng(1).integers(0, 400, 32).astype(np.int32)
fast = jax.jit(forward, static_argnums=0)


def slow_forward(c, weights, ids):
    """The transformer one token and one head at a time, in double precision."""
    w = jax.tree.map(lambda array: np.asarray(array, float), weights)

    def norm(p, x):
        x = x - x.mean() if c.norm == "layer" else x
        return x / math.sqrt((x * x).mean() + c.norm_eps) * p.get("gain", 1) + p.get("bias", 0)

    def linear(p, x):
        return x @ p["matrix"] + p.get("bias", 0)

    def head(p, name, x, index, position):
        vector = linear(p[name], x).reshape(-1, c.head_width)[index]
        if name == "value":
            return vector
        vector = norm(p[f"{name}_norm"], vector) if c.qk_norm else vector
        if c.positions == "rotary":
            half = c.head_width // 2
            turn = np.exp(1j * position * c.rotary_base ** (-np.arange(half) / half))
            turned = (vector[:half] + 1j * vector[half:]) * turn
            vector = np.concatenate([turned.real, turned.imag])
        return vector

    def attention(p, xs, i):
        blends = []
        for h in range(c.heads):
            shared = h // (c.heads // c.kv_heads)
            q = head(p, "query", xs[i], h, i)
            odds = [
                math.exp(q @ head(p, "key", xs[j], shared, j) / math.sqrt(c.head_width))
                for j in range(i + 1)
            ]
            blends.append(
                sum(o * head(p, "value", xs[j], shared, j) for j, o in enumerate(odds)) / sum(odds)
            )
        return linear(p["output"], np.concatenate(blends))

    def mlp(p, xs, i):
        x, erf = linear(p["widen"], xs[i]), np.vectorize(math.erf)
        if c.mlp == "gated":
            gate = linear(p["gate"], xs[i])
            return linear(p["narrow"], x * gate / (1 + np.exp(-gate)))
        bent = {
            "relu": np.maximum(x, 0),
            "relu2": np.maximum(x, 0) ** 2,
            "gelu": x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
            "gelu_erf": x / 2 * (1 + erf(x / math.sqrt(2))),
        }
        return linear(p["narrow"], bent[c.mlp])

    xs = [
        w["embed"][t] + (w["pos_embed"][i] if c.positions == "learned" else 0)
        for i, t in enumerate(ids)
    ]
    xs = [norm(w["embed_norm"], x) for x in xs] if c.embed_norm else xs
    for block in w["blocks"]:
        for name, sublayer in (("attn", attention), ("mlp", mlp)):
            p = block[f"{name}_norm"]
            seen = [norm(p, x) for x in xs] if c.norm_place == "before" else xs
            xs = [x + sublayer(block[name], seen, i) for i, x in enumerate(xs)]
            xs = [norm(p, x) for x in xs] if c.norm_place == "after" else xs
    xs = [norm(w["final_norm"], x) for x in xs] if c.norm_place == "before" else xs
    return np.array(xs) @ w["embed" if c.tied else "unembed"].T


@pytest.mark.parametrize("seed", range(10))
def test_any_mix_of_switches_equals_the_slow_version(random_model, seed):
    random = np.random.default_rng(seed)
    options = {
        "positions": ["learned", "rotary", "none"],
        "norm": ["layer", "rms"],
        "norm_place": ["before", "after"],
        "biases": ["none", "qkv", "attention", "mlp", "all"],
        "kv_heads": [1, 2, 4],
    } | {name: [False, True] for name in ("norm_gains", "embed_norm", "qk_norm", "tied")}
    switches = {name: values[random.integers(len(values))] for name, values in options.items()}
    switches["mlp"] = ["relu", "relu2", "gelu", "gelu_erf", "gated"][seed % 5]
    model = random_model(**switches)
    assert replace(model.config, **switches) == model.config  # it has been saved and loaded
    expected = slow_forward(model.config, model.weights, IDS[:7])
    np.testing.assert_allclose(fast(model.config, model.weights, IDS[:7]), expected, atol=1e-4)


def test_a_later_token_changes_no_earlier_logit(any_model):
    changed = IDS.copy()
    changed[20] += 1
    before, after = (fast(any_model.config, any_model.weights, ids) for ids in (IDS, changed))
    assert np.array_equal(before[:20], after[:20])
    assert not np.allclose(before[20:], after[20:])


def test_cached_logits_equal_uncached_to_the_end_of_the_context(any_model):
    config, weights = any_model.config, any_model.weights
    whole = fast(config, weights, IDS)
    empty = jnp.zeros((config.kv_heads, config.context, config.head_width))
    caches = [Cache(empty, empty)] * config.layers
    step = jax.jit(next_logits, static_argnums=(0, 1))
    for start, end in [(0, 5), *((at, at + 1) for at in range(5, config.context))]:
        caches, logits = step(config, no_probe, weights, caches, IDS[None, start:end], start)
        np.testing.assert_allclose(logits[0], whole[end - 1], atol=1e-4)

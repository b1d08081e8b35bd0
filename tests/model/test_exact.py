"""Exact numerics against the float pass, against Python's integers, and against themselves."""

import math
from fractions import Fraction

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tokenglass import TokenglassError
from tokenglass.compression import predictor
from tokenglass.model import attention, numerics
from tokenglass.model.config import Config, RotaryStretch
from tokenglass.model.exact import grid, tables
from tokenglass.model.exact.numerics import INPUT_BITS
from tokenglass.model.exact.weights import WEIGHT_BITS, exact_weights
from tokenglass.model.probes import no_probe
from tokenglass.model.transformer import forward

RANDOM = np.random.default_rng(0)
SHAPE = dict(vocab_size=9, layers=1, width=64, heads=1, kv_heads=1, head_width=64, mlp_width=8)


def exactly(function, *arguments):
    with grid.exactly():
        return jax.device_get(jax.jit(function)(*arguments))


def on_grid(x):
    return np.rint(x * 2**16) / 2**16


def hard_vectors(width):
    """Flat, spiked, spread over many sizes, tiny and zero, on both sides of each power of two."""
    flat = np.linspace(1, 4, 40)[:, None] * np.ones(width)
    spiked = RANDOM.normal(size=(8, width)) + 30_000 * np.eye(8, width)
    spread = RANDOM.normal(size=(8, width)) * 2.0 ** RANDOM.integers(-12, 12, (8, width))
    return on_grid(np.vstack([flat, spiked, spread, flat[:1] / 2**16, 0 * flat[:1]]))


def test_every_family_stays_close_to_its_float_pass(any_model):
    config, ids = any_model.config, jnp.asarray(RANDOM.integers(400, size=32))
    logits = exactly(lambda w: forward(config, w, ids), exact_weights(any_model.weights))
    floats = np.asarray(jax.jit(lambda w: forward(config, w, ids))(any_model.weights))
    assert np.array_equal(logits, on_grid(logits))
    assert np.std(logits - floats) < 0.03 * np.std(floats)


def test_a_token_at_a_time_or_many_give_the_bits_of_the_plain_pass(random_model, monkeypatch):
    model = random_model("llama", context=13, layers=1)
    monkeypatch.setattr(predictor, "PAGE", 8)
    ids = RANDOM.integers(400, size=(24, 25), dtype=np.int32)
    walker = predictor.Predictor(model.config, model.weights)
    together = np.array([odds.members for odds in walker.walk(ids, is_known=True)])
    alone = np.array([odds.members[0] for odds in walker.walk(ids[-1:], is_known=False)])
    assert np.array_equal(together[:, -1], alone)

    def plain(weights, ids):
        scores = (forward(model.config, weights, ids) * predictor.LOG2_E).astype(jnp.int32)
        return grid.halved(scores.max(-1, keepdims=True) - scores, 30) + 1

    weights, odds = exact_weights(model.weights), alone.reshape(25, -1)[:, : model.vocab_size]
    assert np.array_equal(exactly(plain, weights, ids[-1, :13]), odds[:13])
    assert np.array_equal(exactly(plain, weights, ids[-1, 7:20])[6:], odds[13:20])  # it moved on


@pytest.mark.parametrize("width", [8, 1536, 65_536])
def test_no_sum_of_a_product_can_leave_24_bits(width):
    def lengths_in_steps(bits):
        coarse = exactly(lambda x: grid.coarsen(x, bits), vectors).astype(np.float64)
        wholes = (coarse * 2**16).astype(np.int64)
        steps = np.maximum(np.gcd.reduce(wholes, axis=1, keepdims=True), 1)
        steps &= -steps  # the largest power of two that divides them all
        assert np.array_equal(wholes, coarse * 2**16)
        return coarse, np.linalg.norm(wholes // steps, axis=1)

    vectors = hard_vectors(width)
    (x, inputs), (w, weights) = lengths_in_steps(INPUT_BITS), lengths_in_steps(WEIGHT_BITS)
    assert 2**21 < inputs.max() * weights.max() < 2**24
    product = exactly(lambda *both: grid.product("pi,oi->po", *map(grid.to_bfloat, both)), x, w)
    assert np.array_equal(product, x @ w.T)  # float64 has room to spare


def test_attention_over_the_longest_window_is_the_same_in_any_order():
    q, k = on_grid(RANDOM.normal(size=(2, 3, 1024, 16)) * [[[0]], [[1]], [[40]]])
    v = on_grid(
        RANDOM.uniform(0.9, 1, (3, 1024, 16)) * 2.0 ** RANDOM.integers(-3, 17, (3, 1024, 1))
    )
    v[0] = 1.88  # the largest whole values under even shares: the worst case for the sum
    order, last = RANDOM.permutation(1024), jnp.full(4, 1023)

    def attend(k, v):
        return attention.attend(jnp.asarray(q[:, :4]), k, v, last, no_probe)

    blend = exactly(attend, k, v)
    assert np.array_equal(blend, exactly(attend, k[:, order], v[:, order]))
    floats = jax.jit(attend)(k, v)
    np.testing.assert_allclose(blend[:2], floats[:2], rtol=0.02)


@pytest.mark.parametrize("norm", ["layer", "rms"])
def test_norms_of_huge_tiny_and_empty_vectors(norm):
    config, x = Config(**SHAPE, context=2, norm=norm), hard_vectors(64)

    def normalise(x):
        return numerics.normalise(config, {}, x)

    np.testing.assert_allclose(exactly(normalise, x), jax.jit(normalise)(x), atol=2e-3)


@pytest.mark.parametrize("kind", numerics.NONLINEARITIES)
def test_nonlinearities(kind):
    x = on_grid(np.linspace(-30, 30, 5001))[None]
    expected = jax.jit(numerics.NONLINEARITIES[kind])(x)
    bent = exactly(lambda x: numerics.bend(kind, x), x)
    np.testing.assert_allclose(bent, expected, atol=1e-3, rtol=1e-6)


@pytest.mark.parametrize("stretch", [None, RotaryStretch(8.0, 1.0, 4.0, 512)])
def test_the_table_of_rotations(stretch):
    config = Config(**SHAPE, context=1024, rotary_base=500_000, rotary_stretch=stretch)
    angles = np.arange(1024)[:, None] * attention.rotation_speeds(config).astype(float)
    expected = [np.cos(angles), np.sin(angles)]
    np.testing.assert_allclose(tables.rotations(config) / tables.ONE, expected, atol=1e-4)


def test_roots_and_powers_of_two():
    roots = RANDOM.integers(1, 2**26, 500)
    squares = np.concatenate([roots**2 - 1, roots**2, [0, 2**53 - 1]])
    assert exactly(grid.whole_root, squares).tolist() == list(map(math.isqrt, squares.tolist()))
    times = np.arange(20_000, dtype=np.int32)
    halves = exactly(lambda times: grid.halved(times, 30), times)
    np.testing.assert_allclose(halves, 2.0 ** (30 - times / 256), rtol=3e-4, atol=1)
    assert Fraction(tables.log2_e_over_root(64)) == Fraction(11_819, 65_536)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e9])
def test_a_diverged_model_is_refused(value):
    with pytest.raises(TokenglassError, match="embed has diverged"):
        exact_weights({"embed": np.full((2, 2), value, np.float32)})

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from tokenglass.model.machine import compiled
from tokenglass.model.probes import no_probe
from tokenglass.model.transformer import forward
from tokenglass.training import precision
from tokenglass.training.precision import fused_attention, has_kernel, in_16_bits
from tokenglass.training.products.attention import attend
from tokenglass.training.products.guesses import total_surprise
from tokenglass.training.products.pairs import ARE_WHOLE
from tokenglass.training.step import loss

needs_kernel = pytest.mark.skipif(not has_kernel(), reason="this processor has no AVX2")

WINDOWS = np.random.default_rng(0).integers(0, 400, (3, 33), np.int32)
SEEDS = np.zeros(3, np.uint32)


def gradient(model, wrap=lambda function: function, probe=no_probe, **options):
    slope = jax.grad(lambda w: loss(model.config, w, WINDOWS, SEEDS, None, probe, **options))
    return np.concatenate([x.ravel() for x in jax.tree.leaves(jax.jit(wrap(slope))(model.weights))])


@needs_kernel
@pytest.mark.parametrize(
    "spelling",
    ["ik,kj->ij", "ik,jk->ij", "ki,kj->ij", "ki,jk->ji", "ibk,jbk->bij", "bij,jbk->ibk",
     "bik,bij->kj", "ibk,kj->bji", "kbi,kbi->b", "i,j->ij", "ik,k->i"],
)  # fmt: skip
def test_the_kernel_is_exact_on_small_whole_numbers(spelling):
    """They lose nothing in 16 bits, so any error is one of places: edges, strides or blocks."""
    random = np.random.default_rng(list(spelling.encode()))
    sizes = [dict(i=1, j=2, k=3), dict(i=37, j=555, k=531), dict(i=70, j=1, k=33)]
    operands = [
        [
            random.integers(-8, 9, [(size | {"b": 2})[axis] for axis in axes]).astype(np.float32)
            for axes in spelling.split("->")[0].split(",")
        ]
        for size in sizes
    ]
    found = jax.jit(in_16_bits(lambda pairs: [jnp.einsum(spelling, *pair) for pair in pairs]))
    for ours, pair in zip(found(operands), operands, strict=True):
        np.testing.assert_array_equal(ours, np.einsum(spelling, *pair, optimize=True))


@needs_kernel
def test_the_kernel_rounds_to_the_nearest_and_passes_nan_on():
    unit = 2**-14 if ARE_WHOLE else 2**-7
    column = np.float32([1 + 0.4 * unit, 1 + 0.6 * unit, -1 - 0.6 * unit, 0, np.nan, np.inf])
    rounded = jax.jit(in_16_bits(jnp.matmul))(column[:, None], np.ones((1, 1), np.float32)).ravel()
    np.testing.assert_array_equal(rounded[:4], [1, 1 + unit, -1 - unit, 0])
    assert not np.isfinite(rounded[4:]).any()


@needs_kernel
@pytest.mark.parametrize("spelling", ["ik,jk->ij", "ki,kj->ij"])
def test_rows_of_any_size_and_shape_keep_their_precision(spelling):
    """Nothing overflows: not parallel rows, a lone number, nor a length just under 2ⁿ."""
    random = np.random.default_rng(0)
    shapes = [*random.standard_normal((20, 700)), np.ones(700), -np.ones(700), *np.eye(700)[:3]]
    sizes = [1e-12, 1e-5, 0.99, 1 - 2**-17, 1, 512**-0.5 * (1 - 2**-17), 3e4, 1e12]
    rows = np.float32([size * shape for size in sizes for shape in shapes])
    laid_out = rows if spelling[0] == "i" else rows.T.copy()
    found = jax.jit(in_16_bits(partial(jnp.einsum, spelling)))(laid_out, laid_out)
    lengths = np.linalg.norm(exact := np.float64(rows), axis=1)
    errors = np.abs(found - exact @ exact.T) / np.outer(lengths, lengths)
    assert errors.max() < (2e-3 if ARE_WHOLE else 8e-3)


@needs_kernel
def test_sums_and_maxima():
    x = np.random.default_rng(0).normal(-3, 1, (5, 7, 41)).astype(np.float32)
    x[0, 0, :9], x[1, 1, 3] = -np.inf, 2

    def reductions(x):
        return [x.max(-1), x.max(0), x.sum(-1), x.sum((0, 1)), x.sum(1), x.sum((0, 2)), x[1:].sum()]

    for ours, expected in zip(jax.jit(in_16_bits(reductions))(x), reductions(x), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-5)


@needs_kernel
@pytest.mark.parametrize("kind", ["gpt2", "qwen3"])
def test_a_gradient_in_16_bits_is_close_to_the_true_one(random_model, kind):
    true = gradient(model := random_model(kind))
    rounded = gradient(model, in_16_bits, fused_attention(), is_fused=True)
    assert 1e-4 < np.linalg.norm(rounded - true) / np.linalg.norm(true) < 0.04


def assert_close(found, expected):
    for ours, theirs in zip(*map(jax.tree.leaves, (found, expected)), strict=True):
        assert np.linalg.norm(ours - theirs) <= 0.02 * np.linalg.norm(theirs) + 1e-6


@needs_kernel
@pytest.mark.parametrize(
    ("length", "heads", "kv_heads", "width"), [(1, 1, 1, 2), (37, 4, 2, 6), (545, 2, 2, 80)]
)
def test_attention_in_blocks_is_jaxs_own(length, heads, kv_heads, width):
    random = np.random.default_rng(length)
    q, k, v, dz = (
        random.standard_normal((2, length, count, width), np.float32)
        for count in (heads, kv_heads, kv_heads, heads)
    )

    def both_ways(attention, *qkv):
        z, back = jax.vjp(attention, *qkv)
        return z, back(dz)

    plain = partial(jax.nn.dot_product_attention, is_causal=True)
    found, expected = (jax.jit(partial(both_ways, f))(q, k, v) for f in (jax.vmap(attend), plain))
    assert_close(found, expected)


@needs_kernel
def test_attention_in_blocks_hears_nothing_of_the_future_however_loud():
    q, k, v = np.random.default_rng(0).standard_normal((3, 70, 2, 8), np.float32)
    loud_k, loud_v = (np.concatenate([x[:41], 1e6 * x[41:]]) for x in (k, v))
    np.testing.assert_array_equal(attend(q, k, v)[:41], attend(q, loud_k, v)[:41])
    deaf = 32 if ARE_WHOLE else 41  # values share their unit with the rest of their block
    np.testing.assert_array_equal(attend(q, k, v)[:deaf], attend(q, loud_k, loud_v)[:deaf])
    np.testing.assert_allclose(
        attend(q, k, v)[:41], attend(q, k, loud_v.clip(-9, 9))[:41], atol=2e-2
    )
    assert np.isfinite(attend(q, loud_k, loud_v)).all()


@needs_kernel
@pytest.mark.parametrize(("length", "vocab", "width"), [(1, 2, 3), (300, 601, 40)])
def test_the_fused_loss_is_the_plain_one(length, vocab, width):
    random = np.random.default_rng(length)
    x, table = (random.integers(-4, 5, shape) / 4 for shape in [(2, length, width), (vocab, width)])
    given = x, table, random.integers(vocab, size=(2, length)), random.random((2, length))

    def plain(x, table, targets, portions):
        return (
            portions * optax.softmax_cross_entropy_with_integer_labels(x @ table.T, targets)
        ).sum()

    found, expected = (
        jax.jit(jax.vmap(jax.value_and_grad(f, (0, 1)), (0, None, 0, 0)))(*given)
        for f in (total_surprise, plain)
    )
    np.testing.assert_allclose(found[0], expected[0], rtol=1e-5)  # quarters lose nothing
    assert_close(found[1], expected[1])


@needs_kernel
def test_the_fused_loss_passes_nan_on():
    x, table = np.ones((2, 3, 4), np.float32)
    table[2, 0] = np.nan
    assert np.isnan(total_surprise(x, table, np.zeros(3, np.int32), np.ones(3, np.float32)))


def test_the_streams_gradient_is_added_up_once(random_model):
    """Added up afresh in each block, it would take additions as the square of the depth."""

    def additions(layers):
        model = random_model(layers=layers)
        slope = jax.grad(lambda weights: loss(model.config, weights, WINDOWS, SEEDS, None))
        return (
            compiled(slope, one_core=True).lower(model.weights).compile().as_text().count(" add(")
        )

    assert additions(6) < 3.1 * additions(2)


def test_fused_attention_gives_the_same_gradient(random_model):
    model = random_model("qwen3")  # rotated, normalised and with shared keys
    true, fused = gradient(model), gradient(model, probe=fused_attention("xla"))
    assert 1e-4 < np.linalg.norm(fused - true) / np.linalg.norm(true) < 0.04


def test_a_gpu_is_asked_for_float32_except_in_training(random_model, monkeypatch):
    model = random_model()

    def precisions(function):
        program = jax.make_jaxpr(function)(model.weights)
        products = [one for one in program.eqns if one.primitive is jax.lax.dot_general_p]
        return {str(product.params["precision"]) for product in products}

    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr(precision, "has_kernel", lambda: False)
    (scoring,) = precisions(lambda weights: forward(model.config, weights, jnp.arange(9)))
    slope = jax.grad(lambda weights: loss(model.config, weights, WINDOWS, SEEDS, None))
    (training,) = precisions(in_16_bits(slope))
    assert "HIGHEST" in scoring
    assert "BF16_BF16_F32" in training

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokenglass as tg
from tokenglass.model.weights import count_weights
from tokenglass.training import auto
from tokenglass.training.budget import Budget
from tokenglass.training.bundles import bundled
from tokenglass.training.dropout import dropout
from tokenglass.training.optimiser import initial_state, orthogonalise
from tokenglass.training.presets import choose_config, choose_recipe
from tokenglass.training.recipe import Recipe
from tokenglass.training.settings import Settings
from tokenglass.training.step import Step, loss


def test_dropout_is_unbiased_and_independent():
    def dropped(seed, name):
        return np.asarray(dropout(0.25, jnp.uint32(seed))(name, jnp.ones((256, 96))))

    first = dropped(7, "blocks.0.mlp_out")
    assert (first == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.02)
    for other in (
        dropped(9**9, "blocks.0.mlp_out"),
        dropped(7, "blocks.1.mlp_out"),
        np.roll(first, 1),
        np.roll(first, 96),
    ):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.03


@pytest.mark.parametrize(("batch", "accumulate"), [(8, 1), (7, 3)])
def test_a_step_in_shares_is_adam_on_the_whole_batch(random_model, batch, accumulate):
    model = random_model()
    recipe = Recipe(32, batch, "adam", 0.01, precision="float32", accumulate=accumulate)
    windows = np.random.default_rng(0).integers(0, 400, (batch, 33), np.int32)
    seeds = np.zeros(batch, np.uint32)
    state = initial_state(recipe, model.weights)
    step = Step(model.config, recipe, model.weights, state)
    moved, state, cost = step(model.weights, state, windows, seeds, rate=0.01, passes=0)

    whole = jax.jit(jax.value_and_grad(loss, argnums=1), static_argnums=0)
    expected, gradient = whole(model.config, model.weights, windows, seeds, None)
    assert cost == pytest.approx(float(expected), abs=1e-5)
    size = np.sqrt(sum(np.square(part).sum() for part in jax.tree.leaves(gradient)))
    for name, part in bundled(gradient).items():  # Adam's first average is a tenth of it
        np.testing.assert_allclose(10 * state[1].mu[name], part / max(size, 1), atol=1e-6)
    clear = np.abs(gradient["embed"]) > 1e-4  # and its first step is the rate, against the sign
    np.testing.assert_allclose(
        (moved["embed"] - model.weights["embed"])[clear],
        -0.01 * np.sign(gradient["embed"])[clear],
        rtol=0.01,
    )


@pytest.mark.parametrize("shape", [(2, 24, 96), (2, 96, 24)])
def test_muon_keeps_the_singular_vectors_and_evens_out_the_values(shape):
    matrices = np.random.default_rng(0).normal(0, 1e-3, shape).astype(np.float32)
    left, _, right = np.linalg.svd(matrices, full_matrices=False)
    values = left.mT @ np.asarray(orthogonalise(matrices)) @ right.mT
    assert np.abs(values - np.eye(24)).max() < 0.35
    assert np.abs(values * (1 - np.eye(24))).max() < 1e-4


def test_auto_by_steps_does_not_time_the_machine(monkeypatch):
    monkeypatch.setattr(auto, "flops_per_second", None)
    config = choose_config(Settings(steps=3000), 2000, 10**6)
    recipe = choose_recipe(Settings(steps=3000), config, 10**6)
    assert 1 < 3000 * recipe.batch * recipe.context / count_weights(config) < 4


def test_auto_grows_with_the_time_the_text_and_the_machine(monkeypatch):
    def size(seconds, tokens, speed=1e11):
        monkeypatch.setattr(auto, "flops_per_second", lambda _: speed)
        return count_weights(choose_config(Settings(seconds=seconds), 2000, tokens))

    assert size(5, 10**8) < size(60, 10**8) < size(3600, 10**8)
    assert size(3600, 10**4) < size(3600, 10**5) < size(3600, 10**8)
    assert 20 * size(60, 10**9) < size(60, 10**9, speed=2e14) < 50_000_000  # a large GPU


def test_auto_gives_different_texts_the_same_size_of_vocabulary(text):
    foreign = text.translate(str.maketrans("aeou", "äéöü"))
    grown = [tg.Tokenizer.train(one, 800) for one in (text, foreign)]
    assert grown[0].vocab_size != grown[1].vocab_size
    assert [auto.rounded(tokenizer).vocab_size for tokenizer in grown] == [1024, 1024]
    assert auto.rounded(few := grown[1].as_of(6)) == few


@given(st.none() | st.integers(1, 12), st.none() | st.integers(1, 200).map(lambda half: 2 * half))
def test_auto_completes_any_half_given_shape(heads, width):
    config = choose_config(Settings(heads=heads, width=None if heads else width), 1000, 10**6)
    assert config.heads == (heads or config.heads)
    assert (
        config.heads * config.head_width == config.width == ((not heads and width) or config.width)
    )


def test_a_resumed_budget_has_the_time_that_was_left():
    budget = Budget.of(Settings())
    assert budget.allot(overhead=10) == 0
    budget.spent = 20
    for again in (Settings(), Settings(seconds=60)):
        assert budget.resumed(again, step=5).progress(5) == 0.4
    extended = budget.resumed(Settings(seconds=30), step=5)
    extended.allot(overhead=10)
    assert extended.progress(5) == 0.5


@pytest.mark.parametrize(
    ("seconds", "overhead", "stepping"),
    [(60, 39, 21), (60, 41, 60), (5, 4, 1), (3, 9, 1), (12, 11, 1)],
)
def test_steps_get_time_however_long_the_preparing(seconds, overhead, stepping):
    budget = Budget.of(Settings(seconds=seconds))
    assert budget.allot(overhead) == overhead + stepping - seconds
    assert budget.stepping_seconds == stepping

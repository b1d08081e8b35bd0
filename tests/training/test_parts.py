from collections import Counter

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenglass.model.weights import count_weights
from tokenglass.training import batches as batching
from tokenglass.training.batches import Batches
from tokenglass.training.budget import Budget
from tokenglass.training.recipe import Recipe, choose_config
from tokenglass.training.settings import Settings
from tokenglass.training.step import Step, dropout, initial_state, loss


def test_a_pass_makes_each_token_a_target_once(tokenizer, text, monkeypatch):
    monkeypatch.setattr(batching, "OPENING_SHARE", 0)
    batches = Batches(tokenizer.encode(text)[: 16 * 40], tokenizer, context=16, batch=4, seed=0)
    targets = np.concatenate([batches.at(step)[:, 1:] for step in range(10, 20)])
    assert Counter(targets.ravel()) == Counter(batches.ids)


def test_some_windows_show_the_start_token_before_a_paragraph(tokenizer, text):
    batches = Batches(
        np.append(tokenizer.start_id, tokenizer.encode(text)),
        tokenizer,
        context=64,
        batch=16,
        seed=0,
    )
    windows = np.concatenate([batches.at(step) for step in range(40)])
    openings = [tokenizer.decode(ids[1:8]) for ids in windows if ids[0] == tokenizer.start_id]
    assert 20 < len(openings) < 70
    assert all(f"\n\n{opening}" in f"\n\n{text}" for opening in openings)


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


def test_a_step_across_cores_is_adam_on_the_whole_batch(random_model):
    model = random_model()
    recipe = Recipe(context=32, batch=8, optimiser="adam", learning_rate=0.01)
    windows, seeds = (
        np.random.default_rng(0).integers(0, 400, (8, 33), np.int32),
        np.zeros(8, np.uint32),
    )
    state = initial_state(recipe, model.weights)
    step = Step(model.config, recipe, model.weights, state)
    moved, _, cost = step(model.weights, state, windows, seeds, rate=0.01, passes=0)

    whole = jax.jit(jax.value_and_grad(loss, argnums=1), static_argnums=0)
    expected, gradient = whole(model.config, model.weights, windows, seeds, None)
    assert step.shares > 1
    assert cost == pytest.approx(float(expected), abs=1e-5)
    clear = np.abs(gradient["embed"]) > 1e-4  # Adam's first step is the rate, against the sign
    np.testing.assert_allclose(
        (moved["embed"] - model.weights["embed"])[clear],
        -0.01 * np.sign(gradient["embed"])[clear],
        rtol=0.01,
    )


def test_auto_grows_with_the_time_and_with_the_text():
    def size(seconds, tokens):
        return count_weights(choose_config(Settings(seconds=seconds), 2000, tokens))

    assert size(5, 10**8) < size(60, 10**8) < size(3600, 10**8)
    assert size(3600, 10**4) < size(3600, 10**5) < size(3600, 10**8)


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
    ("seconds", "overhead", "stepping"), [(60, 39, 21), (60, 41, 60), (3, 9, 1)]
)
def test_steps_get_time_however_long_the_preparing(seconds, overhead, stepping):
    budget = Budget.of(Settings(seconds=seconds))
    assert budget.allot(overhead) == overhead + stepping - seconds
    assert budget.stepping_seconds == stepping

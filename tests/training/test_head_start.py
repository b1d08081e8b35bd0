import jax
import numpy as np
import pytest

import tokenglass as tg
from tokenglass.model.transformer import forward
from tokenglass.model.weights import initial_weights
from tokenglass.training.head_start import ECHO, add_echoes, wire
from tokenglass.training.presets import choose_config, choose_recipe
from tokenglass.training.settings import Settings


def test_the_wired_heads_look_one_token_back_and_at_what_followed_before():
    config = choose_config(Settings(steps=1, width=128, layers=2, context=256), 1000, 10**6)
    weights, seen = initial_weights(config, 0), {}
    wire(config, weights)
    twice = np.tile(np.random.default_rng(0).permutation(1000)[:100], 2)
    forward(config, *jax.device_put((weights, twice)), lambda name, x: seen.setdefault(name, x))

    back, copying = (np.asarray(seen[f"blocks.{layer}.pattern"][0]) for layer in (0, 1))
    assert back.argmax(1)[1:].tolist() == list(range(199))
    assert np.mean(copying.argmax(1)[100:] == np.arange(1, 101)) > 0.5  # by chance, 1 in 150


def test_a_short_run_learns_to_copy_only_with_its_head_start(tmp_path):
    random, letters = np.random.default_rng(0), list(map(chr, range(0x4E00, 0x4F00)))
    words = ["".join(random.permutation(letters)[: random.integers(8, 20)]) for _ in range(3000)]
    text = "".join(f"{word} {word}\n" for word in words)
    flags = dict(text=text, chars=True, steps=100, width=96, heads=2, layers=2, batch=4)
    wired, plain = (
        tg.train(out=tmp_path / str(on), head_start=on, **flags).val_bits_per_char
        for on in (True, False)
    )
    assert wired < 6.5 < 7.5 < plain  # with no copying, one of 256 letters costs about 8 bits


def test_echoes_repeat_earlier_stretches_and_end_before_the_run_does():
    windows = np.tile(np.arange(1 + 20 * ECHO), (50, 1))
    add_echoes(windows, 0.25, np.random.default_rng(0))
    moved = windows != np.arange(windows.shape[1])
    assert moved.mean() == pytest.approx(0.25, abs=0.04)
    assert all(
        np.isin(window[is_moved], window[~is_moved]).all()
        for window, is_moved in zip(windows, moved, strict=True)
    )

    settings = Settings(steps=100)
    recipe = choose_recipe(settings, choose_config(settings, 1000, 10**6), 10**6)
    assert recipe.echoes_at(0) > recipe.echoes_at(0.5) > recipe.echoes_at(0.75) == 0


@pytest.mark.parametrize("flags", [dict(preset="scribe"), dict(layers=1), dict(biases="none")])
def test_a_model_that_cannot_be_wired_goes_without_unless_it_is_asked_for(flags, tmp_path):
    settings = Settings(steps=1, **flags)
    assert not choose_recipe(settings, choose_config(settings, 1000, 10**6), 10**6).head_start
    with pytest.raises(tg.TokenglassError, match="--head-start needs"):
        tg.train(out=tmp_path / "run", steps=1, head_start=True, **flags)
    assert not (tmp_path / "run").exists()

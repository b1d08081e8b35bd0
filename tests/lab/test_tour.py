"""The tour and the opened step, against the API and against finite differences."""

import jax
import numpy as np
import pytest

from tokenglass.inspection.prompt import read_prompt
from tokenglass.inspection.tour import Tour, _block, compile_tour
from tokenglass.model.transformer import forward
from tokenglass.training.lesson import open_step

TEXT = "The dog wagged his"


def tour_of(model, text=TEXT, off=()):
    return Tour(model._core, read_prompt(model._core, text).ids, off)


def test_a_tour_sees_what_a_trace_does(any_model):
    tour, trace = tour_of(any_model), any_model.trace(TEXT)
    blocks = {f"blocks.{n}.{name}": x for n in range(2) for name, x in tour.block(n).items()}
    seen = tour.embedding | blocks
    assert set(trace) - set(seen) <= {"final_norm", "logits"}
    for name, array in seen.items():
        np.testing.assert_allclose(array, trace[name], atol=2e-4, rtol=1e-4, err_msg=name)
    np.testing.assert_allclose(tour.read_out(2)["logits"][-1], trace["logits"][2], atol=2e-4)


@pytest.mark.parametrize("off", [["1.2"], ["0"], ["0.mlp", "1.0"]])
def test_switches_equal_ablation_and_the_parts_still_sum(any_model, off):
    tour = tour_of(any_model, off=off)
    logits = tour.read_out(-1)["logits"][-1]
    odds = np.asarray(jax.nn.softmax(logits))
    for guess in any_model.ablate(TEXT, parts=off).after:
        assert odds[guess.id] == pytest.approx(guess.probability, rel=1e-3)
    parts = tour.attribution(len(tour.ids) - 1, logits)
    total = parts.embedding + parts.heads.sum() + parts.mlps.sum() + parts.biases
    assert total == pytest.approx(logits.max(), abs=1e-3)


def test_neither_typing_nor_a_switch_compiles(trained):
    for length in (16, 32):
        compile_tour(trained._core, length)
    programs = _block._cache_size()
    for words in range(1, 25, 3):
        tour_of(trained, " the" * words, off=[f"{words % 2}.0"])
    assert _block._cache_size() == programs


def test_an_opened_step_moves_a_copy_down_the_gradient(trained):
    core, before = trained._core, jax.tree.map(np.array, trained.weights)
    step = open_step(core, TEXT, stretch=0.01)
    np.testing.assert_allclose(step.before, np.exp(-trained.score(TEXT).nats), rtol=1e-3)
    # To first order, a small step lowers the loss by the rate times the gradient's square.
    assert step.loss - step.loss_after == pytest.approx(step.rate * step.gradient_size**2, rel=0.03)
    jax.tree.map(np.testing.assert_array_equal, before, trained.weights)

    def plain_loss(mlp):
        blocks = [before["blocks"][0], before["blocks"][1] | {"mlp": mlp}]
        ids = read_prompt(core, TEXT).ids
        logits = forward(
            core.config, core.weights | {"blocks": blocks}, jax.numpy.asarray(ids[:-1])
        )
        return -jax.nn.log_softmax(logits)[np.arange(len(ids) - 1), ids[1:]].mean()

    gradient = jax.jit(jax.grad(plain_loss))(before["blocks"][1]["mlp"])
    size = np.sqrt(sum(np.square(part).sum() for part in jax.tree.leaves(gradient)))
    assert step.parts["MLP 1"] == pytest.approx(size, rel=1e-3)

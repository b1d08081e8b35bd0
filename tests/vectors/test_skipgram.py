"""The arithmetic of training, against JAX and against a plain slow version."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokenglass as tg
from tokenglass.vectors.corpus import BREAK
from tokenglass.vectors.impostors import Urns, fill_urns, impostor_chances
from tokenglass.vectors.lanes import padded
from tokenglass.vectors.skipgram import STRETCH, learn_stretches, new_desk
from tokenglass.vectors.threads import OVERSHOOT, pooled


def chapters_loss(v, u):
    return -jnp.log(jax.nn.sigmoid(v @ u[0])) - jnp.log(jax.nn.sigmoid(-u[1:] @ v)).sum()


def run(stream, window, urns, vectors, contexts, negatives, rate):
    desk = new_desk(negatives, vectors.shape[1])
    text = (np.array(stream, np.int32), np.arange(0, len(stream), STRETCH), window, urns)
    return learn_stretches(*text, vectors, contexts, desk, np.float32(rate), np.uint64(1))


@pytest.mark.parametrize(("dim", "words"), [(16, 200), (37, 200), (100, 10)])
def test_a_lesson_is_one_step_down_the_gradient_that_jax_finds(text, dim, words):
    vectors = tg.Vectors.train(text, dim=dim, words=words, epochs=2, subsample=0, threads=1)
    before = vectors.table.copy(), vectors.contexts.copy()
    for seed in range(5):
        lesson = vectors.lesson(seed=seed, learning_rate=0.1)
        ids = np.array([verdict.id for verdict in lesson.verdicts])
        v, u = vectors[lesson.centre], vectors.contexts[ids]
        loss, (by_v, by_u) = jax.value_and_grad(chapters_loss, (0, 1))(v, u)

        assert len(lesson.impostors) == 5
        np.testing.assert_array_equal(lesson.one_hot @ vectors.table, lesson.row)
        np.testing.assert_allclose(lesson.move, -0.1 * by_v, atol=1e-7, rtol=1e-5)
        moves = [verdict.move for verdict in lesson.verdicts]
        np.testing.assert_allclose(moves, -0.1 * by_u, atol=1e-7, rtol=1e-5)
        assert lesson.loss == pytest.approx(float(loss), rel=1e-5)

        moved = vectors.contexts.copy()
        np.add.at(moved, ids, -0.1 * by_u)  # of ten words, some are drawn twice
        after = chapters_loss(v - 0.1 * by_v, moved[ids])
        assert lesson.loss_after == pytest.approx(float(after), rel=1e-5)
    np.testing.assert_array_equal(before, (vectors.table, vectors.contexts))


@pytest.mark.parametrize("dim", [3, 16, 40])
def test_the_compiled_loop_agrees_with_a_plain_one(dim):
    """With a window of one and a single impostor to draw, nothing is left to chance."""
    random = np.random.default_rng(dim)
    stream = [BREAK, *random.integers(-1, 12, 300), BREAK]
    v, u = random.normal(0, 0.3, (2, 12, dim))
    vectors, contexts = padded(v), padded(u)
    urns = Urns(np.full((1, 2), 7, np.int32), np.ones(1, np.float32))
    loss, lessons = run(stream, 1, urns, vectors, contexts, 2, 0.05)

    losses = []
    for at, centre in enumerate(stream[1:-1], 1):
        for neighbour in (stream[at - 1], stream[at + 1]):
            if BREAK not in (centre, neighbour):
                rows, truth = [neighbour, 7, 7], np.array([1, 0, 0])
                verdicts = 1 / (1 + np.exp(-u[rows] @ v[centre]))
                losses.append(-np.log(np.where(truth, verdicts, 1 - verdicts)).sum())
                pulls = 0.05 * (truth - verdicts)
                move = pulls @ u[rows]
                np.add.at(u, rows, np.outer(pulls, v[centre]))
                v[centre] += move

    assert (lessons, loss) == (len(losses), pytest.approx(sum(losses), rel=1e-5))
    np.testing.assert_allclose([vectors[:, :dim], contexts[:, :dim]], [v, u], atol=1e-4)
    assert not vectors[:, dim:].any()


def test_impostors_are_drawn_by_their_counts_to_the_three_quarters():
    """At a tiny rate every verdict stays one half, so a row's move counts its draws."""
    counts = np.array([1, 16, 81, 256, 625])
    vectors, contexts = padded(np.ones((6, 1))), padded(np.zeros((6, 1)))
    urns = fill_urns(impostor_chances(counts))
    _, lessons = run([BREAK, *[5] * 10_000, BREAK], 1, urns, vectors, contexts, 5, 1e-9)
    shares = contexts[:5, 0] / (-0.5e-9 * 5 * lessons)
    np.testing.assert_allclose(shares, np.array([1, 8, 27, 64, 125]) / 225, atol=0.005)


@given(st.lists(st.integers(1, 10**6), min_size=1, max_size=40))
def test_the_urns_hold_each_words_chance(counts):
    chances = impostor_chances(np.array(counts))
    urns = fill_urns(chances)
    shares = np.stack([urns.levels, 1 - urns.levels], axis=1) / len(counts)
    np.testing.assert_allclose(np.bincount(urns.words.ravel(), shares.ravel()), chances, atol=1e-6)


def test_pooling_adds_different_moves_and_bounds_the_same_one():
    apart, same = np.eye(4)[:, None], np.ones((4, 1, 4))
    np.testing.assert_allclose(pooled(apart), np.ones((1, 4)))
    np.testing.assert_allclose(pooled(same), np.full((1, 4), OVERSHOOT))

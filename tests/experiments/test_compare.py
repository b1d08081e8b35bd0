import csv
import math
from functools import partial
from pathlib import Path
from typing import get_args

import jax
import numpy as np
import pytest
from scipy import stats

import tokenglass as tg
from tokenglass.experiments.catalogue import BASELINE, EXPERIMENTS, Name
from tokenglass.experiments.entrant import Entrant
from tokenglass.experiments.gauges import attention_entropy, gradient_by_block
from tokenglass.experiments.trainer import Trainer
from tokenglass.experiments.verdicts import judged
from tokenglass.model.transformer import forward
from tokenglass.results.comparison import Comparison, Trial
from tokenglass.training.material import read_material
from tokenglass.training.settings import Settings

TINY = dict(layers=1, width=16, heads=2, context=16, batch=4, merges=20)
IDS = np.arange(17, dtype=np.int32) * 7 % 100


@pytest.fixture(scope="module")
def trainer(text):
    return Trainer(read_material(Settings(text=text)), 20, 200)


def plain_logits(weights, ids, without):
    """The baseline in NumPy, with an `if` for each part."""

    def norm(x):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)

    weights, kept = jax.device_get(weights), without != "residual"
    x, patterns = norm(weights["embed"][ids] + weights["pos_embed"][: len(ids)]), []
    for block in weights["blocks"]:
        attn, mlp = block["attn"], block["mlp"]
        q, k, v = (
            (norm(x) @ attn[name]["matrix"]).reshape(len(x), 2, 8).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        odds = np.exp(np.float64(q @ k.swapaxes(1, 2)) / (1 if without == "scale" else 8**0.5))
        odds = odds if without == "mask" else np.tril(odds)
        patterns.append(odds / odds.sum(-1, keepdims=True))
        z = (patterns[-1] @ v).swapaxes(0, 1).reshape(x.shape)
        x = kept * x + z @ attn["output"]["matrix"]
        wide = norm(x) @ mlp["widen"]["matrix"]
        x = (
            kept * x
            + (wide if without == "nonlinearity" else wide.clip(0)) @ mlp["narrow"]["matrix"]
        )
    return norm(x) @ weights["unembed"].T, np.array(patterns)


def plain_loss(weights, ids, without):
    logits = plain_logits(weights, ids[:-1], without)[0]
    return np.log(np.exp(logits).sum(-1)) - logits[np.arange(len(ids) - 1), ids[1:]]


def started(trainer, **choices):
    entrant = Entrant(BASELINE | TINY | choices, trainer)
    return entrant, entrant.design, trainer.start(entrant.design, 0)


@pytest.mark.parametrize("part", [None, "mask", "scale", "residual", "nonlinearity"])
def test_a_probe_takes_out_its_part_and_held_out_text_stays_blind(trainer, part):
    entrant, design, weights = started(trainer, without=part, layers=2)
    logits = jax.jit(partial(forward, design.config, probe=design.probe))(weights, IDS[:-1])
    assert np.asarray(logits) == pytest.approx(plain_logits(weights, IDS[:-1], part)[0], abs=1e-3)

    texts = [np.append(trainer.tokenizer.start_id, ids) for ids in trainer.held_out]
    windows = [ids[at : at + 17] for ids in texts for at in range(0, len(ids) - 1, 16)]
    blind = [plain_loss(weights, ids, None if part == "mask" else part) for ids in windows]
    measured = trainer.held_out_loss(design.config, weights, entrant.scoring_probe)
    assert measured == pytest.approx(np.concatenate(blind).mean(), abs=1e-4)


def test_the_gauges_agree_with_plain_arithmetic(trainer):
    _, (config, _, probe, _), weights = started(trainer, without="scale")
    entropy = stats.entropy(plain_logits(weights, IDS[:-1], "scale")[1], base=2, axis=-1).mean()
    assert attention_entropy(config, probe, weights, IDS[None]) == pytest.approx(entropy, abs=1e-3)

    def loss(block):
        logits = forward(config, weights | {"blocks": [block]}, jax.numpy.array(IDS[:-1]), probe)
        return -jax.nn.log_softmax(logits)[np.arange(16), IDS[1:]].mean()

    parts = jax.tree.leaves(jax.jit(jax.grad(loss))(weights["blocks"][0]))
    length = np.linalg.norm(np.concatenate([np.ravel(part) for part in parts]))
    assert gradient_by_block(config, probe, weights, IDS[None])[0] == pytest.approx(length, 1e-3)


def test_each_experiments_variants_differ_and_can_be_built(trainer):
    assert tuple(EXPERIMENTS) == get_args(Name)
    for experiment in EXPERIMENTS.values():
        choices = [BASELINE | experiment.changes | own for own in experiment.variants.values()]
        assert all(one.keys() == BASELINE.keys() for one in choices)
        assert len({(Entrant(one, trainer).design, one["merges"]) for one in choices}) == len(
            choices
        )


@pytest.mark.parametrize(
    ("ends", "verdict"),
    [
        ([2.11, 2.32, 2.2], "worse"),
        ([1.9, 2.11, 2.0], "better"),
        ([2.2, 2.1, 2.3], "within the spread"),
        ([2.2, math.nan, 2.3], "diverged"),
        ([2.5], "untested"),
    ],
)
def test_a_verdict_is_a_paired_t_test(ends, verdict):
    first = [2.0, 2.2, 2.1]
    trials = [[Trial(0, [end], [end], [], []) for end in some] for some in (ends, first)]
    variant = judged("other", 1, *trials)
    assert variant.verdict == verdict
    if verdict not in ("diverged", "untested"):
        low, high = stats.ttest_rel(ends, first).confidence_interval()
        assert (variant.difference, variant.margin) == pytest.approx(
            [(low + high) / 2, (high - low) / 2]
        )


def test_the_command_trains_on_the_same_batches_and_saves_all(run, text_file, monkeypatch):
    dealt = []
    deal = Trainer.batches

    def spied(self, recipe, seed):
        dealt.append((seed, (batches := deal(self, recipe, seed)).at(3).tobytes()))
        return batches

    monkeypatch.setattr(Trainer, "batches", spied)
    flags = [word for name, value in TINY.items() for word in (f"--{name}", value)]
    words = ["compare", text_file, "--vary", "scale", "--steps", 40, "--seeds", 2, *flags]
    result = run(*words, "--json", "--out", "a.csv", "--html", "a.html").json
    assert len(set(dealt)) == len({batch for _, batch in dealt}) == 2
    divided, undivided = (variant["trials"] for variant in result["variants"])
    assert undivided[0]["entropy"][0] < divided[0]["entropy"][0]
    assert all(trial["held_out"][-1] < 0.9 * trial["held_out"][0] for trial in divided)
    ends = [trial["held_out"][-1] for trial in divided]
    assert result["variants"][0]["spread"] == pytest.approx(np.std(ends, ddof=1))
    rows = list(csv.DictReader(Path("a.csv").read_text("utf-8").splitlines()))
    assert (len(rows), float(rows[10]["val_bits_per_char"])) == (44, ends[0])
    assert "Entropy of attention" in Path("a.html").read_text("utf-8")
    assert "will not be overwritten" in run(*words, "--out", "a.csv").err


def test_ctrl_c_keeps_the_runs_that_ended_and_divergence_is_a_result(text, tmp_path):
    def interrupt(event):
        if isinstance(event, Comparison):
            raise KeyboardInterrupt

    flags = TINY | dict(steps=3, learning_rate=1e30, on_event=interrupt)
    result = tg.compare(text=text, vary="scale", **flags)
    [variant] = result.to_json()["variants"]
    assert not result.finished
    assert (variant["verdict"], variant["val_bits_per_char"]) == ("diverged", None)
    result.save_plot(tmp_path / "a.svg")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (dict(vary="colour"), "use one of norm"),
        (dict(vary="heads", heads=2), "--heads is what varies"),
        (dict(vary="heads", width=20), "cannot be divided among 8"),
        (dict(vary="mask", seeds=0), "--seeds is 0"),
        (dict(vary="mask", steps=0), "--steps is 0"),
        (dict(vary="mask", dropout=0.1), "no dropout="),
        (dict(vary="mask", width=10**6), "memory"),
    ],
)
def test_bad_choices_are_refused_before_training(text, flags, complaint):
    with pytest.raises(tg.TokenglassError, match=complaint):
        tg.compare(text=text, on_event=pytest.fail, **flags)

import errno
import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import tokenglass as tg
from tokenglass import TokenglassError, files
from tokenglass.results.base import Notice
from tokenglass.results.training import Stepped
from tokenglass.training import loop

TINY = dict(merges=300, width=32, heads=2, layers=2, context=32, batch=16)


def weights(model):
    return (model.folder / "model.safetensors").read_bytes()


def curve(model):
    return [replace(reading, seconds=0) for reading in model.metrics]


def at_step(step, act):
    return lambda event: isinstance(event, Stepped) and event.step == step and act()


@pytest.fixture
def frequent_checkpoints(monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "CHECKPOINT_SHARE", 0.5)


@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_resume_ends_where_an_unbroken_run_does(
    kind, trained, text_file, tmp_path
):
    out, stop = tmp_path / "run", at_step(70, lambda: signal.raise_signal(kind))
    stopped = tg.train(text_file, out=out, steps=150, on_event=stop, **TINY)
    assert (stopped.steps, stopped.finished) == (70, False)
    resumed = tg.train(out=out, resume=True)
    assert (resumed.steps, resumed.finished) == (150, True)
    assert weights(resumed) == weights(trained)
    assert resumed.snapshots == trained.snapshots


def test_a_kill_between_any_two_writes_loses_nothing(
    trained, text_file, tmp_path, monkeypatch, frequent_checkpoints
):
    """A copy of the folder just before a file takes its name is what a kill would leave."""
    out, copies, rename = tmp_path / "run", [], files._replace

    def copy_first(draft, path):
        if out.exists():
            copies.append(shutil.copytree(out, tmp_path / str(len(copies))))
        rename(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(files, "_replace", copy_first)
        tg.train(text_file, out=out, steps=150, **TINY)
    middle = len(copies) // 2
    assert 0 < tg.load(copies[middle]).steps < 150
    for copy in (copies[0], *copies[middle : middle + 2], *copies[-2:]):
        resumed = tg.train(text_file, out=copy, steps=150, resume=True, **TINY)
        assert weights(resumed) == weights(trained)
        assert curve(resumed) == curve(trained)
        assert not list(copy.rglob(".draft*"))


def test_a_full_disk_leaves_the_last_checkpoint(
    trained, text_file, tmp_path, monkeypatch, frequent_checkpoints
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    out = tmp_path / "run"
    with monkeypatch.context() as patch, pytest.raises(TokenglassError, match=r"No space.*free"):
        fill = at_step(100, lambda: patch.setattr(os, "fsync", full))
        tg.train(text_file, out=out, steps=150, on_event=fill, **TINY)
    assert 0 < tg.load(out).steps <= 100
    assert weights(tg.train(out=out, resume=True)) == weights(trained)


def test_two_commands_cannot_train_one_run(text_file, tmp_path):
    out, refusals = tmp_path / "run", []

    def intrude():
        with pytest.raises(TokenglassError, match="Another command is training") as refusal:
            tg.train(out=out, resume=True)
        refusals.append(refusal)

    assert tg.train(text_file, out=out, steps=3, on_event=at_step(2, intrude), **TINY).finished
    assert refusals


def test_a_place_that_cannot_be_written_is_refused_before_the_work(text_file):
    with pytest.raises(TokenglassError, match="read-only or is not a folder"):
        tg.train(Path("no such text"), out=text_file / "run")


@pytest.mark.parametrize("name", ["training-state.safetensors", "run.json"])
def test_a_damaged_run_is_named(name, trained, tmp_path):
    out = shutil.copytree(trained.folder, tmp_path / "run")
    whole, random = (out / name).read_bytes(), np.random.default_rng(0)
    for length in (0, *random.integers(len(whole) - 1, size=8)):
        (out / name).write_bytes(whole[:length])
        with pytest.raises(TokenglassError, match=f"{name} is missing or damaged"):
            tg.train(out=out, resume=True)


def test_a_loss_that_explodes_keeps_the_best_weights(trained, text_file, tmp_path, monkeypatch):
    def explode():
        monkeypatch.setattr("tokenglass.training.recipe.Recipe.rate_at", lambda *_: 1e30)

    with pytest.raises(TokenglassError, match=r"from step 90: .*lower --learning-rate"):
        tg.train(text_file, out=tmp_path / "run", steps=150, on_event=at_step(91, explode), **TINY)
    kept = tg.load(tmp_path / "run")
    assert kept.kept_step == 90
    before = tg.load(trained.folder, snapshot=0).score("She said, ").nats.sum()
    assert kept.score("She said, ").nats.sum() < 0.7 * before


def test_a_tiny_text_keeps_its_best_weights_and_says_why(text, tmp_path):
    events, val = [], tmp_path / "val.txt"
    val.write_text(text[5000:6000], "utf-8")
    model = tg.train(
        text=text[:3000], val=val, out=tmp_path / "run", steps=300, on_event=events.append, **TINY
    )
    best = min(model.metrics, key=lambda reading: reading.val_loss)
    assert 0 < model.kept_step == best.step < 300
    assert model.val_loss == pytest.approx(best.val_loss, abs=0.01)
    assert model.val_loss == pytest.approx(model.score(val.read_text(), stride=32).nats.mean())
    assert model.val_loss < model.metrics[-1].val_loss - 0.1
    assert sum(isinstance(one, Notice) and "memorise" in one.message for one in events) == 1
    latest = load_file(model.folder / "training-state.safetensors")["weights.embed"]
    assert not np.array_equal(latest, model.weights["embed"])

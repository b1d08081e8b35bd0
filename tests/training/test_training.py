import gzip
import json
import math
import shutil
from itertools import pairwise

import brotli
import numpy as np
import pytest
import torch
import transformers

import tokenglass as tg
from tokenglass import TokenglassError
from tokenglass.results.base import Notice

TINY = dict(merges=300, width=32, heads=2, layers=2, context=32, batch=16)


def weights(model):
    return (model.folder / "model.safetensors").read_bytes()


@pytest.mark.parametrize("preset", ["auto", "scribe", "walkthrough"])
def test_transformers_confirms_each_preset(preset, text_file, tmp_path):
    val = tg.stories()[-3000:] + " ¿Dónde? <|endoftext|>"
    (tmp_path / "val.txt").write_text(val, encoding="utf-8")
    steps = 3 if preset == "walkthrough" else 30
    ours = tg.train(
        text_file, preset=preset, steps=steps, val=tmp_path / "val.txt", out=tmp_path / "run"
    )
    theirs = transformers.AutoModelForCausalLM.from_pretrained(ours.folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(ours.folder)

    ids = tokenizer(val).input_ids
    assert ids == ours.tokenizer.encode(val).tolist()
    assert tokenizer.decode(ids) == val
    assert len(tokenizer) == ours.vocab_size

    whole, context, nats = (
        torch.tensor([tokenizer.bos_token_id, *ids]),
        theirs.config.max_position_embeddings,
        0,
    )
    with torch.no_grad():
        for start in range(0, len(ids), context):
            window = whole[start : start + context + 1]
            logits = theirs(window[None, :-1]).logits[0]
            nats += torch.nn.functional.cross_entropy(logits, window[1:], reduction="sum").item()
        trace = ours.trace("The dog wagged his tail.", only="logits")
        np.testing.assert_allclose(
            trace["logits"], theirs(torch.tensor([trace.ids])).logits[0], atol=1e-4
        )
    assert ours.val_loss == pytest.approx(nats / len(ids), abs=1e-4)
    assert ours.val_perplexity == pytest.approx(math.exp(nats / len(ids)), rel=1e-3)
    assert ours.val_bits_per_char == pytest.approx(nats / math.log(2) / len(val), abs=1e-4)
    assert ours.val_bits_per_byte == pytest.approx(nats / math.log(2) / len(val.encode()), abs=1e-4)

    assert ours.metrics[0].val_loss == pytest.approx(math.log(ours.vocab_size), abs=0.1)
    symbols = len(set(text_file.read_text())) + len(ours.tokenizer.merges)
    assert {
        baseline.name: baseline.bits_per_char * len(val) for baseline in ours.baselines
    } == pytest.approx(
        {
            "uniform guessing": len(ids) * math.log2(symbols),
            "gzip": 8 * len(gzip.compress(val.encode())),
            "brotli": 8 * len(brotli.compress(val.encode())),
        }
    )


def test_it_learns(trained):
    assert (
        trained.val_bits_per_char
        < min(baseline.bits_per_char for baseline in trained.baselines) - 0.5
    )


def test_snapshots_are_log_spaced_and_open(trained):
    steps = trained.snapshots
    assert (len(steps), steps[0], steps[-1]) == (12, 0, 150)
    assert all(1.2 < later / earlier < 2.1 for earlier, later in pairwise(steps[1:]))
    costs = [
        tg.load(trained.folder, snapshot=step).score("She said, ").nats.sum() for step in (0, 150)
    ]
    assert costs[0] > costs[1] == trained.score("She said, ").nats.sum()
    with pytest.raises(TokenglassError, match="no snapshot at step 149: choose one of"):
        tg.load(trained.folder, snapshot=149)


def test_the_seed_decides_the_weights(trained, text_file, tmp_path):
    assert weights(tg.train(text_file, out=tmp_path / "a", steps=150, **TINY)) == weights(trained)
    assert weights(tg.train(text_file, out=tmp_path / "b", steps=150, seed=1, **TINY)) != weights(
        trained
    )


def test_resuming_a_finished_run(trained, text_file, tmp_path):
    out = shutil.copytree(trained.folder, tmp_path / "moved")
    events = []
    assert weights(tg.train(out=out, resume=True, on_event=events.append)) == weights(trained)
    assert "has finished" in events[0].message
    with pytest.raises(TokenglassError, match="--from"):
        tg.train(text=text_file.read_text()[1:], out=out, resume=True, steps=160)
    with pytest.raises(TokenglassError, match="has --width 32"):
        tg.train(out=out, resume=True, steps=160, width=64)
    assert tg.train(out=out, resume=True, steps=160).steps == 160
    assert tg.train(out=out, resume=True, seconds=0.3).steps > 160


def test_nothing_is_learned_from_held_out_text(text, tmp_path):
    def run(name, ending):
        return tg.train(
            text=text[:9000] + "\n\n" + ending,
            out=tmp_path / name,
            steps=5,
            val_fraction=0.1,
            **TINY,
        )

    a, b = run("a", "zq" * 500), run("b", "xj" * 500)
    assert a.val_chars == 1000
    assert a.tokenizer == b.tokenizer
    assert weights(a) == weights(b)


def test_a_run_is_never_overwritten(trained, text_file):
    before = weights(trained)
    with pytest.raises(TokenglassError, match=r"already exists.*--resume"):
        tg.train(text_file, out=trained.folder, steps=1)
    assert weights(trained) == before


def test_a_timed_run_stops_when_its_text_is_used_up(text, tmp_path):
    events = []
    model = tg.train(
        text=text[:400], out=tmp_path / "run", seconds=600, on_event=events.append, **TINY
    )
    notices = " ".join(event.message for event in events if isinstance(event, Notice))
    assert model.finished
    assert "Pairs ran out" in notices
    assert "Stopped early" in notices


def test_a_run_holds_no_path_outside_its_training_state(trained, text_file):
    for file in trained.folder.glob("*.json"):
        assert str(text_file.parent.parent) not in file.read_text("utf-8")


def test_a_newer_run_is_refused(trained, tmp_path):
    out = shutil.copytree(trained.folder, tmp_path / "run")
    (out / "run.json").write_text(json.dumps(trained.training.to_json() | {"format": 99}))
    with pytest.raises(TokenglassError, match="newer"):
        tg.load(out)

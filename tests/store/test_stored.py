"""What earlier releases saved. These files and figures never change."""

import shutil
from pathlib import Path

import pytest

import tokenglass as tg

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize(
    ("name", "trained", "untrained", "bits"),
    [
        ("version-1", -22.49106, -22.77701, 8.28832),
        ("version-1-own-family", -20.93976, -20.95970, 8.22491),
        ("version-1-kin", -22.93339, -23.55147, 8.51432),
    ],
)
def test_a_stored_run_opens_and_resumes(name, trained, untrained, bits, tmp_path):
    run = shutil.copytree(STORED / "runs" / name, tmp_path / "run")
    model = tg.load(run)
    assert model.score("The hen").log_probability == pytest.approx(trained, abs=1e-4)
    assert tg.load(run, snapshot=0).score("The hen").log_probability == pytest.approx(
        untrained, abs=1e-4
    )
    assert (model.steps, model.snapshots) == (3, [0, 1, 2, 3])
    assert model.val_bits_per_char == pytest.approx(bits, abs=1e-5)

    text = (STORED / "runs" / "text.txt").read_text("utf-8")
    resumed = tg.train(text=text, out=run, resume=True, steps=20)
    assert resumed.metrics[: len(model.metrics)] == model.metrics
    assert resumed.steps == 20
    assert resumed.val_bits_per_char < bits


def test_a_stored_tokenizer_opens_with_its_history():
    tokenizer = tg.Tokenizer.load(STORED / "tokenizers" / "version-1.json")
    ids = [84, 261, 32, 209, 145, 260, 263, 269, 264, 270, 110]
    assert tokenizer.encode("The ёж and the hen").tolist() == ids
    first, *_, last = tokenizer.merges
    assert (first.text, first.count, last.text, last.count) == ("he", 68, " f", 9)
    assert tokenizer.chars_per_token == pytest.approx(1.34449, abs=1e-5)

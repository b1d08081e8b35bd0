import csv
import io
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import tokenglass as tg
from tokenglass.cli import app

TINY = ["--merges", 300, "--width", 32, "--heads", 2, "--layers", 2, "--context", 32, "--batch", 16]
SENTENCE = "The dog wagged his"
HOSTILE = "a\x1b[31m[bold]:smile: </script>"


def test_train_prints_a_story_and_its_figures(run, text_file):
    outcome = run(
        "train", text_file, "--steps", 20, *TINY, "--plot", "loss.svg", "--html", "run.html"
    )
    model = tg.load("runs/tales")
    for expected in (
        "It writes",
        f"{model.val_bits_per_char:.3f}",
        "gzip",
        "brotli",
        "uniform",
        "ln V",
        "uncounted",
    ):
        assert expected in outcome.out
    assert "held out" in outcome.err
    assert "gzip" in Path("loss.svg").read_text("utf-8")
    assert Path("run.html").exists()

    second = run("train", text_file, "--steps", 20, *TINY, "--json").json
    assert Path(second["run"]) == Path("runs/tales-2")
    assert (second["params"], second["vocab_size"], second["steps"]) == (model.params, 557, 20)
    assert second["val_bits_per_byte"] == model.val_bits_per_byte


def test_a_real_ctrl_c_with_text_from_standard_input(tmp_path, text_file):
    command = [
        sys.executable,
        "-m",
        "tokenglass",
        "train",
        "-",
        "--out",
        "run",
        "--chars",
        "--steps",
        "1000000",
        "--json",
    ]
    with text_file.open("rb") as text:
        process = subprocess.Popen(
            command, cwd=tmp_path, stdin=text, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
    next(line for line in process.stderr if re.match(rb" +[1-9]\d* ", line))  # a reading
    process.send_signal(signal.SIGINT)
    out, err = process.communicate()
    assert process.returncode == 130
    assert b"Traceback" not in err
    assert tg.load(tmp_path / "run").steps == json.loads(out)["steps"] > 0


def test_generate(run, trained):
    expected = trained.generate(SENTENCE, tokens=30, seed=3, top_k=0, samples=2)
    command = ("generate", trained.folder, SENTENCE, "--tokens", 30, "--seed", 3, "--top-k", 0)
    assert run(*command).out == SENTENCE + expected.text + "\n"
    assert run(*command, "--json").json["ids"] == expected.ids
    assert expected.samples[1].text in run(*command, "--samples", 2).out


def test_score_a_text_a_file_and_a_table(run, trained):
    expected = trained.score(SENTENCE)
    Path("one.txt").write_text(SENTENCE)
    for source in ([SENTENCE], ["--file", "one.txt"]):
        scored = run("score", trained.folder, *source, "--json").json
        assert scored["bits_per_char"] == expected.bits_per_char
        assert [token["nats"] for token in scored["tokens"]] == expected.nats.tolist()
        assert "".join(token["text"] for token in scored["tokens"]) == SENTENCE

    Path("items.csv").write_text(f"id,Sentence\nA,{SENTENCE}\nB,=Hi\n")
    command = (
        "score",
        trained.folder,
        "--file",
        "items.csv",
        "--column",
        "sentence",
        "--by",
        "word",
    )
    rows = list(csv.DictReader(io.StringIO(run(*command).out)))
    assert [(row["id"], row["text"], row["start"]) for row in rows[-2:]] == [
        ("A", "his", "15"),
        ("B", "'=Hi", "0"),
    ]
    assert run(*command, "--out", "out.jsonl", "--json").json["rows"][-1] == json.loads(
        Path("out.jsonl").read_text().splitlines()[-1]
    )


def test_bpe(run, text_file, tokenizer):
    made = run("bpe", "train", text_file, "--merges", 50, "--out", "t.json", "--json").json
    assert [(m["text"], m["count"]) for m in made["merges"]] == [
        (m.text, m.count) for m in tokenizer.merges[:50]
    ]
    assert (
        "200 merges"
        in run("bpe", "train", text_file, "--from", "t.json", "--merges", 150, "--out", "more").out
    )
    assert (
        run("bpe", "encode", "more", SENTENCE, "--json").json["ids"]
        == tokenizer.encode(SENTENCE).tolist()
    )
    assert run("bpe", "encode", "more", " the", "--merges", 0).out.startswith("␣ t h e\n")
    assert "␣the" in run("bpe", "explain", "more", " the").out
    Path("tiny.txt").write_text("aaa")
    assert "ran out after 2" in run("bpe", "train", "tiny.txt").err


@pytest.mark.parametrize(
    ("command", "call", "shown"),
    [
        (
            ["trace", SENTENCE],
            lambda m: m.trace(SENTENCE),
            lambda r: f"{r['blocks.0.pattern'][0, -1, 0]:.3f}",
        ),
        (["lens", SENTENCE], lambda m: m.lens(SENTENCE), lambda r: f"{r.stream_size[1, -1]:.1f}"),
        (["attribute", SENTENCE], lambda m: m.attribute(SENTENCE), lambda r: f"{r.total:.2f}"),
        (["heads"], lambda m: m.head_scores(), lambda r: f"{r.previous_token.max():.2f}"),
        (["info"], lambda m: m.anatomy(), lambda r: f"{r.params:,}"),
        (
            ["contrast", "a dog", "the dog"],
            lambda m: m.contrast("a dog", "the dog"),
            lambda r: f"{r.cosines[0, -1]:.3f}",
        ),
        (["ablate", SENTENCE], lambda m: m.ablate(SENTENCE), lambda r: f"{r.effects.min():.2f}"),
        (
            ["patch", " he", " she", "--by", "position"],
            lambda m: m.patch(" he", " she", by="position"),
            lambda r: f"{r.clean:.3f}",
        ),
    ],
)
def test_terminal_json_and_api_agree(run, trained, command, call, shown):
    result, command = call(trained), [command[0], trained.folder, *command[1:]]
    assert run(*command, "--json", "--html", "page.html").json == result.to_json()
    assert Path("page.html").stat().st_size > 1000
    assert shown(result) in run(*command).out


def test_the_journey_suits_every_architecture(run, any_model):
    outcome = run("trace", any_model.folder, SENTENCE, "--layer", 1, "--head", 3)
    assert f"{any_model.trace(SENTENCE)['blocks.1.v'][-1, -1, 0]:.2f}" in outcome.out
    assert all(
        stage in outcome.out
        for stage in ("1. Embed", "2. Query", "3. Attention", "4. MLP", "5. Logits")
    )


@pytest.mark.parametrize(
    "command", [["generate"], ["score"], ["trace"], ["bpe", "encode"], ["bpe", "explain"]]
)
def test_control_codes_do_not_reach_the_terminal(run, trained, command):
    outcome = run(*command, trained.folder, HOSTILE)
    assert outcome.status == 0
    assert "\x1b" not in outcome.out
    assert "\\x1b" in outcome.out


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("train nowhere.txt", "does not exist"),
        ("train empty.txt", "is empty"),
        ("train binary.dat", "binary"),
        ("train paper.pdf", "plain text"),
        ("train short.txt", "too short"),
        ("train folder", "no text files"),
        ("train TEXT --width 100 --heads 3", "multiple of --heads"),
        ("train TEXT --heads 4 --kv-heads 3", "divides --heads"),
        ("train TEXT --seconds 0", "more than 0"),
        ("train TEXT --seconds nan", "more than 0"),
        ("train TEXT --steps ten", "--steps"),
        ("train TEXT --preset best", "--preset"),
        ("train TEXT --val-fraction 1", "between 0 and 1"),
        ("train TEXT --encoding klingon", "unknown"),
        ("train TEXT --plot loss.gif", ".svg, .png or .pdf"),
        ("train TEXT --html short.txt", "would overwrite"),
        ("train TEXT --width 65536 --layers 50", "GB of memory"),
        ("train TEXT --out short.txt", "already exists"),
        ("train TEXT --out short.txt/run", "Cannot write"),
        ("train TEXT --from RUN --width 64", "leave out --width"),
        ("train --resume", "--out"),
        ("generate RUN --temperature -1", "--temperature is -1"),
        ("generate RUN --top-p 0", "--top-p"),
        ("generate folder", "not a run"),
        ("generate short.txt", "not a run"),
        ("score RUN", "TEXT, or --file"),
        ("score RUN --file short.txt --column words", "no column"),
        ("trace RUN dog --layer 2", "from 0 to 1"),
        ("trace RUN dog --save short.txt", "already exists"),
        ("bpe explain folder dog", "no tokenizer"),
        ("bpe train TEXT --out short.txt", "already exists"),
        ("frobnicate", "No such command"),
    ],
)
def test_bad_input_gets_one_line_and_costs_nothing(run, trained, text_file, command, complaint):
    files = {
        "empty.txt": b"",
        "binary.dat": bytes(range(256)),
        "paper.pdf": b"%PDF",
        "short.txt": b"Hi.",
    }
    for name, data in files.items():
        Path(name).write_bytes(data)
    Path("folder").mkdir()
    outcome = run(
        *({"RUN": trained.folder, "TEXT": text_file}.get(word, word) for word in command.split())
    )
    assert outcome.status != 0
    assert (outcome.out, outcome.err.count("\n")) == ("", 1)
    assert complaint in outcome.err
    assert {file.name: file.read_bytes() for file in Path().rglob("*") if file.is_file()} == files


def test_every_command_has_an_example_and_json():
    def leaves(command):
        return [
            leaf for part in getattr(command, "commands", {}).values() for leaf in leaves(part)
        ] or [command]

    for command in leaves(typer.main.get_command(app)):
        assert "Example: tokenglass" in command.help
        assert any("--json" in parameter.opts for parameter in command.params)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tokenglass", "train", "--help"]
    outcome = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in outcome.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"jax", "numpy", "numba", "altair"}

import math
from pathlib import Path

import numpy as np
import pytest

import tokenglass as tg


def test_train_saves_what_the_api_learns(run, text, text_file):
    flags = ["--dim", 8, "--words", 100, "--window", 2, "--epochs", 3, "--threads", 1]
    outcome = run(
        "vectors", "train", text_file, *flags, "--out", "v.bin", "--html", "c.html", "--json"
    )
    same = tg.Vectors.train(text, dim=8, words=100, window=2, epochs=3, threads=1)
    assert outcome.json["losses"] == same.losses
    assert same.losses[0] == pytest.approx(6 * math.log(2))
    assert "Left out" in outcome.err
    np.testing.assert_array_equal(tg.Vectors.load("v.bin").table, same.table)
    assert '"replay":' in Path("c.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("method", ["skipgram", "svd"])
def test_train_names_a_new_file_and_a_command_that_works(run, text_file, method):
    for name in ("tales-vectors", "tales-vectors-2"):
        outcome = run("vectors", "train", text_file, "--dim", 8, "--epochs", 1, "--method", method)
        command = outcome.out.split("To ask more: tokenglass ")[1].split()
        assert Path(command[2]) == Path("runs", f"{name}.safetensors")
        assert run(*command).status == 0


@pytest.mark.parametrize(
    ("command", "words", "shown"),
    [
        ("near", ["dog"], "near dog"),
        ("analogy", ["boy", "girl", "he"], "boy : girl :: he : she"),
        ("evaluate", [], "male and female"),
        ("cloud", ["dog"], "of the variance among 600 words"),
        ("lesson", ["dog", "ran"], "impostor"),
        ("pmi", [], "The correlation is 0.7"),
    ],
)
def test_each_question_prints_what_the_api_gives(run, vectors, vectors_file, command, words, shown):
    line = ["vectors", command, vectors_file, *words]
    assert shown in run(*line).out
    assert run(*line, "--json").json == getattr(vectors, command)(*words).to_json()


def test_a_language_models_tokens_take_the_same_questions(run, random_model):
    model = random_model()
    table = np.asarray(model.weights["embed"])
    directions = table / np.linalg.norm(table, axis=1, keepdims=True)
    (the,) = model.tokenizer.encode(" the")

    near = run("vectors", "near", model.folder, "the", "--json").json
    nearest = np.argsort(-directions @ directions[the])[1:11].tolist()
    assert [neighbour["id"] for neighbour in near["neighbours"]] == nearest
    assert run("vectors", "analogy", model.folder, "the", "and", "a", "--json").json["a"] == " the"
    cloud = run("vectors", "cloud", model.folder, "--words", 20, "--html", "c.html", "--json").json
    assert all(word[0] == " " and word[1:].isalpha() for word in cloud["words"])
    assert run("vectors", "convert", model.folder, "--out", "tokens.txt").status == 0
    np.testing.assert_array_equal(tg.Vectors.load("tokens.txt")["the"], table[the])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train tiny.txt", "too small"),
        ("train tiny.txt --out tiny.txt", "already exists"),
        ("train --out v.npy", "Cannot save vectors as v.npy"),
        ("train --window 0", "--window cannot be 0"),
        ("near missing.bin dog", "does not exist"),
        ("near tiny.txt dog", "not a vector file"),
        ("near glove.txt a --top 0", "--top cannot be 0"),
        ("cloud glove.txt --axes 4", "a cloud has 2 or 3"),
        ("analogy glove.txt a b a", "no other word"),
        ("lesson glove.txt a b", "NAME.safetensors"),
    ],
)
def test_bad_input_gets_one_line(run, line, message):
    Path("tiny.txt").write_text("The dog ran.")
    Path("glove.txt").write_text("a 1 0\nb 0 1\n")
    outcome = run("vectors", *line.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert message in outcome.err

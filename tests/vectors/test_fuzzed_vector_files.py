"""A file that has been tampered with gives a right result or one clear line.

TOKENGLASS_FUZZ=20 makes the pass twenty times as long.
"""

import gzip
import json
import math
import os
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file

import tokenglass as tg
from tokenglass import TokenglassError
from tokenglass.files import write_tensors

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

STORED = Path(__file__).parents[1] / "stored" / "vectors" / "version-1.safetensors"
TIMES = int(os.environ.get("TOKENGLASS_FUZZ", 1))
SNIPPETS = [bytes([byte]) for byte in b'\n\r \t,;|"#:-.0\0\x1b\xff']
SNIPPETS += [b"nan", b"1e999", b"3e38", b"9" * 12, b"9" * 400, b"7" * 50_000 + b"x", b"[" * 5000]
SNIPPETS += [text.encode() for text in ("\ufeff", "\u2028", "٣", "²", "e\u0301")]
QUESTIONS = {
    "analogies": b": first\nthe he to and\nhe to and the\n: second\nto and the he\n",
    "ratings": b"word1,word2,rating\nthe,he,7.5\nhe,to,1\nto,and,3.25\nthe,to,6\n",
}


@pytest.fixture(scope="module")
def original():
    return tg.Vectors.load(STORED)


def mutations(data, seed):
    dice = random.Random(seed)
    for _ in range(200 * TIMES):
        at = dice.randrange(min(len(data), dice.choice([16, len(data), len(data)])))
        new, lost = dice.choice(
            [
                (bytes([data[at] ^ 1 << dice.randrange(8)]), 1),
                (dice.choice(SNIPPETS), dice.randrange(3)),
                (dice.choice(SNIPPETS), 0),
                (dice.randbytes(dice.randrange(5)), dice.randrange(9)),
                (b"", len(data)),
            ]
        )
        yield data[:at] + new + data[at + lost :]


def unless_refused(read, file):
    try:
        return read(file)
    except TokenglassError as error:
        assert file.name in str(error) and "\n" not in str(error) and len(str(error)) < 1000
        return None


def ask(vectors):
    cosines = [neighbour.cosine for neighbour in vectors.near("#0").neighbours]
    assert all(abs(cosine) < 1.001 for cosine in cosines)
    assert np.isfinite(vectors.cloud().points).all()


@pytest.mark.parametrize("name", ["v.safetensors", "v.txt.gz", "v.bin.gz"])
def test_a_file_with_a_checksum_is_right_or_refused(original, tmp_path, name):
    (plain,) = original.save(tmp_path / name.removesuffix(".gz"))
    data, file = plain.read_bytes(), tmp_path / name
    for changed in mutations(data if file == plain else gzip.compress(data, mtime=0), name):
        file.write_bytes(changed)
        if loaded := unless_refused(tg.Vectors.load, file):
            assert (loaded.words, loaded.table.tolist()) == (
                original.words,
                original.table.tolist(),
            )
            assert file != plain or loaded.training == original.training


@pytest.mark.parametrize("name", ["v.txt", "glove.txt", "v.bin"])
def test_without_one_a_change_spoils_only_the_rows_that_it_touches(original, tmp_path, name):
    (file,) = original.save(tmp_path / name)
    data, refused = file.read_bytes(), 0
    rows = set(zip(original.words, map(bytes, original.table), strict=True))
    for changed in mutations(data.split(b"\n", 1)[1] if "glove" in name else data, name):
        file.write_bytes(changed)
        if loaded := unless_refused(tg.Vectors.load, file):
            assert len(set(zip(loaded.words, map(bytes, loaded.table), strict=True)) - rows) <= 2
            assert "glove" in name or loaded.table.shape == original.table.shape
            ask(loaded)
        refused += not loaded
    assert 0 < refused < 200 * TIMES


def test_our_format_with_parts_that_do_not_fit(tmp_path):
    with safe_open(STORED, "numpy") as stored:
        notes = json.loads(stored.metadata()["tokenglass"])
    tensors, file, training = load_file(STORED), tmp_path / "v.safetensors", notes["training"]
    cases = []
    for name, tensor in tensors.items():
        others = {other: tensors[other] for other in tensors.keys() - {name}}
        strange = [tensor[:0], tensor[:-1], tensor[..., None], tensor.astype(bool), tensor * 0]
        cases += [(others, notes), *((others | {name: array}, notes) for array in strange)]
    for value in (None, -1, 0.5, math.nan, "x", [], {}):
        cases += [(tensors, notes | {name: value}) for name in notes]
        for name in training["settings"]:
            settings = training["settings"] | {name: value}
            cases.append((tensors, notes | {"training": training | {"settings": settings}}))
    for case in cases:
        write_tensors(file, *case)
        if loaded := unless_refused(tg.Vectors.load, file):
            ask(loaded)
            with suppress(TokenglassError):
                assert math.isfinite(loaded.lesson("the", "he").loss)


@pytest.mark.parametrize("kind", QUESTIONS)
def test_a_change_to_a_file_of_questions_costs_few_of_them(original, tmp_path, kind):
    file, scored = tmp_path / "questions.txt", 0
    for changed in mutations(data := QUESTIONS[kind], kind):
        file.write_bytes(changed)
        if scores := unless_refused(original.evaluate, file):
            (score,) = scores.analogies + scores.similarities
            assert data.startswith(changed) or score.covered >= 1
            figures = [value for value in vars(score).values() if isinstance(value, float)]
            assert all(abs(figure) < 1.001 for figure in figures)
            scored += 1
    assert scored > 20 * TIMES

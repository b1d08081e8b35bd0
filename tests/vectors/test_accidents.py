"""Disks that fill, folders that refuse, and poor terminals: for vectors, archives and the game."""

import io
import os
import re
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import tokenglass as tg
from tokenglass.cli.output import console

RUDE = "\x1b]title\x07\x1b[2J\x9b1m\u202e[red]"
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


@contextmanager
def room_for(size):
    """The system itself refuses to let any file grow past `size`."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def files(run, vectors, text):
    vectors.save("v.safetensors")
    Path("tale.txt").write_bytes(text[:3000].encode())
    tg.compress("tale.txt", compare=False)
    return {file: file.read_bytes() for file in Path().iterdir()}


WRITERS = [
    *(
        f"vectors convert v.safetensors --out {{}}.{end}"
        for end in ("safetensors", "txt", "bin", "tsv")
    ),
    "compress tale.txt -o {}.tg",
    "decompress tale.txt.tg -o {}.txt",
]


@pytest.mark.parametrize("line", WRITERS)
def test_a_full_disk_is_named_and_damages_nothing(run, files, line):
    with room_for(500):
        outcome = run(*line.format("new").split())
    assert (outcome.status, outcome.out) == (1, "")
    assert outcome.err.splitlines()[-1].startswith("Error: Cannot write") and "new." in outcome.err
    assert {file: file.read_bytes() for file in Path().iterdir()} == files


@pytest.mark.parametrize("line", [*WRITERS[3:], "vectors train --out {}.bin"])
@pytest.mark.parametrize("folder", ["tale.txt", "locked"])
def test_a_place_that_takes_no_file_is_refused_before_the_work(
    run, files, monkeypatch, folder, line
):
    Path("locked").mkdir(0o555)
    # No permission stops an administrator, so the system's answer is played.
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "locked")
    outcome = run(*line.format(f"{folder}/new").split())
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    assert f"Cannot write {Path(folder, 'new')}" in outcome.err


@pytest.fixture(params=["utf-8", "ascii"])
def narrow(request, run, monkeypatch):
    """Runs a command in a console of 30 columns, and gives all that it printed."""
    monkeypatch.setenv("COLUMNS", "30")

    def narrow(*words, keys=b"", status=0):
        screen = io.TextIOWrapper(io.BytesIO(), request.param, newline="\n", write_through=True)
        console.cache_clear()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(keys), request.param))
            patch.setattr(sys, "stdout", screen)
            patch.setattr(sys, "stderr", screen)
            assert run(*words).status == status
        printed = screen.buffer.getvalue().decode(request.param)
        assert printed and not CONTROL.search(printed), printed
        return printed

    yield narrow
    console.cache_clear()


def test_words_stay_text(narrow, text):
    name = "v\x9b\u202e[red]"  # as much as every system allows in a file's name
    words = [f"{RUDE}{word}" for word in "абвгд"]
    rows = (f"{word} {n} {n * n - 3} 1\n" for n, word in enumerate(words))
    Path(f"{name}.txt").write_text("".join(rows), "utf-8")
    Path(f"{name}.q").write_text(f": {RUDE}\n{' '.join(words[:4])}\n", "utf-8")
    assert "\\x1b" in narrow("vectors", "near", f"{name}.txt", words[0])
    narrow("vectors", "near", f"{name}.txt", RUDE, status=1)
    narrow("vectors", "analogy", f"{name}.txt", *words[:3])
    narrow("vectors", "evaluate", f"{name}.txt", f"{name}.q")
    narrow("vectors", "cloud", f"{name}.txt")
    narrow("vectors", "convert", f"{name}.txt", "--out", f"{name}.bin")

    Path("tale.txt").write_text(text.replace("the", f"{RUDE}ћ"), "utf-8")
    ours = f"{name}.safetensors"
    narrow("vectors", "train", "tale.txt", "--epochs", 1, "--dim", 4, "--out", ours)
    narrow("vectors", "lesson", ours, "ћ", "and")
    narrow("vectors", "pmi", ours, "tale.txt")

    assert "PPMd" in narrow("compress", f"{name}.q")
    narrow("decompress", f"{name}.q.tg", status=1)
    narrow("decompress", f"{name}.q.tg", "-o", name)


def test_the_games_text_stays_text(narrow, random_model):
    Path("rude.txt").write_text(f"The dog{RUDE} ran кот. " * 30, "utf-8")
    game = ["guess", random_model().folder, "--file", "rude.txt", "--seed", 0, "--rounds", 6]
    assert "even bets" in narrow(*game, keys=b"\xff\x1b[2J\n" + b"1\n" * 6)
    assert "Shannon" in narrow(*game, "--by", "char", keys=b"\xff\x1b\x07\x9b??????")

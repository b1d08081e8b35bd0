"""Output on the consoles that people have, with text that would act on them."""

import csv
import io
import re
import shutil
import sys
from pathlib import Path

import pytest

from tokenglass.cli import output

# Colour, a window title, the clipboard, an 8-bit control, a return and a change of direction.
HOSTILE = "a\x1b[2J\x1b]0;\x07\x9b\r\u202e\u2066"
ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
OUR_STYLES = re.compile(r"\x1b\[[\d;]*m")
COMMANDS = {
    "generate": ["generate", "RUN", "TEXT", "--samples", 3, "--tokens", 40, "--temperature", 99],
    "score": ["score", "RUN", "TEXT"],
    "score by row": ["score", "RUN", "TEXT", "--by", "row"],
    "trace": ["trace", "RUN", "TEXT"],
    "lens": ["lens", "RUN", "TEXT"],
    "attribute": ["attribute", "RUN", "TEXT", "--target", "\x1b", "--versus", "\x07"],
    "heads": ["heads", "RUN"],
    "contrast": ["contrast", "RUN", "TEXT", "TEXT", "--word", "\x1b"],
    "info": ["info", "RUN"],
    "ablate": ["ablate", "RUN", "TEXT", "--target", "\x1b"],
    "ablate a part": ["ablate", "RUN", "TEXT", "--target", "\x1b", "--part", "0.1"],
    "patch": ["patch", "RUN", "TEXT", "TEXT", "--by", "position"],
    "bpe encode": ["bpe", "encode", "RUN", "TEXT"],
    "bpe explain": ["bpe", "explain", "RUN", "TEXT"],
    "vectors near": ["vectors", "near", "RUN", "#27"],
}
every_command = pytest.mark.parametrize("name", COMMANDS)


@pytest.fixture
def shown(run, trained, monkeypatch):
    """What a command prints on a console with these settings."""

    def shown(name, **environment):
        for variable in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
            monkeypatch.delenv(variable, raising=False)
        for variable, value in ({"TERM": "xterm-256color"} | environment).items():
            monkeypatch.setenv(variable, value)
        output.console.cache_clear()
        outcome = run(*({"RUN": trained.folder, "TEXT": HOSTILE}.get(w, w) for w in COMMANDS[name]))
        assert outcome.status == 0, outcome.err
        return outcome.out + outcome.err

    yield shown
    output.console.cache_clear()


@every_command
def test_only_our_own_styles_reach_a_terminal_and_none_a_pipe(shown, name):
    assert not ACTIVE.search(OUR_STYLES.sub("", shown(name, FORCE_COLOR="1")))
    assert not ACTIVE.search(shown(name))


@pytest.mark.parametrize("name", ["score", "heads"])
def test_no_color(shown, name):
    background = re.compile(r"\x1b\[[\d;]*48;")
    assert background.search(shown(name, FORCE_COLOR="1"))
    assert not background.search(shown(name, FORCE_COLOR="1", NO_COLOR="1"))


@pytest.mark.parametrize("name", ["score", "trace", "lens", "heads", "contrast", "info", "patch"])
def test_a_narrow_console_splits_no_number(shown, name):
    wide, narrow = (shown(name, COLUMNS=columns) for columns in ("200", "40"))
    assert max(map(len, narrow.splitlines())) <= 40
    number = re.compile(r"-?\d+\.\d{2,}")
    assert set(number.findall(narrow)) <= set(number.findall(wide))
    if name != "trace":  # which shows fewer numbers of each vector
        assert sorted(number.findall(narrow)) == sorted(number.findall(wide))


@pytest.mark.parametrize("encoding", ["ascii", "cp437", "cp1252"])
def test_a_console_that_lacks_our_signs(monkeypatch, encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    output.prepare_streams()
    print("␣dog↵ 中\udcff", end="")
    assert stream.buffer.getvalue() == rb"_dog\n \u4e2d\udcff"


@pytest.mark.parametrize(
    "command",
    [
        ["generate", HOSTILE],
        ["score", "RUN", "--file", HOSTILE],
        ["score", "RUN", "dog", "--plot", HOSTILE],
        ["score", "RUN", "dog", "--by", HOSTILE],
        ["trace", "RUN", "dog", "--only", HOSTILE],
        ["ablate", "RUN", "dog", "--target", HOSTILE],
        ["train", HOSTILE],
        ["compress", HOSTILE],
        ["decompress", HOSTILE],
        ["bpe", "train", HOSTILE],
        ["vectors", "train", HOSTILE],
        [HOSTILE],
        ["info", "--" + HOSTILE],
    ],
    ids=range(13),
)
def test_an_error_about_a_hostile_name(run, trained, command):
    outcome = run(*(trained.folder if word == "RUN" else word for word in command))
    assert outcome.status != 0
    assert outcome.err.count("\n") == 1
    assert not ACTIVE.search(outcome.out + outcome.err)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such name")
def test_a_file_with_a_hostile_name_keeps_its_text_and_runs_no_formula(run, trained):
    folder = shutil.copytree(trained.folder, HOSTILE)
    Path("in.csv").write_text('text,=note\n"=1+1\x1b",@SUM(A1)\n', encoding="utf-8")
    outcome = run("score", folder, "--file", "in.csv", "--out", f"{HOSTILE}.csv")
    assert "Wrote 1 row" in outcome.out
    assert not ACTIVE.search(outcome.out + outcome.err)
    (row,) = csv.DictReader(Path(f"{HOSTILE}.csv").read_text("utf-8").splitlines())
    assert (row["text"], row["'=note"]) == ("'=1+1\x1b", "'@SUM(A1)")

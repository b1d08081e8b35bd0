import gzip
import io
import re
import sys
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenglass import TokenglassError, stories
from tokenglass.text.holdout import hold_out
from tokenglass.text.reader import read_corpus, read_text

TEXT = "Zoë’s café.\nЁлка, 你好.\n"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("plain.txt", TEXT.encode()),
        ("bom.txt", TEXT.encode("utf-8-sig")),
        ("notepad.TXT", TEXT.replace("\n", "\r\n").encode("utf-16")),
        ("old mac.txt", TEXT.replace("\n", "\r").encode()),
        ("decomposed.md", unicodedata.normalize("NFD", TEXT).encode()),
        ("packed.txt.GZ", gzip.compress(TEXT.encode(), mtime=0)),
    ],
)
def test_a_text_reads_the_same_however_it_was_saved(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert read_text(tmp_path / name) == TEXT


def test_a_code_page_is_not_guessed(tmp_path):
    file = tmp_path / "old.txt"
    file.write_bytes("one\ncafé".encode("cp1252"))
    with pytest.raises(TokenglassError, match=r"old\.txt.*line 2.*--encoding"):
        read_text(file)
    assert read_text(file, "windows-1252") == "one\ncafé"


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert read_corpus(["-"]).documents == [TEXT]


def test_a_folder_gives_its_text_and_lists_the_rest(tmp_path):
    (tmp_path / "deeper").mkdir()
    files = {
        "b.txt": b"B",
        "deeper/c": b"C",
        "a.md": b"A",
        ".hidden": b"H",
        "photo.png": b"\x89PNG\0",
        "empty": b"",
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    corpus = read_corpus([tmp_path])
    assert corpus.documents == ["A", "B", "C"]
    assert all(name in corpus.notices[0].message for name in (".hidden", "photo.png", "empty"))


@given(
    st.lists(st.text("ab \n", min_size=100, max_size=300), min_size=2, max_size=4),
    st.integers(1, 60),
    st.floats(0.02, 0.9),
)
def test_holding_out_loses_and_repeats_nothing(documents, times, fraction):
    documents = [document * times for document in documents]
    training, held_out = hold_out(documents, fraction)
    assert Counter("".join(training + held_out)) == Counter("".join(documents))
    assert len("".join(held_out)) / len("".join(documents)) == pytest.approx(fraction, rel=0.3)


def test_the_held_out_part_is_whole_lines_from_every_file():
    documents = ["".join(f"{name} {line}\n" for line in range(20_000)) for name in "abc"]
    training, held_out = hold_out(documents, None)
    lines = "".join(held_out).splitlines()
    assert {line[0] for line in lines} == set("abc")
    assert not set(lines) & set("".join(training).splitlines())
    assert all(passage.endswith("\n") for passage in held_out)


def test_the_built_in_stories_are_many_and_do_not_repeat():
    text = stories()
    tales = re.split(r"\n\n+", text)
    assert len(text) >= 750_000
    assert text.isascii()
    assert len(set(tales)) == len(tales) > 1000

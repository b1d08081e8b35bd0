import bz2
import gzip
import io
import json
import lzma
import random
import re
import sys
import threading
import unicodedata
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from tokenglass import TokenglassError, Tokenizer, stories
from tokenglass.text import decoding
from tokenglass.text.reader import read_corpus, read_text
from tokenglass.text.sources import File

SCRIPTS = {  # each with a code page that can spell it
    "latin": ("Zoë’s café is naïve.\nDéjà vu, señor!\n\n" * 9, "windows-1252"),
    "cyrillic": ("Ёжик нёс свой чайник домой.\nОй, ёлка!\n\n" * 9, "windows-1251"),
    "japanese": ("ぼくはパンが好きです。\nでも、ご飯がいい。\n\n" * 9, "shift_jis"),
}
FORMS = {
    "plain.txt": str.encode,
    "bom.txt": lambda text: text.encode("utf-8-sig"),
    "NOTEPAD.TXT": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian.txt": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "old mac [1].txt": lambda text: text.replace("\n", "\r").encode(),
    "черновик 草稿.md": lambda text: unicodedata.normalize("NFD", text).encode(),
    "packed.txt.GZ": lambda text: gzip.compress(text.encode("utf-16")),
    "packed.bz2": lambda text: bz2.compress(text.encode()),
    "packed.xz": lambda text: lzma.compress(text.encode()),
    "packed.zst": lambda text: pa.compress(text.encode(), "zstd", asbytes=True),
    "row.jsonl": lambda text: json.dumps({"text": text.replace("\n", "\r\n")}).encode(),
}
ROWS = ["One\nrow.", "Ещё один\u2028ряд.", "A third."]


def json_lines(field="text", **others):
    records = ({"id": 1, field: row, **others} for row in ROWS)
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def save(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return [folder / name for name in files]


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_text_gives_the_same_merges_however_it_was_saved(script, tmp_path, monkeypatch):
    text, code_page = SCRIPTS[script]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode("utf-16"))))
    files = save(tmp_path, {name: form(text) for name, form in FORMS.items()})
    for source in [*files, "-"]:
        documents = read_corpus([source]).documents
        assert documents == [text], source
        assert Tokenizer.train(documents, 20) == Tokenizer.train(text, 20)

    [old] = save(tmp_path, {"old.txt": f"one\r\ntwo\r\n{text}".encode(code_page)})
    with pytest.raises(TokenglassError, match=r"old\.txt.*line 3.*--encoding"):
        read_text(old)
    assert read_text(old, code_page) == f"one\ntwo\n{text}"
    assert read_text(tmp_path / "bom.txt", code_page) == text
    with pytest.raises(TokenglassError, match=r"plain\.txt is"):
        read_text(tmp_path / "plain.txt", code_page)


@pytest.mark.parametrize("name", ["latin-1", "Latin1", "cp850", "mac_roman", "utf_16_le"])
def test_encodings_go_by_any_usual_name(name, tmp_path):
    assert read_text(*save(tmp_path, {"a": "café au lait".encode(name)}), name) == "café au lait"


@given(
    st.text("ae\r\n\u0301\u0323\u1100\u1161\u11a8\u0b47\u0b3e\u0f73é你🙂", max_size=30),
    st.sampled_from(["utf-8", "utf-16"]),
    st.integers(1, 7),
)
def test_the_size_of_a_block_changes_nothing(text, encoding, size):
    file = File("a", partial(io.BytesIO, f"abc{text}".encode(encoding)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "BLOCK", size)
        read = "".join(decoding.tidied(decoding.decoded(file, None)))
    assert read == unicodedata.normalize("NFC", re.sub("\r\n?", "\n", f"abc{text}"))


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("essay.DOCX", b"PK\3\4\0", r"\.docx document: save or export"),
        ("paper", b"%PDF-1.4\nall of it printable", r"\.pdf document"),
        ("books.zip", b"PK\3\4\0", "zip://::"),
        ("photo.png", b"\x89PNG\0", "binary"),
        ("bare.txt", "text".encode("utf-16-le"), "--encoding utf-16le"),
        ("blank.txt", b" \n", "empty"),
        ("cut.txt.gz", b"\x1f\x8b\x08\0\0\0", "cut short"),
        ("cut.parquet", b"PAR1", "cut short"),
        ("half.txt", b"caf\xc3", "line 1 has the byte 0xC3"),
        ("list.jsonl", b'{"text": "a"}\n\n[1]\n', "Line 3 .* not a JSON object"),
        ("gap.jsonl", b'{"text": "a"}\n{"text": 2}\n', "Line 2 .* no text under 'text'"),
        ("odd.jsonl", b'{"title": "a"}\n{"title": "b", "text": "c"}', "first row lacks"),
        ("two.jsonl", b'{"q": "a", "a": "b", "n": 1}', "--column from q, a."),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_is_named(name, data, complaint, tmp_path):
    with pytest.raises(TokenglassError, match=complaint) as raised:
        read_corpus(save(tmp_path, {name: data}))
    assert name in str(raised.value)


def test_bad_requests(tmp_path):
    [file] = save(tmp_path, {"a.txt": "text"})
    array = save(tmp_path, {"a.json": '[{"text": "a"}]'})
    for request, complaint in [
        (lambda: read_text(tmp_path / "b.txt"), "does not exist"),
        (lambda: read_corpus(array, column="text"), "not JSON Lines"),
        (lambda: read_text(tmp_path), "is a folder"),
        (lambda: read_text(file, "klingon"), "unknown"),
        (lambda: read_text(file, "base64"), "unknown"),
        (lambda: read_corpus(["memory://nowhere/a.txt"]), "does not exist"),
        (lambda: read_corpus(["memory://nowhere/*.txt"]), "holds no text"),
    ]:
        with pytest.raises(TokenglassError, match=complaint):
            request()


FOLDER = {
    "b.txt": "B",
    "deeper/c": "C",
    "a.md": "A",
    ".hidden": "H",
    "photo.png": b"\x89PNG\0",
    "empty": "",
    "z.jsonl.gz": gzip.compress(json_lines().encode()),
}


@pytest.mark.parametrize("where", ["disk", "memory", "zip"])
def test_a_folder_gives_its_text_and_lists_the_rest(where, tmp_path):
    source = tmp_path / ".within" / "notes"
    source.mkdir(parents=True)
    files = save(source, FOLDER)
    if where == "memory":
        source = f"memory://{tmp_path.name}/.within/notes"
        for name, file in zip(FOLDER, files, strict=True):
            fsspec.filesystem("memory").pipe(f"{source}/{name}", file.read_bytes())
    elif where == "zip":
        with zipfile.ZipFile(tmp_path / "notes.zip", "w") as archive:
            for name, file in zip(FOLDER, files, strict=True):
                archive.write(file, name)
        source = f"zip://::{tmp_path}/notes.zip"
        assert read_corpus([source.replace("::", "*.txt::")]).documents == ["B"]
        assert read_corpus([source.replace("::", "z.jsonl.gz::")]).documents == ROWS
    corpus = read_corpus([source])
    assert corpus.documents == ["A", "B", "C", *ROWS]
    assert all(name in corpus.notices[0].message for name in (".hidden", "photo.png", "empty"))


def test_a_web_address(tmp_path):
    save(tmp_path, FOLDER)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        corpus = read_corpus([f"{site}/b.txt", f"{site}/z.jsonl.gz?download=true"])
        with pytest.raises(TokenglassError, match="does not exist"):
            read_text(f"{site}/missing.txt")
        server.shutdown()
    assert corpus.documents == ["B", *ROWS]


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        ("a.jsonl", json_lines(title="T") + '\n{"text": null}\n{"text": ""}', None),
        ("a.NDJSON", json_lines("Content", title="T").replace("}\n", "}\r\n"), None),
        ("a.jsonl", json_lines("the only one"), None),
        ("a.json", json_lines(), None),
        ("a.txt", json_lines("Story", text="T"), "story"),
        ("a.csv", "id;story\n" + "".join(f'1;"{row}"\n' for row in ROWS), "story"),
    ],
    ids=["gaps", "content", "only", "json", "named", "csv"],
)
def test_each_row_is_a_document(name, content, column, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 7)
    assert read_corpus(save(tmp_path, {name: content}), column=column).documents == ROWS


def test_parquet(tmp_path, monkeypatch):
    file, rows = tmp_path / "a.parquet", [*ROWS, None]
    table = pa.table({"n": range(4), "text": rows, "kind": pa.array("xxyy").dictionary_encode()})
    parquet.write_table(table, file, row_group_size=2, compression="zstd")
    assert read_corpus([tmp_path]).documents == ROWS
    assert read_corpus([file], column="Kind").documents == list("xxyy")
    with pytest.raises(TokenglassError, match="--column from text, kind"):
        read_corpus([file], column="n")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(TokenglassError, match=r"tokenglass\[parquet\]"):
        read_corpus([file])


@pytest.mark.parametrize("name", FORMS)
def test_a_fuzzed_file_gives_text_or_a_clear_error(name, tmp_path):
    saved, draw = FORMS[name](SCRIPTS["cyrillic"][0]), random.Random(0)
    for _ in range(40):
        at = draw.randrange(len(saved))
        rest = draw.choice([b"", draw.randbytes(1) + saved[at + 1 :], saved[at + 3 :]])
        try:
            assert read_corpus(save(tmp_path, {name: saved[:at] + rest})).documents[0].strip()
        except TokenglassError as error:
            assert name in str(error)


def test_the_built_in_stories_are_many_and_do_not_repeat():
    text = stories()
    tales = re.split(r"\n\n+", text)
    assert len(text) >= 750_000
    assert text.isascii()
    assert len(set(tales)) == len(tales) > 1000

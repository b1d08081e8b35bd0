import errno
import json
import os
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fsspec
import numpy as np
import pytest
import tokenizers

import tokenglass as tg
from tokenglass.lab.corpus import Corpus
from tokenglass.text import cache, joined, token_stream
from tokenglass.text.pretrained import PretrainedTokenizer
from tokenglass.text.reader import Reader
from tokenglass.training import baselines, batches, material
from tokenglass.training.batches import Batches
from tokenglass.training.material import name_of, read_material, sources_of
from tokenglass.training.settings import Settings

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def book(text, tmp_path):
    file = tmp_path / "book.txt"
    file.write_text(text.replace("e ", "é ") + text[:3000].replace("e ", "é "), encoding="utf-8")
    return file


@pytest.fixture
def shrink(tmp_path, monkeypatch):
    """Makes a few kilobytes count as a large text, and returns the folder of the cache."""
    monkeypatch.setenv("TOKENGLASS_CACHE", str(tmp_path / "cache"))

    def shrink():
        monkeypatch.setattr(joined, "IN_MEMORY", 1000)
        monkeypatch.setattr(joined, "BLOCK", 3000)
        monkeypatch.setattr(token_stream, "STRETCH", 500)
        return cache.folder()

    return shrink


def read(*paths, **settings):
    return read_material(Settings(paths=paths, **settings))


def facts(material, tokenizer):
    return (
        material.size, material.sample(), material.held_out, material.fingerprint(),
        material.repeated_chars, material.tokens(tokenizer).tolist(),
    )  # fmt: skip


def forbid(monkeypatch, holder, name):
    monkeypatch.setattr(holder, name, lambda *_: pytest.fail(f"{name} was called"))


def test_a_large_text_gives_what_a_small_one_does(book, tokenizer, shrink, monkeypatch):
    small = read(book)
    expected = facts(small, tokenizer)
    ids = [id for part in small.sample() for id in (tokenizer.start_id, *tokenizer.encode(part))]
    assert small.tokens(tokenizer).tolist() == ids
    assert small.size == len("".join(small.sample()).encode())
    assert small.repeated_chars == 3000
    assert not cache.folder().exists()

    folder = shrink()
    large = read(book)
    assert facts(large, tokenizer) == expected
    assert str(folder) in large.notices[-1].message
    assert sorted(file.suffix for file in folder.iterdir()) == [".json", ".npy", ".text"]
    if os.name == "posix":
        assert not any(path.stat().st_mode & 0o077 for path in [folder, *folder.iterdir()])

    other = tokenizer.as_of(50)
    assert np.array_equal(large.tokens(other), small.tokens(other))
    forbid(monkeypatch, Reader, "documents")
    forbid(monkeypatch, tg.Tokenizer, "encode_all")
    again = read(book)
    assert facts(again, tokenizer) == expected
    assert isinstance(again.tokens(tokenizer), np.memmap)
    assert again.notices == small.notices


def test_a_pretrained_tokenizer_streams_too(book, tokenizer, shrink, tmp_path):
    tokenizer.save(tmp_path / "model")
    library = tokenizers.Tokenizer.from_file(str(tmp_path / "model" / "tokenizer.json"))
    shrink()
    large = read(book)
    ids = [id for part in large.sample() for id in (7, *library.encode(part).ids)]
    assert large.tokens(PretrainedTokenizer(tmp_path / "model", 7, 7)).tolist() == ids


def test_a_changed_source_is_read_again(book, shrink):
    shrink()
    address, memory = f"memory://{book.parent.name}/book.txt", fsspec.filesystem("memory")
    memory.pipe(address, book.read_bytes())
    before, times = read(book).fingerprint(), book.stat()
    assert read(address).fingerprint() == before
    assert read(book, val_fraction=0.2).fingerprint() != before

    book.write_bytes(book.read_bytes().replace(b"hen", b"owl"))
    os.utime(book, ns=(times.st_atime_ns, times.st_mtime_ns))
    memory.pipe(address, book.read_bytes())
    assert read(book).fingerprint() == read(address).fingerprint() != before


@pytest.mark.parametrize("suffix", [".json", ".text", ".npy"])
@pytest.mark.parametrize("left", [0, 0.5, None])
def test_a_damaged_cache_is_rebuilt(suffix, left, book, tokenizer, shrink):
    folder = shrink()
    expected = facts(read(book), tokenizer)
    [file] = folder.glob(f"*{suffix}")
    file.unlink() if left is None else os.truncate(file, int(left * file.stat().st_size))
    assert facts(read(book), tokenizer) == expected


def test_several_builders_at_once(book, tokenizer, shrink):
    expected = facts(read(book), tokenizer)
    folder = shrink()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: facts(read(book), tokenizer), range(4))) == [expected] * 4
    files = {file.name: file.stat().st_ino for file in folder.iterdir()}
    assert len(files) == 3
    read(text=book.read_text("utf-8"))  # a late builder leaves alone what the others have open
    assert {file.name: file.stat().st_ino for file in folder.iterdir()} == files


def test_a_cache_that_cannot_be_written(book, shrink, monkeypatch):
    def full(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder = shrink()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(tg.TokenglassError, match=r"No space.*TOKENGLASS_CACHE"):
        read(book)
    assert not list(folder.iterdir())
    monkeypatch.setenv("TOKENGLASS_CACHE", str(book))
    with pytest.raises(tg.TokenglassError, match="cannot be written"):
        read(book)


def test_the_cache_drops_what_was_used_longest_ago(book, shrink, monkeypatch):
    folder = shrink()
    folder.mkdir(parents=True)
    hours = {"v1-a.npy": 0, "v1-b.npy": 1, "v1-c.text": 2, "v1-d.draft": 3, "notes.json": 9999}
    for name, age in hours.items():
        (folder / name).write_bytes(bytes(100))
        os.utime(folder / name, (time.time() - 3600 * age,) * 2)
    monkeypatch.setattr(cache, "MOST_BYTES", 250)
    read(book)
    assert [name for name in hours if (folder / name).exists()] == [*list(hours)[:2], "notes.json"]


def test_a_stored_cache_is_used(shrink, monkeypatch):
    tokenizer = tg.Tokenizer.load(STORED / "tokenizers" / "version-1.json")
    file = STORED / "runs" / "text.txt"
    expected = facts(read(file), tokenizer)
    folder = shutil.copytree(STORED / "corpora" / "version-1", shrink())
    [record] = folder.glob("*.json")
    forbid(monkeypatch, tg.Tokenizer, "encode_all")
    assert facts(material._recalled(record, Reader()), tokenizer) == expected


def test_the_sample_comes_from_all_over(tmp_path, monkeypatch):
    for letter in "aбc":
        words = "".join(f"{letter}{number} " for number in range(9000))
        (tmp_path / letter).write_text(words, encoding="utf-8")
    monkeypatch.setattr(material, "SAMPLES", 30)
    monkeypatch.setattr(material, "SAMPLE_BYTES", 2000)
    shares = Counter(word[0] for word in "".join(read(tmp_path).sample()).split())
    assert set(shares) == set("aбc")
    assert all(2800 < count < 4000 for count in shares.values())


def test_a_corpus_given_twice_over_is_the_same_material(text, tmp_path):
    (once := tmp_path / "once.txt").write_text(text, encoding="utf-8")
    for twice in (read(once, once), read(text=text * 2)):
        assert twice.fingerprint() == read(once).fingerprint()
        assert twice.repeated_chars == 60_000
        assert "Removed 60,000 of 120,000 characters (50.0%)" in twice.notices[0].message


def test_the_lab_shows_what_training_holds_out(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(json.dumps({"text": line}) + "\n" for line in text.split("\n") * 2)
    for files in ([("a.txt", text.encode())] * 2, [("rows.jsonl", rows.encode())], []):
        corpus = Corpus.from_files(files, None) if files else Corpus.stories()
        trained_on = read(*corpus.saved())
        assert (corpus.training, corpus.held_out) == (trained_on.sample(), trained_on.held_out)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("books/.Emma.txt.gz", "Emma"),
        ("-", "text"),
        ("s3://bucket/news/*.jsonl", "news"),
        ("memory://a/rows.parquet?key=1/2", "rows"),
        ("zip://*.txt::books.zip", "books"),
    ],
)
def test_a_run_is_named_after_its_text(source, name):
    assert name_of(Settings(paths=[source])) == name


def test_sources_are_recorded_so_that_any_folder_finds_them():
    sources = sources_of(Settings(paths=["a.txt", "s3://b/c", "zip://d::e.zip"], column="body"))
    here = Path.cwd().resolve()
    assert sources["paths"] == [str(here / "a.txt"), "s3://b/c", f"zip://d::{here / 'e.zip'}"]
    assert sources["column"] == "body"


def test_a_long_held_out_text_gets_a_quicker_brotli_and_says_so(text, monkeypatch):
    best = baselines.baselines(text[:9000], 1, 2)[-1]
    monkeypatch.setattr(baselines, "MOST_AT_BEST", 1000)
    quick = baselines.baselines(text[:9000], 1, 2)[-1]
    assert (best.name, quick.name) == ("brotli", "brotli -9")
    assert best.bits_per_char < quick.bits_per_char


@pytest.mark.parametrize("most_shuffled", [1000, 12])
def test_a_pass_makes_each_token_a_target_once(most_shuffled, tokenizer, text, monkeypatch):
    monkeypatch.setattr(batches, "OPENING_SHARE", 0)
    monkeypatch.setattr(batches, "MOST_SHUFFLED", most_shuffled)
    ids = tokenizer.encode(text)[: 16 * 40].astype(np.uint16)
    dealer = Batches(ids, tokenizer, context=16, batch=4, seed=0)
    targets = np.concatenate([dealer.at(step)[:, 1:] for step in range(10, 20)])
    assert Counter(targets.ravel()) == Counter(ids)
    assert targets.dtype == np.int32


@pytest.mark.parametrize("most_searched", [10**6, 1000])
def test_some_windows_show_the_start_token_before_a_paragraph(
    most_searched, tokenizer, text, monkeypatch
):
    monkeypatch.setattr(batches, "MOST_SEARCHED", most_searched)
    monkeypatch.setattr(batches, "SEARCH_EVERY", 100)
    ids = read(text=text, val=STORED / "runs" / "text.txt").tokens(tokenizer)
    dealer, other = (Batches(ids, tokenizer, context=64, batch=16, seed=0) for _ in range(2))
    windows = [dealer.at(step) for step in range(40)]
    assert all(np.array_equal(other.at(step), windows[step]) for step in (39, 3, 20))
    starting = [ids for ids in np.concatenate(windows) if ids[0] == tokenizer.start_id]
    assert 20 < len(starting) < 70
    assert all(f"\n\n{tokenizer.decode(ids[1:8])}" in f"\n\n{text}" for ids in starting)


def test_batches_never_touch_the_whole_of_a_huge_text(tokenizer):
    ids = np.broadcast_to(np.uint16(97), 10**12)
    assert Batches(ids, tokenizer, context=16, batch=64, seed=0).at(10**9).shape == (64, 17)

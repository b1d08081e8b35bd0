import csv
import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file

import tokenglass as tg
from tokenglass.errors import TokenglassError
from tokenglass.files import write_tensors

STORED = Path(__file__).parents[1] / "stored" / "vectors" / "version-1.safetensors"


def assert_same(loaded, vectors):
    assert loaded.words == vectors.words
    np.testing.assert_array_equal(loaded.table, vectors.table)


def test_our_format_keeps_everything(vectors, vectors_file):
    loaded = tg.Vectors.load(vectors_file)
    assert_same(loaded, vectors)
    assert (loaded.counts, loaded.training) == (vectors.counts, vectors.training)
    assert loaded.lesson("dog", "ran").to_json() == vectors.lesson("dog", "ran").to_json()
    assert loaded.pmi() == vectors.pmi()
    with pytest.raises(TokenglassError, match="did not learn from this text"):
        loaded.pmi(tg.stories()[:50_000])


def test_the_stored_sample_of_version_1_opens():
    vectors = tg.Vectors.load(STORED)
    assert (vectors.table.shape, vectors.contexts.shape) == ((12, 4), (12, 4))
    assert (vectors.words[:3], vectors.counts["the"]) == (["the", "he", "to"], 40)
    assert vectors["the"] == pytest.approx([0.5702, 0.7425, 0.6654, -0.438], abs=1e-4)
    assert vectors.losses == pytest.approx([4.1589, 2.9307, 2.7052], abs=1e-4)
    assert vectors.lesson("the", "and").verdicts[0].dot == pytest.approx(-1.4226, abs=1e-4)
    with pytest.raises(TokenglassError, match='"said" occurs 6 times'):
        vectors.near("said")


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_gensim_opens_ours_and_finds_the_same_neighbours(vectors, keyed, tmp_path, name):
    (file,) = vectors.save(tmp_path / name)
    opened = keyed.load_word2vec_format(file, binary=name.endswith(".bin"))
    np.testing.assert_array_equal(opened.vectors, vectors.table)
    for word in vectors.words[::50]:
        ours = [neighbour.word for neighbour in vectors.near(word).neighbours]
        assert [other for other, _ in opened.most_similar(word)] == ours
    assert_same(tg.Vectors.load(file), vectors)


@pytest.mark.parametrize(
    "name", ["v.txt", "v.bin", "v.txt.gz", "v.bin.gz", "v.bin.bz2", "glove.txt"]
)
def test_we_open_gensims(vectors, keyed, tmp_path, name):
    file = str(tmp_path / name)
    keyed.save_word2vec_format(file, binary=".bin" in name, write_header="glove" not in name)
    assert_same(tg.Vectors.load(file), vectors)


def test_text_that_is_named_bin_is_read_as_text(tmp_path):
    (file := tmp_path / "v.bin").write_bytes(b"2 2\na 0.5 0.3\nb 1.5 2.5\n")  # 4 bytes a number
    np.testing.assert_allclose(tg.Vectors.load(file).table, [[0.5, 0.3], [1.5, 2.5]])


def test_a_models_weights_are_not_word_vectors():
    with pytest.raises(TokenglassError, match="holds no word vectors"):
        tg.Vectors.load(STORED.parents[1] / "runs" / "version-1" / "model.safetensors")


def test_the_checksum_never_changes(tmp_path):
    (file,) = tg.Vectors.load(STORED).save(tmp_path / "v.safetensors")
    with safe_open(file, "numpy") as saved:
        assert json.loads(saved.metadata()["tokenglass"])["checksum"] == 1739653254


def test_glove_words_may_hold_spaces_or_be_numbers(tmp_path):
    (file := tmp_path / "glove.txt").write_bytes(b"the 1 2\r\n. . . 3 4 \r\n7 5e-1 -6\r\n")
    loaded = tg.Vectors.load(file)
    assert loaded.words == ["the", ". . .", "7"]
    assert loaded.table.tolist() == [[1, 2], [3, 4], [0.5, -6]]


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.safetensors"])
def test_awkward_tokens_keep_a_row_each(tmp_path, name):
    words = [" dog", "dog", "dog", "\n", "\r", "", "中", "\xa0", "\u2028", "12", "\x00"]
    tokens = tg.Vectors.from_embeddings(words, np.arange(22).reshape(11, 2) / 7)
    loaded = tg.Vectors.load(*tokens.save(tmp_path / name))
    np.testing.assert_array_equal(loaded.table, tokens.table)
    assert [loaded.near(word).id for word in ("dog", "\n", "中", "12")] == [0, 3, 6, 9]


def test_the_projector_gets_a_table_and_its_words(vectors, tmp_path):
    table, words = vectors.save(tmp_path / "v.tsv")
    np.testing.assert_array_equal(np.loadtxt(table, np.float32, delimiter="\t"), vectors.table)
    rows = csv.DictReader(words.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    assert [(row["word"], int(row["count"])) for row in rows] == [*vectors.counts.items()][:600]


def test_saving_never_overwrites(vectors, tmp_path):
    (book := tmp_path / "book.txt").write_text("Mine.")
    with pytest.raises(TokenglassError, match="already exists"):
        vectors.save(book)
    assert book.read_text() == "Mine."


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", b"3 2\na 1 2\nb 3 4\n", "promises 3 words, and it has 2"),
        ("v.txt", b"a 1 2\nb 3\n", "line 2 is not a word and 2 numbers"),
        ("v.txt", b"a 1 2\nb 3 4 5\n", "line 2 is not a word and 2 numbers"),
        ("v.txt", b"a 1 2\nb nan 4\n", '"b" is not finite'),
        ("v.txt", b"Once upon a time.", "not a vector file"),
        ("v.txt", b"", "is empty"),
        ("v.bin", b"2 1\na \0\0\0\0b \0", "ends after 1 of its 2 words"),
        ("v.bin", b"a 1 2\n", "does not begin with"),
        ("v.bin.gz", gzip.compress(b"1 1\na \0\0\0\0", mtime=0)[:-5], "damaged or cut short"),
        ("v.safetensors", STORED.read_bytes()[:-9], "is damaged"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_damaged_file_gets_its_cause(tmp_path, name, content, message):
    (file := tmp_path / name).write_bytes(content)
    with pytest.raises(TokenglassError, match=message):
        tg.Vectors.load(file)


@pytest.mark.parametrize(
    ("notes", "message"),
    [({"format": "vectors", "version": 2}, "newer format 2: upgrade"), (None, "is damaged")],
)
def test_a_later_version_or_none_is_refused(tmp_path, notes, message):
    write_tensors(tmp_path / "v.safetensors", load_file(STORED), notes)
    with pytest.raises(TokenglassError, match=message):
        tg.Vectors.load(tmp_path / "v.safetensors")

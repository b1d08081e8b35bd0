import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokenglass as tg
from tokenglass.errors import TokenglassError
from tokenglass.results.base import Notice
from tokenglass.results.vectors import Counted, Frame
from tokenglass.vectors import splitting
from tokenglass.vectors.corpus import read_words
from tokenglass.vectors.settings import Settings

ANIMALS = {
    "bear",
    "bird",
    "cat",
    "crab",
    "duck",
    "goat",
    "kitten",
    "lion",
    "pig",
    "puppy",
    "rabbit",
}
CHAPTER = {"dim": 16, "words": 600, "window": 3, "epochs": 5, "subsample": 0}


def lines_of(text):
    words = " ".join(word for piece in splitting.split(text) for word in piece)
    return [line.split() for line in words.split(splitting.LINE_END) if line.strip()]


def test_the_loss_falls_from_six_ln_two_to_below_that_of_shuffled_words(vectors):
    lines = lines_of(tg.stories())
    deck = iter(np.random.default_rng(0).permutation([word for line in lines for word in line]))
    shuffled = "\n".join(" ".join(next(deck) for _ in line) for line in lines)
    assert vectors.losses[0] == pytest.approx(6 * math.log(2))
    assert vectors.losses == sorted(vectors.losses, reverse=True)
    assert vectors.losses[-1] < tg.Vectors.train(shuffled, **CHAPTER).losses[-1] - 0.1


def test_the_space_has_meaning(vectors):
    assert vectors.analogy("boy", "girl", "he").answer == "she"
    assert len(ANIMALS & {neighbour.word for neighbour in vectors.near("dog").neighbours}) >= 5


@pytest.mark.parametrize("threads", [2, 16])
def test_many_threads_learn_as_well_as_one(vectors, threads):
    together = tg.Vectors.train(**CHAPTER, threads=threads)
    assert together.losses[-1] == pytest.approx(vectors.losses[-1], abs=0.01)
    assert together.pairs == pytest.approx(vectors.pairs, rel=0.005)


def test_a_seed_and_one_thread_repeat_exactly(text):
    first, again, other = (
        tg.Vectors.train(text, dim=8, epochs=2, threads=1, seed=seed) for seed in (3, 3, 4)
    )
    assert (first.table.tobytes(), first.losses) == (again.table.tobytes(), again.losses)
    assert not np.allclose(first.table, other.table)


def test_a_short_text_gets_epochs_enough_to_tell_its_words_apart(text):
    def likeness(**flags):
        cloud = tg.Vectors.train(text, dim=32, threads=1, **flags).cloud()
        return np.median([row[0].cosine for row in cloud.neighbours])

    assert likeness() < 0.9 < 0.99 < likeness(epochs=5)
    assert [Settings().for_text(n).epochs for n in (10**3, 10**5, 10**8)] == [50, 20, 5]


def test_events_tell_of_the_words_and_then_of_the_space(text):
    events = list(tg.Vectors.stream(text, dim=8, words=50, epochs=2, negatives=3))
    counted, notice, *frames, vectors = events
    assert (type(counted), type(notice), {*map(type, frames)}) == (Counted, Notice, {Frame})
    assert counted.words == vectors.words
    assert f"{1 - counted.kept_words / counted.text_words:.1%} of the text" in notice.message
    assert (frames[0].progress, frames[-1].progress) == (0, 1)
    assert frames[0].loss == pytest.approx(4 * math.log(2))
    assert np.mean([f.loss for f in frames[-8:]]) == pytest.approx(vectors.losses[-1], abs=0.02)
    np.testing.assert_array_equal(frames[-1].vectors, vectors.table)
    assert not np.allclose(frames[1].vectors, vectors.table)


def test_subsampling_follows_word2vecs_rule(text):
    models = pytest.importorskip("gensim.models")
    corpus, peer = read_words(text, Settings()), models.Word2Vec(sample=1e-3, vector_size=4)
    peer.build_vocab(lines_of(text))
    chances = np.array([peer.wv.get_vecattr(word, "sample_int") / 2**32 for word in corpus.words])
    np.testing.assert_allclose(corpus.keep_chances(1e-3), chances, atol=1e-6)
    kept = corpus.subsampled(1e-3, np.random.default_rng(0))
    assert np.count_nonzero(kept >= 0) == pytest.approx(chances @ corpus.counts, rel=0.02)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t STOP—'now', well-fed 3.14, 1,000.", "don't stop now well fed 3.14 1,000"),
        ("Cafe\u0301 CAFÉ Straße ΟΔΟΣ", "café café straße οδος"),
        ("Привет, мир! नमस्ते दुनिया مرحبا", "привет мир नमस्ते दुनिया مرحبا"),
        ("小狗跑。カメラは", "小 狗 跑 カメラ は"),
        ("hy\xadphen ❤️ a¶b", "hyphen a b"),
    ],
)
def test_words_are_found_by_unicodes_rules(text, words):
    assert lines_of(text) == [words.split()]


@given(st.text("aB'3., \n。小é"))
def test_splitting_in_pieces_changes_nothing(text):
    whole = lines_of(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(splitting, "PIECE", 3)
        assert lines_of(text) == whole


def test_no_window_crosses_a_line_or_a_document():
    vectors = tg.Vectors.train(["a b c\nd e f\n" * 30 + "g h", "i j"], min_count=1, subsample=0)
    table = vectors.pmi_table()
    pairs = {vectors.words[i] + vectors.words[j] for i, j in zip(*table.coords, strict=True)}
    assert (
        " ".join(sorted(pair for pair in pairs if pair[0] < pair[1])) == "ab ac bc de df ef gh ij"
    )
    assert vectors.pairs <= 50 * (30 * 12 + 4)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"text": "The dog ran."}, "too small"),
        ({"text": "!?"}, "too small"),
        ({"text": "\n".join("abcdefghijkl" * 50)}, "running text"),
        ({"text": 7}, "give a string"),
        ({"dim": 0}, "--dim cannot be 0"),
        ({"epochs": 1.5}, "--epochs cannot be 1.5"),
        ({"subsample": 2}, "--subsample cannot be 2"),
        ({"subsample": 1e-14}, "Subsampling left no two words"),
        ({"learning_rate": 50}, "lower --learning-rate"),
        ({"method": "glove"}, "skipgram or svd"),
        ({"size": 16}, "size= is unknown"),
    ],
)
def test_bad_input_gets_its_cause_and_remedy(text, flags, message):
    with pytest.raises(TokenglassError, match=message):
        tg.Vectors.train(**{"text": text, "epochs": 1} | flags)

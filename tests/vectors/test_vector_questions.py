"""Neighbours, analogies, scores, counts and the cloud, each against another's answer."""

from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import tokenglass as tg
from tokenglass.errors import TokenglassError
from tokenglass.results.vectors import Frame
from tokenglass.vectors.questions import BUILT_IN, read_questions


def assert_same(ours, theirs):
    assert [neighbour.word for neighbour in ours] == [word for word, _ in theirs]
    np.testing.assert_allclose([n.cosine for n in ours], [c for _, c in theirs], atol=1e-5)


def test_neighbours_and_analogies_are_gensims(vectors, keyed):
    for a, b, c in np.reshape(vectors.words[::20], (-1, 3)).tolist():
        assert_same(vectors.near(a).neighbours, keyed.most_similar(a))
        analogy = vectors.analogy(a, b, c)
        assert_same(analogy.excluded, keyed.most_similar([b, c], [a], topn=5))
        aim = keyed.get_mean_vector([b, c, a], np.array([1, 1, -1]))
        assert_same(analogy.allowed, keyed.similar_by_vector(aim, topn=5))


def test_scores_on_public_files_are_gensims(vectors, keyed):
    from gensim.test.utils import datapath

    (ours,) = vectors.evaluate(file := datapath("questions-words.txt")).analogies
    share, (*_, total) = keyed.evaluate_word_analogies(file)
    assert 0 < ours.excluded == pytest.approx(share)
    assert (ours.covered, ours.questions) == (len(total["correct"] + total["incorrect"]), 19_544)
    for file in map(datapath, ("wordsim353.tsv", "simlex999.txt")):
        (ours,) = vectors.evaluate(file).similarities
        pearson, spearman, percent_missing = keyed.evaluate_word_pairs(file)
        expected = (pearson[0], spearman[0], 1 - percent_missing / 100)
        assert (ours.pearson, ours.spearman, ours.coverage) == pytest.approx(expected, abs=1e-5)


def test_the_other_two_scorings_are_those_of_single_questions(vectors):
    sections = read_questions(BUILT_IN[0]).analogies.values()
    covered = [q for section in sections for q in section if all(word in vectors for word in q)]
    allowed, baseline = [], []
    for *inputs, answer in covered:
        allowed.append(vectors.analogy(*inputs).allowed[0].word == answer)
        near = [n.word for n in vectors.near(inputs[2]).neighbours if n.word not in inputs]
        baseline.append(near[0] == answer)
    (score,) = vectors.evaluate().analogies
    assert (score.allowed, score.baseline) == pytest.approx((np.mean(allowed), np.mean(baseline)))
    assert score.excluded > score.allowed > 0


@pytest.mark.parametrize(
    "content",
    [
        "cat dog 7.5\nsun moon 6",
        "\ufeffWord 1,Word 2,Human (mean)\r\ncat,dog,7.5\r\nsun,moon,6\r\n",
        "Ratings of 2024\n,,,\n,word1,word2,similarity\n0,cat,dog,7.5\n1,sun,moon,6\n",
        'Our pairs||\n"cat"| "dog"| 7.5\nsun|moon|6',
        "first;second;rating\ncat;dog;7,5\n;;\nsun;moon;6\n",
        "word1\tword2\tPOS\tSimLex999\tconc\ncat\tdog\tN\t7.5\t1\nsun\tmoon\tN\t6\t2\n",
    ],
)
def test_ratings_are_read_as_people_save_them(tmp_path, content):
    (file := tmp_path / "pairs.txt").write_bytes(content.encode())
    assert read_questions(file).similarities == [("cat", "dog", 7.5), ("sun", "moon", 6)]


@pytest.mark.parametrize("content", ["boy girl he she\nboy girl he", "cat dog 7\nsun moon\na b 1"])
def test_a_misshapen_question_is_named_by_its_line(vectors, tmp_path, content):
    (file := tmp_path / "questions.txt").write_text(content)
    with pytest.raises(TokenglassError, match="Line 2 of"):
        vectors.evaluate(file)


def test_numbers_may_be_the_words_of_an_analogy(tmp_path):
    (file := tmp_path / "numbers.txt").write_text(": digits\none 1 two 2\nsix 6 ten 10\n")
    assert read_questions(file).analogies["digits"][1] == ["six", "6", "ten", "10"]


def test_vectors_of_any_length_have_a_direction_and_a_cloud():
    table = np.zeros((3, 200_000))  # whose covariance would take 320 GB
    table[0], table[1], table[2, ::2] = 3e38, 1e-40, -1
    vectors = tg.Vectors.from_embeddings(["huge", "tiny", "half"], table)
    cosines = [neighbour.cosine for neighbour in vectors.near("huge").neighbours]
    assert cosines == pytest.approx([1, -(0.5**0.5)], abs=1e-3)
    np.testing.assert_allclose(pdist(vectors.cloud().points), [0, 1.848, 1.848], atol=1e-3)


def test_a_missing_word_is_named_with_its_count_and_near_spellings(vectors):
    rare = next(word for word, count in vectors.counts.items() if count == 9)
    with pytest.raises(TokenglassError, match=f'"{rare}" occurs 9 times'):
        vectors.near(rare)
    with pytest.raises(TokenglassError, match=r'"dogg" does not occur.*\("dog"'):
        vectors.analogy("boy", "girl", "dogg")
    assert vectors.near("DOG").word == "dog"


def test_a_token_is_found_with_its_space_first():
    tokens = tg.Vectors.from_embeddings(["dog", " dog", "\n", "gy"], np.eye(4))
    typed = ["dog", " dog", "␣dog", "#0", "↵", "gy"]
    assert [tokens.near(word).id for word in typed] == [1, 1, 1, 0, 2, 3]


def test_the_pmi_table_and_its_svd_are_those_of_plain_counting(text):
    lines = [[word for word in line.lower().split() if word.isalpha()] for line in text.split("\n")]
    flags = {"dim": 6, "window": 3, "subsample": 0, "min_count": 1, "negatives": 2}
    vectors = tg.Vectors.train("\n".join(map(" ".join, lines[:40])), method="svd", **flags)

    index = {word: id for id, word in enumerate(vectors.words)}
    together = np.zeros((len(index), len(index)))
    for line in lines[:40]:
        for i, j in np.ndindex(len(line), len(line)):
            reaches = sum(0 < abs(i - j) <= reach for reach in (1, 2, 3))
            together[index[line[i]], index[line[j]]] += reaches / 3
    counts = Counter(word for line in lines[:40] for word in line)
    noise = np.array([counts[word] for word in index]) ** 0.75
    with np.errstate(all="ignore"):
        pmi = np.log(together / together.sum(1, keepdims=True) / (noise / noise.sum()) / 2)
    pmi[together == 0] = 0

    np.testing.assert_allclose(vectors.pmi_table().toarray(), pmi, atol=1e-9)
    left, strengths, right = np.linalg.svd(pmi.clip(0))
    best = left[:, :6] * strengths[:6] @ right[:6]
    np.testing.assert_allclose(vectors.table @ vectors.contexts.T, best, atol=1e-4)


def test_dot_products_follow_the_shifted_pmi_of_the_same_windows(vectors):
    fit, table = vectors.pmi(), vectors.pmi_table().tocsr()
    for pair in fit.sample[::100]:
        word, context = vectors.words.index(pair.word), vectors.words.index(pair.context)
        assert pair.shifted_pmi == pytest.approx(table[word, context])
        assert pair.dot == pytest.approx(vectors.table[word] @ vectors.contexts[context], abs=1e-5)
    drawn = np.corrcoef([(pair.shifted_pmi, pair.dot) for pair in fit.sample], rowvar=False)[0, 1]
    assert 0.65 < fit.correlation == pytest.approx(drawn, abs=0.05)

    counted = tg.Vectors.train(**vectors.settings | {"method": "svd"})
    assert counted.pairs == pytest.approx(vectors.pairs / 5, rel=0.005)


@pytest.mark.parametrize("axes", [2, 3])
def test_the_cloud_is_the_pca_of_the_directions(vectors, axes):
    cloud = vectors.cloud(axes=axes)
    directions = vectors.table / np.linalg.norm(vectors.table, axis=1, keepdims=True)
    left, strengths, _ = np.linalg.svd(directions - directions.mean(0), full_matrices=False)
    np.testing.assert_allclose(abs(cloud.points), abs(left * strengths)[:, :axes], atol=1e-4)
    assert cloud.variance == pytest.approx(strengths[:axes] ** 2 / (strengths**2).sum(), rel=1e-4)
    for at in (0, 150, 599):
        near = vectors.near(cloud.words[at]).neighbours
        assert_same(cloud.neighbours[at], [(n.word, n.cosine) for n in near])


def test_axes_do_not_flip_between_frames():
    counted, *events = tg.Vectors.stream(dim=16, words=300, epochs=2, threads=1)
    last = None
    for frame in [event for event in events if isinstance(event, Frame)][4:]:
        now = tg.Vectors.from_embeddings(counted.words, frame.vectors)
        cloud = now.cloud(previous=last)
        np.testing.assert_allclose(pdist(cloud.points), pdist(now.cloud().points), atol=1e-5)
        assert last is None or ((cloud.points * last.points).sum(axis=0) > 0).all()
        last = cloud


def test_a_cloud_takes_in_the_word_asked_for_and_its_neighbours(vectors):
    cloud = vectors.cloud("dog", words=20)
    near = {neighbour.word for neighbour in vectors.near("dog").neighbours}
    assert set(cloud.words) == {*vectors.words[:20], "dog", *near}

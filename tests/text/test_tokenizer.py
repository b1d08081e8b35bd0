import json
import os
import random
import subprocess
import sys
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import regex
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from tokenglass import TokenglassError, Tokenizer
from tokenglass.text import shares
from tokenglass.text.counting import count_words
from tokenglass.text.pattern import WORD
from tokenglass.text.words import split_words

MIXED = "Привет, мир! नमस्ते दुनिया 你好，世界。 สวัสดี 🙂🙂 naïve café, it's 42\r\n\n  \tend "
AWKWARD = st.lists(
    st.sampled_from(
        [
            *"ab '\n\t\r1.\x1c\x85\xa0\u3000é\u0301你न्🙂",
            "s",
            "ve",
            "'s",
            "'ll",
            "'re",
            "aaa",
            "a" * 15,
            "<|endoftext|>",
        ]
    ),
    max_size=40,
).map("".join)
TEXTS = AWKWARD | st.text()


def slow_merges(text, count):
    """The textbook's loop, which counts every pair again for every merge."""
    words = [list(word.encode()) for word in regex.findall(WORD, text)]
    merges = []
    for token in range(257, 257 + count):
        pairs = Counter(pair for word in words for pair in pairwise(word))
        if not pairs:
            break
        best = min(pairs, key=lambda pair: (-pairs[pair], pair))
        for word in words:
            at = 0
            while at < len(word) - 1:
                if (word[at], word[at + 1]) == best:
                    word[at : at + 2] = [token]
                at += 1
        merges.append((best, pairs[best], len(text) / sum(map(len, words))))
    return merges, [token for word in words for token in word]


def history(tokenizer):
    return [(merge.pair, merge.count, merge.chars_per_token) for merge in tokenizer.merges]


@pytest.fixture(scope="module")
def mixed(text):
    return Tokenizer.train(text[:5000] + MIXED * 5 + "aaaaaaa   \n\n\n" * 5, merges=300)


@pytest.fixture(scope="module")
def library(mixed, tmp_path_factory):
    file = tmp_path_factory.mktemp("bpe") / "mixed.json"
    mixed.save(file)
    return tokenizers.Tokenizer.from_file(str(file))


def test_merges_are_those_of_the_slow_loop(text):
    tokenizer = Tokenizer.train(text[:8000], merges=150)
    merges, ids = slow_merges(text[:8000], 150)
    assert history(tokenizer) == merges
    assert tokenizer.encode(text[:8000]).tolist() == ids


@given(st.text("aab c'\ns", min_size=1, max_size=80))
def test_overlapping_pairs_and_running_out(text):
    tokenizer = Tokenizer.train(text, merges=30)
    merges, ids = slow_merges(text, 30)
    assert history(tokenizer) == merges
    assert tokenizer.encode(text).tolist() == ids
    assert bool(tokenizer.ran_out(30)) == (len(merges) < 30)


@given(TEXTS)
def test_words_are_those_of_the_pattern(text):
    data, bounds = split_words([text])
    ours = [bytes(data[start:end]).decode() for start, end in pairwise(bounds[:-1])]
    theirs = tokenizers.pre_tokenizers.Split(tokenizers.Regex(WORD), "isolated").pre_tokenize_str(
        text
    )
    assert ours == [word for word, _ in theirs]


def test_long_words_that_begin_alike_stay_apart():
    words = ["a" * length + ending for length in range(40) for ending in ("", "b", "é", "ba")][1:]
    counted = count_words(words * 3)
    spelled = [bytes(counted.spelling[start:end]) for start, end in pairwise(counted.bounds)]
    assert dict(zip(spelled, counted.counts, strict=True)) == {w.encode(): 3 for w in words}


@pytest.mark.parametrize("batch", [50, 10**6])
def test_a_text_of_nothing_but_new_words(batch, mixed, library, monkeypatch):
    monkeypatch.setattr(shares, "BATCH", batch)
    words = [f" {7**power % 10 ** (4 + power % 30)}" for power in range(3000)] + ["\0" * 16]
    counted = count_words(words)
    spelled = [bytes(counted.spelling[start:end]) for start, end in pairwise(counted.bounds)]
    assert dict(zip(spelled, counted.counts, strict=True)) == Counter(map(str.encode, words))
    assert mixed.encode("".join(words)).tolist() == library.encode("".join(words)).ids


def test_batches_and_cores_change_nothing(mixed, library, text, monkeypatch):
    texts = [text[:9000], "", MIXED * 40, "x" * 900, text[9000:30_000]]
    alone = Tokenizer.train(texts, merges=200)
    monkeypatch.setattr(shares, "BATCH", 100)
    monkeypatch.setattr(shares, "cores", lambda: 3)
    assert Tokenizer.train(texts, merges=200) == alone
    assert [ids.tolist() for ids in mixed.encode_all(texts)] == [
        library.encode(one).ids for one in texts
    ]


@given(text=TEXTS)
def test_the_saved_file_gives_the_same_ids_in_the_library(mixed, library, text):
    ids = mixed.encode(text).tolist()
    assert library.encode(text).ids == ids
    assert library.decode(ids) == text


@given(text=TEXTS | st.text(st.characters(codec=None)))
def test_any_string_round_trips(mixed, text):
    ids = mixed.encode(text)
    assert mixed.decode(ids) == text
    assert mixed.start_id not in ids
    tokens = mixed.locate(text, ids)
    assert "".join(token.text for token in tokens) == text
    assert all(
        token.bytes in text[token.start : token.end].encode(errors="surrogatepass")
        for token in tokens
    )


@given(texts=st.lists(AWKWARD, max_size=5))
def test_texts_encode_together_as_they_do_alone(mixed, texts):
    assert [ids.tolist() for ids in mixed.encode_all(texts)] == [
        mixed.encode(t).tolist() for t in texts
    ]


def test_character_mode_makes_one_token_of_each_common_character():
    tokenizer = Tokenizer.train(MIXED * 2, merges=0)
    assert [tokenizer.decode([token]) for token in tokenizer.encode(MIXED)] == list(MIXED)
    assert (tokenizer.merges, tokenizer.chars_per_token, tokenizer.symbols) == (
        [],
        1,
        len(set(MIXED)),
    )


def test_rare_characters_stay_bytes_and_are_counted_so():
    text = "你你好仁"  # the last shares its first two bytes with none; both occur once
    tokenizer = Tokenizer.train(text, merges=0)
    assert len(tokenizer.encode(text)) == 8
    assert tokenizer.chars_per_token == 4 / 8


def test_history_can_be_continued_and_rewound(text, tokenizer):
    early = Tokenizer.train(text, merges=50)
    assert early.merge_further(text, 150) == tokenizer
    assert tokenizer.as_of(50) == early
    assert np.array_equal(tokenizer.encode(text, merges=50), early.encode(text))


def test_merge_tree_spells_its_token(tokenizer):
    def leaves(tree):
        assert all((part.merge or 0) < tree.merge for part in tree.parts)
        return [leaf for part in tree.parts for leaf in leaves(part)] or [tree.text]

    (tree,) = tokenizer.explain(" the").trees
    assert leaves(tree) == list(" the")
    assert tree.count == tokenizer.merges[tree.merge - 1].count


def test_one_enormous_word():
    text = "ab" * 300_000
    tokenizer = Tokenizer.train(text, merges=10)
    assert tokenizer.decode(tokenizer.encode(text)) == text
    assert tokenizer.chars_per_token > 1000


def test_saving_and_loading(mixed, tmp_path):
    mixed.save(tmp_path / "folder")
    assert Tokenizer.load(tmp_path / "folder") == mixed
    with pytest.raises(TokenglassError, match="already exists"):
        mixed.save(tmp_path / "folder")


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda model: model["tokenglass"].update(format=99), "newer"),
        (lambda model: model["merges"].reverse(), "damaged"),
        (lambda model: model["tokenglass"]["counts"].pop(), "damaged"),
        (lambda model: model.pop("tokenglass"), "no history"),
    ],
)
def test_a_spoiled_file_is_named(mixed, tmp_path, spoil, complaint):
    file = tmp_path / "t.json"
    mixed.save(file)
    document = json.loads(file.read_bytes())
    spoil(document["model"])
    file.write_text(json.dumps(document))
    with pytest.raises(TokenglassError, match=complaint):
        Tokenizer.load(file)


def test_the_command_names_a_file_that_is_cut_short(mixed, run):
    mixed.save("folder")
    os.truncate("folder/tokenizer.json", 900)
    for name in ("folder", "folder/tokenizer.json"):
        assert "tokenizer.json is damaged" in run("bpe", "encode", name, "hi").err


def test_a_fuzzed_file_opens_whole_or_is_named(text, tmp_path):
    original, file = Tokenizer.train(text[:2000] + MIXED * 2, merges=30), tmp_path / "t.json"
    original.save(file)
    saved, draw = file.read_bytes(), random.Random(0)
    strangers = [None, -1, 0, 1.5, 10**30, float("nan"), True, "", "he", [], [[]], {}, {"a": 1}]

    def spoil_bytes():
        at = draw.randrange(len(saved))
        return saved[:at] + draw.choice([b"", draw.randbytes(1) + saved[at + 1 :], saved[at + 9 :]])

    def spoil_value():
        document = holder = json.loads(saved)
        key = "model"
        while holder[key] and isinstance(holder[key], dict | list) and draw.random() < 0.85:
            holder = holder[key]
            key = draw.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[key] = draw.choice(strangers)
        return json.dumps(document).encode()

    refused = 0
    for spoil in [spoil_bytes, spoil_value] * 300 + [lambda: b"[" * 10**5]:
        file.write_bytes(spoil())
        try:
            loaded = Tokenizer.load(file)
        except TokenglassError as error:
            assert regex.match(r".*t\.json (is damaged|is from a newer|has no history)", str(error))
            refused += 1
        else:
            assert loaded.pairs == original.pairs
            json.dumps(loaded.history.to_json(), allow_nan=False)
    assert refused > 300


def test_bad_requests(tokenizer, tmp_path):
    for request, complaint in [
        (lambda: Tokenizer.train(""), "empty"),
        (lambda: Tokenizer.train(tmp_path), "pass a str"),
        (lambda: Tokenizer.train("abc", merges=-1), "0 or more"),
        (lambda: tokenizer.encode("a", merges=201), "0 to 200"),
        (lambda: tokenizer.decode([-1]), "no token -1"),
    ]:
        with pytest.raises(TokenglassError, match=complaint):
            request()


def test_a_prompt_is_encoded_alike_without_loading_numba(mixed, tmp_path):
    mixed.save(tmp_path)
    prompts = [MIXED + "<|endoftext|>", "", "a lone \ud800"]
    code = (
        f"import sys, tokenglass as tg; t = tg.Tokenizer.load(sys.argv[1])\nfor p in {prompts!a}:"
    )
    code += " print(t.encode(p).tolist(), 'numba' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True)
    assert printed.splitlines() == [f"{mixed.encode(p).tolist()} {'lone' in p}" for p in prompts]


def test_extensions_of_numba_are_loaded_before_any_thread_starts(tmp_path):
    (package := tmp_path / "probe-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: probe\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[numba_extensions]\ninit = __main__:probe\n")
    code = "import threading\ndef probe(): print(threading.current_thread().name)\n"
    code += "from tokenglass.text import counting, shares\n"
    code += "shares.BATCH, shares.cores = 1, lambda: 2\ncounting.count_words(['a b c d e f'])"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.split() == ["MainThread"]


def test_the_tokenizer_never_imports_jax():
    code = "import sys, tokenglass as tg; tg.Tokenizer.train('abab').split('ab')"
    code += "; print('jax' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"

import inspect
import random
import textwrap
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenglass import TokenglassError, stories
from tokenglass.text import repeats
from tokenglass.text.division import divide
from tokenglass.text.joined import Joined
from tokenglass.text.repeats import LONG_PASSAGE, SLACK

LETTERS = {"latin": "abcdefgh", "greek": "αβγδεζηθ", "chinese": "天地玄黃宇宙洪🙂"}


def divided(documents, fraction=None, val=()):
    text = Joined()
    text.add([document] for document in documents)
    division = divide(text, fraction, val)
    return text.passages(0, text.size), division


def without_repeats(*documents):
    kept, division = divided(documents, val=["?"])
    assert division.repeated_chars == len("".join(documents)) - len("".join(kept))
    return kept


def babble(seed, length, letters="abcdefgh"):
    return "".join(random.Random(seed).choices(letters, k=length))


@pytest.mark.parametrize("gap", ["\n\n", "\n", " ", ""], ids=["blank", "line", "space", "none"])
def test_a_text_given_twice_over_is_the_text_given_once(gap):
    text = gap.join(stories()[:700_000].split()) + gap  # which takes several steps of the search
    assert without_repeats(text + text) == [text]
    assert without_repeats(text, text, text) == [text]
    assert without_repeats(text, text[5000:9000]) == [text]


def test_shuffled_copies_go_whole(text):
    tales = [f"{tale}\n\n" for tale in text.split("\n\n")[:-1] if len(tale) > LONG_PASSAGE]
    again = random.Random(0).sample(tales, len(tales))
    assert without_repeats("".join(tales + again)) == ["".join(tales)]
    news = [f"{babble(seed, 90)}\n\n" for seed in range(len(again))]
    mixed = [part for pair in zip(news, again, strict=True) for part in pair]
    assert without_repeats("".join(tales + mixed)) == ["".join(tales) + news[0], *news[1:]]


@pytest.mark.parametrize("script", LETTERS)
def test_repeated_rows_go_unless_they_are_short(script):
    rows = [babble(length, length, LETTERS[script]) for length in range(40, 60)]
    assert without_repeats(*rows, *reversed(rows)) == [*rows, *reversed(rows[:10])]


def test_short_repeats_are_left_alone():
    draw = random.Random(0)
    refrain = "".join(f"{babble(line, 38, 'оаэ ')}\n" for line in range(8))
    song = "".join(f"{babble(verse, 150, 'абв ')}\n\n{refrain}\n" for verse in range(9))
    names = draw.choices(["Anna", "Bo", "Chen", "Dara", "Eli", "Fay"], k=9000)
    chat = [f"{name}: {draw.choice(['ok', 'thanks!', 'see you tomorrow'])}\n" for name in names]
    for documents in (
        [song],
        names,
        ["\n".join(names)],
        ["".join(chat)],
        [inspect.getsource(textwrap)],
    ):
        assert without_repeats(*documents) == documents


@pytest.mark.parametrize("gap", ["\n\n", "\n"], ids=["paragraphs", "lines"])
def test_no_short_tale_is_both_learned_and_held_out(gap):
    tales = [babble(seed, 120, "абвгд") for seed in range(900)]
    training, division = divided([gap.join(random.Random(0).sample(2 * tales, 1800))])
    learned, tested = (set(" ".join(part).split()) for part in (training, division.held_out))
    assert len(tested) > 50
    assert not learned & tested
    assert learned | tested == set(tales)


def test_whole_lines_of_code_go():
    licence = "".join(f"# {babble(line, 70)}\n" for line in range(10))
    first, second = f"# one\n{licence}import os\n", f"# done\n{licence}import re\n"
    assert without_repeats(first, second) == [first, "# done\n", "import re\n"]


@pytest.mark.parametrize(
    "phrase", ["a", "the cat sat on the mat. ", "кот\n"], ids=["a", "cat", "ru"]
)
def test_one_phrase_many_times_leaves_enough_to_train_on(phrase):
    training, division = divided([phrase * (100_000 // len(phrase))])
    assert 200 <= len("".join(training + division.held_out)) < 3000


@given(st.integers(0, 10**6), st.sampled_from(list(LETTERS.values())), st.sampled_from(["", " \n"]))
def test_no_long_repeat_stays_and_nothing_new_is_lost(seed, letters, blanks):
    draw, text = random.Random(seed), babble(seed, 1500, letters + blanks)
    for _ in range(5):
        start = draw.randrange(len(text))
        text += text[start : start + draw.randrange(2000)]
        text += babble(draw.random(), draw.choice([0, 5, 600]), letters + blanks)
    cut = draw.randrange(1, len(text))
    kept = without_repeats(text[:cut], text[cut:])

    def runs(documents, length):
        return Counter(d[at : at + length] for d in documents for at in range(len(d) - length + 1))

    assert max(runs(kept, LONG_PASSAGE + SLACK).values(), default=1) == 1
    assert all(document in text for document in kept)
    # A character is new if it lies in no run of 50 that has stood before.
    first, is_old = {}, bytearray(len(text))
    for at in range(len(text) - 49):
        if first.setdefault(text[at : at + 50], at) < at:
            is_old[at : at + 50] = b"\1" * 50
    assert not Counter(c for c, old in zip(text, is_old, strict=True) if not old) - Counter(
        "".join(kept)
    )


def test_a_small_table_still_finds_long_repeats(monkeypatch):
    monkeypatch.setattr(repeats, "MOST_BUCKETS", 64)
    assert without_repeats(stories() * 2) == [stories()]


def test_overlap_with_val_is_measured_and_nothing_is_removed(text):
    own, fresh = text[:30_000], babble(0, 3000, LETTERS["greek"])
    val = [fresh + own[7000:9000] + fresh]
    training, division = divided([own], val=val)
    assert (training, division.held_out, division.repeated_chars) == ([own], val, 0)
    assert division.val_overlap == 0.25
    assert division.notices()[0].message.startswith("25.0% of the --val text")
    assert divided([own], val=[own])[1].val_overlap == 1
    assert divided([own], val=[text[30_000:]])[1].notices() == []


@given(
    st.lists(st.integers(100, 18_000), min_size=2, max_size=4),
    st.floats(0.02, 0.9),
    st.sampled_from(list(LETTERS.values())),
)
def test_holding_out_loses_and_repeats_nothing(lengths, fraction, letters):
    documents = [babble(seed, length, letters + " \n") for seed, length in enumerate(lengths)]
    training, division = divided(documents, fraction)
    assert Counter("".join(training + division.held_out)) == Counter("".join(documents))
    assert len("".join(division.held_out)) / sum(lengths) == pytest.approx(fraction, rel=0.3)


def test_the_held_out_part_is_whole_lines_from_every_file():
    documents = ["".join(f"{name} {line}\n" for line in range(20_000)) for name in "abc"]
    training, division = divided(documents)
    lines = "".join(division.held_out).splitlines()
    assert {line[0] for line in lines} == set("abc")
    assert not set(lines) & set("".join(training).splitlines())
    assert all(passage.endswith("\n") for passage in division.held_out)


def test_short_rows_are_held_out_whole():
    rows = [f"row {number} of many" for number in range(5000)]
    training, division = divided(rows)
    assert sorted(training + division.held_out) == sorted(rows)


def test_a_text_too_short_to_split():
    with pytest.raises(TokenglassError, match="only 199 characters"):
        divided(["é" * 199])

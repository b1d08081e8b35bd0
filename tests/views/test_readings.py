"""The numbers that one reads off a page are the result's."""

import dataclasses

import numpy as np

from tokenglass.results.labels import label
from tokenglass.results.tokens import MergeHistory, Token, Tokens


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def percents(shares):
    return [f"{share:.1%}" for share in shares]


def test_tokens_stand_over_their_ids(show):
    pieces = [Token(228, "", b"\xe4", 0, 1), Token(900, "中 \n", b"\xb8\xad \n", 0, 3)]
    page = show(Tokens("中 \n", [228, 900], pieces, 1.5))
    assert texts(page, ".chip .token") == ["<E4>", "<B8><AD>␣↵"]
    assert texts(page, ".chip small") == ["228", "900"]


def test_a_tree_shows_its_merge_and_its_parts(results, show):
    page = show(results(["a", " b"])["trees"])
    assert texts(page, ".tree:nth-child(2) .node > *") == ["␣b", "#2", "1,234×", "␣", "b"]


def test_merges_are_listed_with_their_counts(results, show):
    page = show(results(["he", " t"])["history"])
    assert texts(page, ".chip > *") == ["he", "#1 · 9,000×", "␣t", "#2 · 4,500×"]


def test_a_tokenizer_without_merges_says_so(show):
    assert "No merges" in show(MergeHistory([], 257, 60, 1.0)).inner_text("main")


def test_the_timeline_holds_each_sample(results, show):
    training = results()["training"]
    page = show(training)
    assert texts(page, ".timeline p") == [reading.sample.strip() for reading in training.metrics]
    assert texts(page, ".timeline li:nth-child(2) div > *") == ["Step 100", "1.5 s · 1.80 bits"]
    assert texts(page, "tbody tr:last-child td") == ["this model", "0.64", "0.61"]


def test_the_strip_follows_the_keys_and_the_pointer(results, show):
    score = results()["score"]
    page = show(score)

    def check(token):
        cost, _, entropy, _ = texts(page, ".strip dd")
        assert page.inner_text(".strip h3.token") == label(token.text)
        assert cost == f"{token.nats:.2f} nats, {token.nats / np.log(2):.2f} bits"
        assert entropy == f"{token.entropy:.2f} nats"
        assert texts(page, ".bars .token") == [label(guess.text) for guess in token.top]
        assert texts(page, ".bars .number") == percents(guess.probability for guess in token.top)

    check(score.tokens[score.nats.argmax()])
    page.keyboard.press("Tab")
    page.keyboard.press("Home")
    for token in score.tokens:
        check(token)
        page.keyboard.press("ArrowRight")
    page.get_by_role("option").nth(2).hover()
    check(score.tokens[2])


def test_dearer_tokens_are_tinted_more(results, show):
    score = results()["score"]
    options = show(score).get_by_role("option")
    colours = options.evaluate_all("all => all.map((o) => getComputedStyle(o).backgroundColor)")
    blues = [float(colour.rstrip(")").split()[-1]) for colour in colours]
    assert np.argsort(blues).tolist() == np.argsort(-score.nats).tolist()


def test_a_long_text_comes_in_pages(results, show):
    short, times = results()["score"], 5000
    arrays = ("nats", "entropy", "top_ids", "top_probabilities")
    longer = {name: np.concatenate([getattr(short, name)] * times) for name in arrays}
    page = show(dataclasses.replace(short, located=short.located * times, **longer))
    assert page.locator(".passage span").count() == 2000

    page.press(".pager input", "End")
    page.press(".passage", "End")
    assert page.inner_text(".pager output") == "Tokens 28,001 to 30,000 of 30,000"
    assert texts(page, ".strip dd")[2:] == [f"{short.entropy[-1]:.2f} nats", "30,000 of 30,000"]


def test_the_lens_shows_every_guess(results, show):
    lens = results()["lens"]
    page = show(lens)
    assert texts(page, ".lens td") == [label(ranks[0]) for row in lens.top for ranks in row]

    page.press(".lens", "ArrowUp")
    page.press(".lens", "ArrowLeft")
    assert texts(page, ".strip dd") == ["5", "block 0", f"{lens.stream_size[1, 5]:.2f}", "."]
    assert texts(page, ".bars .token") == list(map(label, lens.top[1][5]))
    assert texts(page, ".bars .number") == percents(lens.top_probabilities[1, 5])


def test_two_sentences_stand_side_by_side(results, show):
    contrast = results(["a", " b"])["contrast"]
    page = show(contrast)
    assert texts(page, ".contrast p") == ["a b", " ba"]
    assert texts(page, ".bars .number") == ["50.0%", "25.0%", "25.0%", "50.0%"]
    assert texts(page, "tbody td:last-child") == [f"{c:.3f}" for c in contrast.cosines[:, -1]]
